//! Samples the case that is furthest from its native time, on both targets.

use super::bench::Bench;
use anyhow::{Context, Result};
use tickbench_analysis::{SetResult, analyse};
use tickbench_builder::{Needs, Switches};
use tickbench_model::params::with_params;
use tickbench_model::record::Record;
use tickbench_model::side::USUAL_NAME;
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::Tuning;
use tickbench_os::say;
use tickbench_profiler as profiler;
use tickbench_report::profile::gap_parts;
use tickbench_targets::{Started, TargetOptions};

/// A narrower gap could be the machine's drift between the two targets' rounds.
const LEAST_GAP: f64 = 1.1;

/// A case on one target.
#[derive(Clone, Copy)]
struct Timed {
    set_and_case: (usize, usize),
    call_ns: f64,
}

/// Natively, and in wasm.
fn widest_gap(record: &Record, build: &str) -> Option<[Timed; 2]> {
    let analysis = analyse(record);
    let timed = |result: &SetResult, build: &str| {
        let row = result.rows.iter().find(|row| record.cases[row.case].build.as_deref() == Some(build))?;
        Some(Timed { set_and_case: (result.set, row.case), call_ns: row.time_ns?.estimate })
    };
    let both = |wasm: &SetResult| {
        let is_twin = |other: &&SetResult| {
            other.target == 1 && !other.is_skipped && other.rows[0].case == wasm.rows[0].case
        };
        Some([timed(analysis.set_results.iter().find(is_twin)?, USUAL_NAME)?, timed(wasm, build)?])
    };
    let gap = |[native, wasm]: &[Timed; 2]| wasm.call_ns / native.call_ns;
    analysis
        .set_results
        .iter()
        .filter(|result| result.target == 0 && !result.is_skipped)
        .filter_map(both)
        .filter(|pair| gap(pair) > LEAST_GAP)
        .max_by(|a, b| gap(a).total_cmp(&gap(b)))
}

/// The record gets the two profiles, and `tuning` their difference.
pub fn explain(bench: &mut Bench, record: &mut Record, tuning: &mut Tuning) -> Result<()> {
    let Some([native, wasm]) = widest_gap(record, tuning.winner().unwrap_or(USUAL_NAME)) else {
        return Ok(());
    };
    let (kind, mut builds) = (bench.conditions.kinds[0], bench.suite.builds.clone());
    profiler::check_samplers(&[kind])?;
    let key = &record.cases[wasm.set_and_case.1].key;
    let name = with_params(&key.name, &key.params);
    say!("Profiling {}", tickbench_report::render::printable(&name));
    (bench.suite.request.is_for_profile, bench.suite.request.deadline) = (true, Some(bench.deadline));
    let sampled = &mut builds[record.cases[native.set_and_case.1].source];
    let mut with_names =
        bench.suite.compile(Needs::NATIVE, &Switches::default(), Default::default())?.into_iter();
    sampled.native =
        with_names.find(|build| build.name == sampled.name).context("it does not build natively")?.native;

    let options = TargetOptions { may_sample: true, ..bench.conditions.options.clone() };
    let mut targets = Started::start(&[TargetKind::Native, kind], &options, &builds, &bench.suite.dir())?;
    for (target, timed) in targets.0.iter_mut().zip([native, wasm]) {
        let stacks = profiler::stacks(target, record, &builds, timed.set_and_case, timed.call_ns)?;
        record.profiles.push(stacks);
    }
    (tuning.explained_case, tuning.gap_parts) = (name, gap_parts(&record.profiles[0], &record.profiles[1]));
    Ok(())
}
