//! From a suite to a record, as `run` and `profile` both need it.

use crate::baseline::Baseline;
use crate::machines;
use anyhow::{Result, ensure};
use std::time::{Instant, SystemTime};
use tickbench_abi::settings::Settings;
use tickbench_builder::{Build, OpenedSuite, Origin, Variant};
use tickbench_engine::drive::Ended;
use tickbench_engine::layout::lay_out;
use tickbench_model::record::Record;
use tickbench_model::side::Side;
use tickbench_model::target::TargetKind;
use tickbench_os::say;
use tickbench_targets::{self as targets, Started, TargetOptions};

/// What the present build is compared with. At most one is given.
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
}

/// Builds the suite and whatever it is compared with, and returns the suite's own builds.
pub fn build(
    suite: &mut OpenedSuite,
    kinds: &[TargetKind],
    compared_with: &ComparedWith,
    is_kept: bool,
) -> Result<Vec<Build>> {
    let to_meet = compared_with.baseline.as_ref().map(|name| Baseline::named(suite, name)).transpose()?;
    suite.confirm_targets(kinds)?;
    ensure!(
        kinds != [TargetKind::Native] || suite.runs_natively(),
        "this cannot run natively: leave out --on, or name a browser"
    );
    let needs = targets::needs(kinds);
    let variants = &compared_with.variants;
    if !needs.wasm && !variants.is_empty() {
        let names: Vec<String> = variants.iter().map(|variant| variant.label().name).collect();
        ensure!(
            !variants.iter().all(Variant::is_wasm_only),
            "--build {} changes nothing natively, but only in wasm: add --on chromium, or another engine",
            names.join(",")
        );
    }
    if let Some(baseline) = &to_meet {
        suite.request.pins_codegen_units = baseline.has_pinned_units()?;
    }
    match &compared_with.against {
        Some(revision) => suite.build_against(revision, needs)?,
        None => suite.build(needs, variants)?,
    }
    if matches!(suite.origin, Origin::Course) && (is_kept || to_meet.is_some()) {
        // A baseline of the course holds its Rust suite only.
        suite.builds.truncate(1);
    }
    let kept = to_meet.as_ref().map(|baseline| baseline.load(suite, needs.wasm)).transpose()?;
    suite.take_targets_of(kept.as_deref().unwrap_or_default(), needs)?;
    let is_present = |build: &&Build| build.label.as_ref().is_none_or(|label| label.side != Side::Old);
    let present = suite.builds.iter().filter(is_present).cloned().collect();
    if let Some((baseline, kept)) = to_meet.zip(kept) {
        suite.hold_against(&baseline.name, kept);
    }
    Ok(present)
}

/// Says what makes a comparison of builds weaker than it looks.
pub fn remark_on_sides(suite: &OpenedSuite) {
    let compared = suite.builds.iter().filter(|build| build.label.is_some());
    if compared.flat_map(|build| &build.native).any(|program| program.layouts.is_none()) {
        say!(
            "A side has only one code layout, so a difference of a few percent may be luck. Shuffling needs Linux, lld, and a baseline that was saved with both."
        );
    }
    let code_on = |side: Side| -> Vec<Option<Vec<u8>>> {
        let own =
            suite.builds.iter().filter(|build| build.label.as_ref().is_some_and(|label| label.side == side));
        let code = |build: &Build| match &build.native {
            Ok(program) => std::fs::read(&program.path).ok(),
            Err(_) => serde_json::to_vec(build.shareable()?).ok(),
        };
        own.map(code).collect()
    };
    let old = code_on(Side::Old);
    if !old.is_empty() && old == code_on(Side::New) {
        say!("Both sides were built to the very same code. Only what they load while they run can differ.");
    }
}

/// Starts the targets, has one list the cases, and lays out their run on all.
pub fn start(
    suite: &OpenedSuite,
    kinds: &[TargetKind],
    options: &TargetOptions,
    settings: &Settings,
) -> Result<(Started, Record)> {
    let mut targets = Started::start(kinds, options, &suite.builds, &suite.dir())?;
    let record = lay_out_on(&mut targets, suite, settings)?;
    Ok((targets, record))
}

/// Lists the suite's cases, and gives a record with no rounds yet.
pub fn lay_out_on(targets: &mut Started, suite: &OpenedSuite, settings: &Settings) -> Result<Record> {
    let (title, parts) = suite.parts(|source| targets.describe(source))?;
    let environments = targets.0.iter().map(|target| target.environment.clone()).collect();
    let (builds, wasm_only_builds) = (suite.descriptions(), suite.wasm_only_builds.clone());
    Ok(Record { builds, wasm_only_builds, ..lay_out(&title, &parts, settings, environments)? })
}

pub fn run(record: Record, targets: &mut Started) -> Result<Ended> {
    run_until(record, targets, None)
}

/// No round begins after the deadline.
pub fn run_until(record: Record, targets: &mut Started, deadline: Option<Instant>) -> Result<Ended> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?;
    let (seed, started_unix_ms) = (now.subsec_nanos() % 1_000_000, now.as_millis() as u64);
    Ok(machines::run(Record { seed, started_unix_ms, ..record }, &mut targets.0, deadline))
}
