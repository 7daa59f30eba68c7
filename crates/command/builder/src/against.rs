//! Sets a suite against its old side: a git revision, or a baseline's builds.

use crate::product::{Build, Needs};
use crate::revision::{Revision, Slot};
use crate::suite::{OpenedSuite, wasm_targets};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use tickbench_model::side::BuildLabel;
use tickbench_model::wasi::WasmTarget;

impl OpenedSuite {
    /// Makes the present builds the new side of a comparison with these.
    pub fn hold_against(&mut self, name: &str, old: Vec<Build>) {
        // A baseline keeps a bench file as a bundle, and both sides must be loaded alike.
        for build in &mut self.builds {
            if old.iter().any(|old| old.name == build.name && old.script.is_none()) {
                build.script = None;
            }
        }
        let labelled = |builds: Vec<Build>, label: BuildLabel| {
            builds.into_iter().map(move |build| Build { label: Some(label.clone()), ..build })
        };
        let new = labelled(std::mem::take(&mut self.builds), BuildLabel::new_against(name));
        self.builds = labelled(old, BuildLabel::old(name)).chain(new).collect();
    }

    /// Builds the suite as it is now and as it was at a git revision.
    pub fn build_against(&mut self, name: &str, needs: Needs) -> Result<()> {
        let path = self.path()?;
        // An earlier build of this suite holds the revision's folder until it lets go.
        self.revision = None;
        let revision = Revision::write_out(&path, name, Slot::Old, self.has_scripts())?;
        self.request.pins_codegen_units = true;
        self.build(needs, &[])?;

        let mut earlier = OpenedSuite::in_revision(&revision, &self.request, &path)
            .with_context(|| format!("at {name}"))?;
        earlier.build(needs, &[]).with_context(|| revision.explain_failure(&self.builds))?;
        // If one side's profile chooses its codegen units, that is part of the change.
        if earlier.builds[0].has_pinned_units != self.builds[0].has_pinned_units {
            for side in [&mut *self, &mut earlier] {
                side.request.pins_codegen_units = false;
                side.build(needs, &[])?;
            }
        }
        // Rivals must have one wasm target, so whichever side needs less is built again.
        self.raise_to_targets_of(&earlier.builds, needs)?;
        earlier.raise_to_targets_of(&self.builds, needs)?;
        let mut old = earlier.builds;
        revision.check_closed(&old, &self.builds)?;
        if old[0].compiler != self.builds[0].compiler {
            old.iter_mut()
                .chain(&mut self.builds)
                .for_each(|build| build.description += &format!(", {}", build.compiler));
        }
        let dirs = revision.dirs()?;
        old.iter_mut().for_each(|build| build.revision_dirs = Some(dirs.clone()));
        self.hold_against(name, old);
        self.revision = Some(revision);
        Ok(())
    }

    fn raise_to_targets_of(&mut self, others: &[Build], needs: Needs) -> Result<()> {
        let mut wanted = wasm_targets(&self.builds);
        for (name, theirs) in wasm_targets(others) {
            wanted.entry(name).and_modify(|own| *own = theirs.max(*own));
        }
        self.build_for_targets(wanted, needs)
    }

    /// Builds it again where builds that cannot change, such as a baseline's, have another wasm target.
    pub fn take_targets_of(&mut self, others: &[Build], needs: Needs) -> Result<()> {
        self.build_for_targets(wasm_targets(others), needs)
    }

    fn build_for_targets(&mut self, wanted: BTreeMap<String, WasmTarget>, needs: Needs) -> Result<()> {
        let differs =
            |(name, own): (&String, &WasmTarget)| wanted.get(name).is_some_and(|target| target != own);
        if self.is_compiled() && wasm_targets(&self.builds).iter().any(differs) {
            self.request.wasm_targets = wanted;
            self.build(needs, &[])?;
        }
        Ok(())
    }
}
