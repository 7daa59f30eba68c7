//! A whole record, set by set.

use crate::comparison::Comparison;
use crate::diagnose::{self, Diagnosis};
use crate::family::allow_for_number;
use crate::figures::{Row, SetResult};
use crate::percentiles::Percentiles;
use crate::rivalry::{self, Rivalry};
use crate::series::{Series, SetRounds};
use crate::stats::{Estimate, Interval, Sorted, mean, standard_error, t_quantile};
use crate::sweep::{self, Sweep};
use crate::warm_up::Settling;
use crate::{answers, cold_start};
use std::collections::BTreeMap;
use tickbench_abi::protocol::WASM_INSTRUCTIONS;
use tickbench_model::plan::{Inference, Mode};
use tickbench_model::record::{Fork, Record, Round};

/// All that a record says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    /// One for each set on each target, targets varying fastest.
    pub set_results: Vec<SetResult>,
    /// Cases that were run at several values of a numeric param.
    pub sweeps: Vec<Sweep>,
    /// Pairs of those.
    pub rivalries: Vec<Rivalry>,
}

/// Analyses a record that has passed [`Record::validate`].
pub fn analyse(record: &Record) -> Analysis {
    let targets = record.targets.len();
    let mut rounds_by_result: Vec<Vec<&Round>> = vec![Vec::new(); record.sets.len() * targets];
    for round in &record.rounds {
        rounds_by_result[round.set * targets + round.target].push(round);
    }
    let empty_loops = empty_loops(record);
    let mut set_results = Vec::with_capacity(rounds_by_result.len());
    for (index, rounds) in rounds_by_result.iter().enumerate() {
        let (set, target) = (index / targets, index % targets);
        let mut result = analyse_result(record, set, target, rounds);
        // If too few of a set's own rounds had the empty loop, show it as measured over the whole run.
        result.empty_loop =
            result.empty_loop.or_else(|| empty_loops.get(&(record.sets[set].empty_loop?, target)).cloned());
        set_results.push(result);
    }
    // The kinds of comparison are corrected apart, so that one against the baseline never faces a stricter level
    // than the gate's.
    allow_for_number(set_results.iter_mut().flat_map(|result| &mut result.comparisons));
    allow_for_number(set_results.iter_mut().flat_map(|result| &mut result.against_fastest));
    allow_for_number(set_results.iter_mut().flat_map(|result| &mut result.other_pairs));
    let sweeps = sweep::find_sweeps(record, &mut set_results);
    Analysis { rivalries: rivalry::find_rivalries(record, &set_results), set_results, sweeps }
}

/// By case and target: each empty loop, over every set that it ran in.
fn empty_loops(record: &Record) -> BTreeMap<(usize, usize), Row> {
    let mut found: BTreeMap<(usize, usize), (usize, Vec<&Fork>)> = BTreeMap::new();
    for round in record.rounds.iter().filter(|round| round.dropped.is_none()) {
        if let Some(fork) = record.sets[round.set].empty_loop.and_then(|case| round.fork_of(case)) {
            found.entry((fork.case, round.target)).or_insert((round.set, Vec::new())).1.push(fork);
        }
    }
    let row = |((case, target), (set, forks)): ((usize, usize), (usize, Vec<&Fork>))| {
        let inference = record.sets[set].plan.inference;
        ((case, target), empty_loop_row(&Series::new(case, forks, 1.0), &inference))
    };
    found.into_iter().map(row).collect()
}

fn analyse_result(record: &Record, set_index: usize, target: usize, rounds: &[&Round]) -> SetResult {
    let inference = record.sets[set_index].plan.inference;
    let set =
        SetRounds::new(&record.sets[set_index], &record.cases, rounds, record.targets[target].read_ns());
    let is_skipped = !record.runs_on(set_index, target);
    let meant = set.series.iter().filter(|series| is_skipped || record.case_runs_on(series.case, target));
    let rows: Vec<Row> = meant.map(|series| case_row(&set, series, record, target)).collect();
    let comparisons = set.against_baseline();
    let against_fastest = set.against_fastest(&comparisons);
    let empty_loop = set.empty_loop.as_ref().filter(|series| series.forks.len() >= 2);
    let payback = |comparison: &Comparison| {
        let series = |case: usize| set.series.iter().find(|series| series.case == case);
        cold_start::payback(&set, series(comparison.baseline)?, series(comparison.candidate)?)
    };
    let of_cold_starts = comparisons.iter().chain(&against_fastest).filter(|_| inference.mode == Mode::Cold);
    SetResult {
        paybacks: of_cold_starts.filter_map(payback).collect(),
        other_pairs: rivalry::other_pairs(&set, record),
        set: set_index,
        target,
        is_skipped,
        rounds: set.rounds.len(),
        spent_ns: set.rounds.iter().map(|round| round.duration_ns()).sum(),
        rows,
        empty_loop: empty_loop.map(|series| empty_loop_row(series, &inference)),
        comparisons,
        against_fastest,
        inference,
    }
}

fn empty_loop_row(series: &Series, inference: &Inference) -> Row {
    measured_row(series, Estimate::of_mean(&series.times_ns), inference)
}

fn case_row(set: &SetRounds, series: &Series, record: &Record, target: usize) -> Row {
    let error = series.error.map(str::to_owned);
    if series.forks.is_empty() {
        return Row { case: series.case, error, ..Row::default() };
    }
    let settling = series.pilot.map(|pilot| Settling::of(&pilot.warmup, set.rounds[0].step_ns));
    let mut diagnoses = diagnose::diagnose(set, series, record, &record.targets[target]);
    let is_empty_on_purpose =
        diagnoses.contains(&Diagnosis::DeadCode) && record.cases[series.case].is_named_empty();
    if is_empty_on_purpose {
        diagnoses.retain(|diagnosis| diagnosis.is_of_the_run());
    }
    Row {
        error,
        diagnoses,
        is_empty_on_purpose,
        differing_answers: answers::differing(set, series, record)
            .map(|(found, expected)| (found.clone(), expected.clone())),
        late_tier: settling.and_then(Settling::late_tier),
        calls_short_of_top_tier: diagnose::calls_short_of_top_tier(series, record),
        ..measured_row(series, set.time_ns(series), &set.inference)
    }
}

/// The mean over forks. Counts may be 0 in most, so the interval is not taken on logs as a time's is.
fn events(series: &Series, level: f64) -> BTreeMap<String, Interval> {
    let mut by_name: BTreeMap<&String, Vec<f64>> = BTreeMap::new();
    for (name, count) in series.forks.iter().flat_map(|fork| &fork.events) {
        by_name.entry(name).or_default().push(count / series.ops_per_call);
    }
    let interval = |(name, counts): (&String, Vec<f64>)| {
        let estimate = mean(&counts);
        let half_width = match name.as_str() {
            WASM_INSTRUCTIONS => Some(0.0),
            _ => {
                t_quantile(0.5 + level / 2.0, counts.len() as f64 - 1.0).map(|t| t * standard_error(&counts))
            }
        };
        let bounds = half_width.map(|half| ((estimate - half).max(0.0), estimate + half));
        (name.clone(), Interval { estimate, bounds })
    };
    by_name.into_iter().map(interval).collect()
}

fn measured_row(series: &Series, time_ns: Estimate, inference: &Inference) -> Row {
    let (forks, ops_per_call) = (&series.forks, series.ops_per_call);
    let batches = forks.iter().flat_map(|fork| &fork.batches);
    let batches: Sorted = batches.map(|batch| batch.ns_per_call() / ops_per_call).collect();
    let mut time_ns = time_ns.interval(inference.level);
    // The interval reaches down to the time that the case could have without the cost of timing it.
    time_ns.bounds = time_ns.bounds.map(|(low, high)| (low * (1.0 - series.overhead).max(0.0), high));
    // Readings of 0 show only that the clock was too coarse.
    time_ns.bounds = time_ns.bounds.filter(|_| time_ns.estimate > 0.0);
    Row {
        case: series.case,
        time_ns: (!inference.is_smoke_test()).then_some(time_ns),
        forks_ns: series.times_ns.clone(),
        median_ns: batches.median(),
        spread_ns: batches.interquartile_range(),
        batches: batches.values().len(),
        outliers: batches.outliers(),
        percentiles: (inference.mode == Mode::SampleTime)
            .then(|| Percentiles::of(forks, ops_per_call))
            .flatten(),
        cold: cold_start::of_series(series, inference),
        facts: forks[0].facts.clone(),
        ops_per_call,
        profile: forks.iter().find_map(|fork| fork.profile.clone()),
        events: events(series, inference.level),
        answer: answers::constant(series).cloned(),
        ..Row::default()
    }
}
