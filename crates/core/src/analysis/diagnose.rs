//! Reasons to doubt a figure. Each test is relative to the clock's step and, where there are other
//! cases, to what they did at the same moment, so that a moody machine does not set them all off.

use super::Row;
use super::lane::{Lane, Series};
use super::spikes::{Spikes, per_call, plain_ns};
use crate::host::plan::Mode;
use crate::protocol::{Answer, MAX_BATCH_OPS};
use crate::record::{Fork, Record, Sample};
use crate::stats::{Sorted, median};
use serde::{Deserialize, Serialize};

/// A reason to doubt a figure. The kebab-case names are stable codes in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the report crate holds the one wording of each")]
pub enum Diagnosis {
    DeadCode,
    NotScaling,
    ResultsDiffer,
    StateChanges,
    StillWarming,
    Drifting,
    ForksDisagree,
    Multimodal,
    NoisyMachine,
    CoarseClock,
    DebugBuild,
    TabHidden,
    SlowEngine,
}

pub(super) fn diagnose(lane: &Lane, record: &Record, target: usize, rows: &mut [Row]) {
    let Some(reference) = lane.series.first() else { return };
    let language = |series: &Series| record.cases[series.case].key.language;
    let reference_answer =
        rows.iter().find(|row| row.case == reference.case).and_then(|row| row.answer.clone());
    let step_ns = lane.rounds[0].step_ns;
    let floor_forks = lane.set.floor.map(|floor| (record.cases[floor].key.language, lane.forks_of(floor)));
    let noisy = is_noisy(lane);
    let is_steady = lane.plan.is_steady_state();

    for series in &lane.series {
        let Some(row) = rows.iter_mut().find(|row| row.case == series.case) else { continue };
        let batch_ns = median(series.forks.iter().flat_map(|fork| &fork.samples).map(|sample| sample.ns()));
        let resolution = step_ns / batch_ns.max(1.0);
        let not_scaling = is_steady && is_not_scaling(series.forks[0], step_ns);
        let coarse = resolution > 0.1 && !not_scaling && !lane.plan.test;
        // The shape of the timings says nothing while they are a few steps of the clock.
        let has_shape = is_steady && !coarse && !not_scaling;
        let trend = if has_shape { trend(&series.forks, resolution) } else { 0.0 };
        let floor = floor_forks.as_ref().filter(|floor| floor.0 == language(series));
        let found = [
            (Diagnosis::DeadCode, floor.is_some_and(|floor| is_at_floor(&series.forks, &floor.1))),
            (Diagnosis::NotScaling, not_scaling),
            (
                Diagnosis::ResultsDiffer,
                reference_answer.as_ref().zip(row.answer.as_ref()).is_some_and(|(a, b)| differ(a, b)),
            ),
            (Diagnosis::StateChanges, state_changes(series.forks[0], step_ns)),
            (
                Diagnosis::StillWarming,
                trend < 0.0
                    || 2 * series.forks.iter().filter(|fork| fork.unsettled).count() > series.forks.len(),
            ),
            (Diagnosis::Drifting, trend > 0.0),
            (Diagnosis::ForksDisagree, has_shape && forks_disagree(lane, series, resolution)),
            (
                Diagnosis::Multimodal,
                has_shape && trend == 0.0 && !noisy && is_multimodal(&series.forks, resolution),
            ),
            (Diagnosis::NoisyMachine, has_shape && noisy),
            (Diagnosis::CoarseClock, coarse && lane.plan.mode() != Mode::SampleTime),
            (Diagnosis::DebugBuild, row.facts.debug_build),
            (Diagnosis::TabHidden, lane.was_hidden),
            (Diagnosis::SlowEngine, record.targets[target].stuck_in_baseline),
        ];
        row.diagnoses = found.into_iter().filter(|found| found.1).map(|found| found.0).collect();
    }
}

/// Where the loop lands in memory can cost it a cycle, so the floor is a band: up to a third of a
/// nanosecond above the empty loop, which still leaves out a body of one nanosecond. The empty loop
/// can pay that cycle too, so each side is taken in its fastest fork.
pub(super) fn is_at_floor(forks: &[&Fork], floor: &[&Fork]) -> bool {
    let best_ns = |forks: &[&Fork]| {
        forks.iter().map(|fork| per_call(&fork.samples).quantile(0.25)).fold(f64::MAX, f64::min)
    };
    !floor.is_empty() && best_ns(forks) < 1.2 * best_ns(floor) + 0.33
}

fn is_not_scaling(fork: &Fork, step_ns: f64) -> bool {
    let full_ns = fork.samples.iter().map(|sample| sample.ns()).collect::<Sorted>().quantile(0.25);
    let never_filled =
        fork.samples.iter().all(|sample| sample.calls() > f64::from(MAX_BATCH_OPS) / 2.0) && full_ns < 1e5;
    let quarter_ns = fork.short_samples.iter().map(|sample| sample.ns()).reduce(f64::min);
    never_filled || quarter_ns.is_some_and(|quarter_ns| quarter_ns > 0.8 * full_ns + step_ns)
}

/// Numbers may differ in their last digits, as sums in another order do.
fn differ(a: &Answer, b: &Answer) -> bool {
    match (a.preview.parse::<f64>(), b.preview.parse::<f64>()) {
        (Ok(x), Ok(y)) if x.fract() != 0.0 || y.fract() != 0.0 => {
            a != b && (x - y).abs() > 1e-6 * x.abs().max(y.abs())
        }
        (Ok(_), Ok(_)) => a.preview.trim_end_matches(".0") != b.preview.trim_end_matches(".0"),
        _ => a != b,
    }
}

/// The code is warm in these calls, so only cold caches can explain a slow first one, and not 4×.
fn state_changes(fork: &Fork, step_ns: f64) -> bool {
    let first: Sorted = fork.fresh_calls_ns.iter().map(|calls| calls.0 as f64).collect();
    let later_ns =
        median(fork.fresh_calls_ns.iter().map(|calls| calls.1 as f64)).max(per_call(&fork.samples).median());
    first.values().len() >= 3 && first.quantile(0.0) > 4.0 * later_ns + step_ns + 10e3
}

/// The log of late over early batches, if nearly every fork moves the same way, and else 0.
fn trend(forks: &[&Fork], resolution: f64) -> f64 {
    let of_fork = |fork: &&Fork| {
        let third = fork.samples.len() / 3;
        let (early, late) =
            (per_call(&fork.samples[..third]), per_call(&fork.samples[fork.samples.len() - third..]));
        (third >= 2 && early.median() > 0.0 && late.median() > 0.0)
            .then(|| (late.median() / early.median()).ln())
    };
    let changes: Sorted = forks.iter().filter_map(of_fork).collect();
    // A few forks can all lean one way by the machine's mood alone.
    let least = resolution + if changes.values().len() < 6 { 0.15 } else { 0.05 };
    let agree = changes.quantile(0.15) > least || changes.quantile(0.85) < -least;
    if changes.values().len() >= 3 && agree { changes.median() } else { 0.0 }
}

fn forks_disagree(lane: &Lane, series: &Series, resolution: f64) -> bool {
    let levels = |series: &Series| -> Vec<f64> {
        series.forks.iter().map(|fork| per_call(&fork.samples).quantile(0.25).max(1e-9).ln()).collect()
    };
    let range = |logs: Sorted| logs.quantile(0.85) - logs.quantile(0.15);
    let own = levels(series);
    let against =
        |other: &Series| range(own.iter().zip(levels(other)).map(|(own, other)| own - other).collect());
    let own_range = range(own.iter().copied().collect());
    let others: Vec<&Series> = lane.series.iter().filter(|other| other.case != series.case).collect();
    let least = resolution + if others.is_empty() { 0.5 } else { 0.25 };
    // A machine that changes speed does so within forks too, or at least within one of them.
    let within =
        |fork: &&Fork| range(fork.samples.iter().map(|sample| sample.ns_per_call().max(1e-9).ln()).collect());
    let within: Sorted = series.forks.iter().map(within).collect();
    own.len() >= 5
        && own_range > least.max(3.0 * within.median()).max(1.5 * within.quantile(1.0))
        && others.into_iter().all(|other| against(other) > least)
}

/// Most forks have two clusters of batches, each a fifth or more, with an empty band between them,
/// and move between the two more than once.
fn is_multimodal(forks: &[&Fork], resolution: f64) -> bool {
    let is_split = |fork: &&&Fork| {
        let sorted = per_call(&fork.samples);
        let count = sorted.values().len();
        let middle = &sorted.values()[count / 5..count - count / 5];
        let gap = middle.windows(2).find(|pair| pair[1] > pair[0] * (1.25 + 2.0 * resolution));
        gap.is_some_and(|gap| {
            let is_slow = |sample: Sample| sample.ns_per_call() >= gap[1];
            count >= 12
                && fork.samples.windows(2).filter(|pair| is_slow(pair[0]) != is_slow(pair[1])).count() >= 2
        })
    };
    forks.len() >= 3 && 3 * forks.iter().filter(is_split).count() >= 2 * forks.len()
}

/// Delays add a fifth or more to every case alike, the empty loop included where it ran.
fn is_noisy(lane: &Lane) -> bool {
    let is_delayed = |forks: &[&Fork]| {
        let total: f64 = forks.iter().map(|fork| plain_ns(&fork.samples)).sum();
        total > 1.2 * forks.iter().map(|fork| per_call(&fork.samples).median()).sum::<f64>()
    };
    let floor = lane.set.floor.map(|floor| lane.forks_of(floor)).unwrap_or_default();
    let has_witness =
        !floor.is_empty() || lane.series.iter().skip(1).any(|series| series.pairing.spikes != Spikes::Own);
    has_witness
        && lane.series.iter().all(|series| is_delayed(&series.forks))
        && (floor.len() < 3 && lane.series.len() > 1 || is_delayed(&floor))
}
