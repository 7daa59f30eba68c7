//! Sets a suite against its old side, and builds the two alike.

use crate::origin::SuiteRequest;
use crate::product::{Build, Needs};
use crate::revision::{Revision, Slot};
use crate::suite::{OpenedSuite, wasm_targets};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use tickbench_model::side::BuildLabel;
use tickbench_model::wasi::WasmTarget;

impl OpenedSuite {
    /// The suite as a git revision has it. It is not built yet.
    pub(crate) fn at_revision(&self, name: &str, slot: Slot) -> Result<OpenedSuite> {
        let revision = Revision::write_out(&self.path()?, name, slot, self.has_scripts())?;
        let request = SuiteRequest {
            name: Some(revision.suite.to_string_lossy().into_owned()),
            commit: Some(revision.short_hash.clone()),
            ..self.request.clone()
        };
        let suite = OpenedSuite::open(&request, None).with_context(|| format!("at {name}"))?;
        Ok(OpenedSuite { revision: Some(revision), ..suite })
    }

    /// Builds the suite as it is now and as it was at a git revision.
    pub fn build_against(&mut self, name: &str, needs: Needs) -> Result<()> {
        // An earlier build of this suite holds the revision's folder until it lets go.
        self.old_side = None;
        self.request.pins_codegen_units = true;
        let mut old = self.at_revision(name, Slot::Old)?;
        self.build(needs, &[])?;
        if let (Err(cause), Some(revision)) = (old.build(needs, &[]), &old.revision) {
            return Err(cause.context(revision.explain_failure(&self.builds)));
        }
        self.hold_against_revision(name, &mut old, needs)?;
        self.old_side = old.revision;
        Ok(())
    }

    /// Both have been built. Where they came out unlike, through no change of the user's, they are built again.
    pub(crate) fn hold_against_revision(
        &mut self,
        name: &str,
        old: &mut OpenedSuite,
        needs: Needs,
    ) -> Result<()> {
        // If one side's profile chooses its codegen units, that is part of the change.
        let is_pinned = |side: &OpenedSuite| side.builds.iter().any(|build| build.has_pinned_units);
        if is_pinned(old) != is_pinned(self) {
            for side in [&mut *self, &mut *old] {
                side.request.pins_codegen_units = false;
                side.build(needs, &[])?;
            }
        }
        // Rivals must have one wasm target, so whichever side needs less is built again.
        let mut targets = wasm_targets(&self.builds);
        for (file, theirs) in wasm_targets(&old.builds) {
            targets.entry(file).and_modify(|own| *own = theirs.max(*own));
        }
        self.build_for_targets(targets.clone(), needs)?;
        old.build_for_targets(targets, needs)?;

        // A script has no compiler, and either side may have only scripts.
        let compiler_of = |side: &OpenedSuite| side.builds.iter().map(|build| build.compiler.clone()).max();
        let mut compilers = [&*old, &*self].map(|side| compiler_of(side).unwrap_or_default());
        if compilers.contains(&String::new()) {
            compilers = Default::default();
        }
        if let Some(revision) = &old.revision {
            revision.check_tools(self.revision.as_ref(), compilers.each_ref())?;
        }
        if compilers[0] != compilers[1] {
            for build in
                old.builds.iter_mut().chain(&mut self.builds).filter(|build| !build.compiler.is_empty())
            {
                build.description += &format!(", {}", build.compiler);
            }
        }
        self.hold_against(name, old.builds.clone());
        Ok(())
    }

    /// For old builds that cannot be made again, such as a baseline's. Only this side can change its wasm targets.
    pub fn hold_against_kept(&mut self, name: &str, old: Vec<Build>, needs: Needs) -> Result<()> {
        self.build_for_targets(wasm_targets(&old), needs)?;
        self.hold_against(name, old);
        Ok(())
    }

    fn hold_against(&mut self, name: &str, old: Vec<Build>) {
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
