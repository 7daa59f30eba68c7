//! From a suite to a record, as `run` and `profile` both need it.

use crate::baseline::Baseline;
use crate::build::{Build, OpenedSuite, Origin, Variant};
use crate::machines;
use crate::targets::{self, Started, TargetOptions};
use anyhow::{Result, ensure};
use std::time::SystemTime;
use tickbench_abi::settings::Settings;
use tickbench_engine::drive::Ended;
use tickbench_engine::layout::lay_out;
use tickbench_model::record::Record;
use tickbench_model::target::TargetKind;

/// The builds that the present one is held against. At most one is given.
#[derive(Default)]
pub struct Rivals {
    pub variants: Vec<Variant>,
    pub baseline: Option<String>,
    /// A git revision.
    pub against: Option<String>,
}

impl Rivals {
    pub fn is_empty(&self) -> bool {
        self.variants.is_empty() && self.baseline.is_none() && self.against.is_none()
    }
}

/// Builds the suite and its rivals for these targets, and returns the present builds.
pub fn build(
    suite: &mut OpenedSuite,
    kinds: &[TargetKind],
    rivals: &Rivals,
    is_kept: bool,
) -> Result<Vec<Build>> {
    let to_meet = rivals.baseline.as_ref().map(|name| Baseline::named(suite, name)).transpose()?;
    suite.confirm_targets(kinds)?;
    ensure!(
        kinds != [TargetKind::Native] || suite.runs_natively(),
        "this cannot run natively: leave out --on, or name a browser"
    );
    let needs = targets::needs(kinds);
    match &rivals.against {
        Some(revision) => suite.build_against(revision, needs)?,
        None => suite.build(needs, &rivals.variants)?,
    }
    if matches!(suite.origin, Origin::Course) && (is_kept || to_meet.is_some()) {
        // A baseline of the course holds its Rust suite only.
        suite.builds.truncate(1);
    }
    let is_present = |build: &&Build| rivals.against.is_none() || build.label != rivals.against;
    let present = suite.builds.iter().filter(is_present).cloned().collect();
    if let Some(baseline) = &to_meet {
        suite.meet(baseline.load(suite, needs.wasm)?);
    }
    Ok(present)
}

/// Starts the targets, has one list the cases, and lays out their run on all.
pub fn start(
    suite: &OpenedSuite,
    kinds: &[TargetKind],
    options: &TargetOptions,
    settings: &Settings,
) -> Result<(Started, Record)> {
    let mut targets = Started::start(kinds, options, &suite.builds, &suite.dir())?;
    let (title, parts) = suite.parts(|source| targets.describe(source))?;
    let environments = targets.0.iter().map(|target| target.environment.clone()).collect();
    let record = lay_out(&title, &parts, settings, environments).map_err(anyhow::Error::msg)?;
    Ok((targets, Record { builds: suite.descriptions(), ..record }))
}

pub fn run(record: Record, targets: &mut Started) -> Result<Ended> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?;
    let (seed, started_unix_ms) = (now.subsec_nanos() % 1_000_000, now.as_millis() as u64);
    Ok(machines::run(Record { seed, started_unix_ms, ..record }, &mut targets.0))
}
