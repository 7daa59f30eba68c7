//! What is compared, and how its builds are made to match.

use crate::baseline::Baseline;
use crate::data_files::ChangedFiles;
use anyhow::{Result, ensure};
use tickbench_builder::{Build, OpenedSuite, Origin, Pairs, Variant};
use tickbench_model::history::Commit;
use tickbench_model::side::Side;
use tickbench_model::target::TargetKind;
use tickbench_os::say;

pub enum Sides<'a> {
    /// The cases of the working tree: against each other, or against other builds of themselves.
    WorkingTree(&'a mut OpenedSuite, &'a ComparedWith),
    Commits {
        pairs: &'a mut Pairs,
        old: &'a Commit,
        new: &'a Commit,
    },
    /// The builds that the suite has already.
    Built(&'a OpenedSuite),
}

/// What the working tree is compared with. At most one is given.
#[derive(Default)]
pub struct ComparedWith {
    pub variants: Vec<Variant>,
    pub baseline: Option<String>,
    /// A git revision.
    pub against: Option<String>,
}

impl ComparedWith {
    pub fn is_empty(&self) -> bool {
        self.variants.is_empty() && self.baseline.is_none() && self.against.is_none()
    }

    /// Builds the suite and what it is compared with. Returns the files that a baseline's build must not read.
    pub(crate) fn build(&self, suite: &mut OpenedSuite, kinds: &[TargetKind]) -> Result<ChangedFiles> {
        let baseline = self.baseline.as_ref().map(|name| Baseline::named(suite, name)).transpose()?;
        let needs = tickbench_targets::needs(kinds);
        suite.confirm_targets(kinds)?;
        ensure!(
            needs.wasm || suite.runs_natively(),
            "this cannot run natively: leave out --on, or name a browser"
        );
        if !needs.wasm && !self.variants.is_empty() {
            let names: Vec<String> = self.variants.iter().map(|variant| variant.label().name).collect();
            ensure!(
                !self.variants.iter().all(Variant::is_wasm_only),
                "--build {} changes nothing natively, but only in wasm: add --on chromium, or another engine",
                names.join(",")
            );
        }
        // A sampler must know where each function lies.
        suite.request.varies_layouts |= !self.is_empty() && !suite.request.is_for_profile;
        if let Some(baseline) = &baseline {
            suite.request.pins_codegen_units = baseline.has_pinned_units()?;
        }
        match &self.against {
            Some(revision) => suite.build_against(revision, needs)?,
            None => suite.build(needs, &self.variants)?,
        }
        if matches!(suite.origin, Origin::Course) && (suite.request.varies_layouts || baseline.is_some()) {
            // A baseline of the course holds its Rust suite only.
            suite.builds.truncate(1);
        }
        let mut changed_files = ChangedFiles::default();
        if let Some(baseline) = baseline {
            suite.hold_against_kept(&baseline.name, baseline.load(suite, needs.wasm)?, needs)?;
            changed_files = baseline.changed_files(suite)?;
        }
        let code_on = |side| {
            suite.builds.iter().filter(|build| build.is_on(side)).map(Build::fingerprint).collect::<Vec<_>>()
        };
        if !code_on(Side::Old).is_empty() && code_on(Side::Old) == code_on(Side::New) {
            say!(
                "Both sides were built to the very same code. Only what they load while they run can differ."
            );
        }
        Ok(changed_files)
    }
}

/// Says so, once, if native builds that are compared could not be linked in several layouts.
pub(crate) fn warn_of_one_layout(suite: &OpenedSuite) {
    static SAID: std::sync::Once = std::sync::Once::new();
    let has_one_layout = |build: &Build| {
        build.label.is_some() && build.native.as_ref().is_ok_and(|program| program.layouts.is_none())
    };
    if suite.request.varies_layouts && suite.builds.iter().any(has_one_layout) {
        SAID.call_once(|| say!(
            "A side has only one code layout, so a difference of a few percent may be luck. Shuffling needs Linux, lld, and a baseline that was saved with both."
        ));
    }
}
