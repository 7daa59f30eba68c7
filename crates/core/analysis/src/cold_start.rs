//! A cold start: what loading costs, and after how many calls one rival overtakes another.
//! An engine compiles lazily and in tiers, so that is read from cumulative time, and not from a steady speed.

use crate::comparison::Verdict;
use crate::risk::share_for_each;
use crate::series::{Series, SetRounds};
use crate::stats::{Estimate, Interval, mean, median};
use tickbench_abi::protocol::Weight;
use tickbench_model::plan::Inference;
use tickbench_model::record::Fork;

/// Cumulative times are compared at this many numbers of calls in each doubling, up to about a million million.
const STEPS_IN_DOUBLING: u32 = 16;
const DOUBLINGS: u32 = 40;

#[derive(Clone, Debug, PartialEq)]
pub struct ColdStart {
    pub weight: Weight,
    pub load_ns: Interval,
    pub first_call_ns: Interval,
    /// Calculated from its gzipped size, if a speed was stated.
    pub download_ns: Option<f64>,
    /// Calls, and the mean time up to their end, as far as its forks were followed. It includes the download.
    pub curve: Vec<(f64, f64)>,
}

/// The number of calls after which the one of two that started later is ahead for good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Payback {
    /// Indices into the record's cases.
    pub overtaking: usize,
    pub overtaken: usize,
    pub calls: Interval,
    /// It lies beyond the calls that were made, and assumes that the last speed holds.
    pub is_extrapolated: bool,
}

/// The time from the start of loading to the end of so many calls. Past the last batch, its speed is taken to hold.
fn cumulative_ns(fork: &Fork, calls: f64) -> f64 {
    let (mut left, mut total_ns) = (calls - 1.0, fork.timed_ns());
    for batch in &fork.later_batches {
        total_ns += left.min(batch.calls()) * batch.ns_per_call();
        left = (left - batch.calls()).max(0.0);
    }
    total_ns + left * fork.later_batches.last().map_or(0.0, |batch| batch.ns_per_call())
}

fn followed_calls(series: &Series) -> f64 {
    median(
        series
            .forks
            .iter()
            .map(|fork| 1.0 + fork.later_batches.iter().map(|batch| batch.calls()).sum::<f64>()),
    )
}

fn weight(series: &Series) -> Weight {
    series.forks.iter().find_map(|fork| fork.facts.weight).unwrap_or_default()
}

fn download_ns(series: &Series, inference: &Inference) -> Option<f64> {
    Some(8e9 * f64::from(weight(series).gzipped_bytes) / inference.download_bits_per_s?)
}

/// Nothing, in any other mode.
pub(crate) fn of_series(series: &Series, inference: &Inference) -> Option<ColdStart> {
    let loads_ns: Vec<f64> = series.forks.iter().map(|fork| fork.facts.load_ns).collect::<Option<_>>()?;
    let first_calls_ns: Vec<f64> = series
        .forks
        .iter()
        .zip(&loads_ns)
        .map(|(fork, load_ns)| (fork.timed_ns() - load_ns).max(0.0))
        .collect();
    let download_ns = download_ns(series, inference);
    let point = |calls: f64| {
        let times_ns: Vec<f64> = series.forks.iter().map(|fork| cumulative_ns(fork, calls)).collect();
        (calls, mean(&times_ns) + download_ns.unwrap_or(0.0))
    };
    let last = followed_calls(series);
    let doublings = (0..DOUBLINGS).map(|power| f64::from(power).exp2()).take_while(|&calls| calls < last);
    Some(ColdStart {
        weight: weight(series),
        load_ns: Estimate::of_mean(&loads_ns).interval(inference.level),
        first_call_ns: Estimate::of_mean(&first_calls_ns).interval(inference.level),
        download_ns,
        curve: doublings.chain([last]).map(point).collect(),
    })
}

/// Its interval holds every number of calls at which neither is surely ahead.
pub(crate) fn payback(set: &SetRounds, baseline: &Series, candidate: &Series) -> Option<Payback> {
    let Inference { level, threshold, .. } = set.inference;
    let pairs: Vec<(&Fork, &Fork)> = set
        .rounds
        .iter()
        .filter_map(|round| round.fork_of(baseline.case).zip(round.fork_of(candidate.case)))
        .collect();
    let downloads_ns = [baseline, candidate].map(|series| download_ns(series, &set.inference).unwrap_or(0.0));
    let ratio_at = |calls: f64| {
        let times = |(a, b): &(&Fork, &Fork)| {
            (cumulative_ns(a, calls) + downloads_ns[0], cumulative_ns(b, calls) + downloads_ns[1])
        };
        let (baseline_ns, candidate_ns): (Vec<f64>, Vec<f64>) = pairs.iter().map(times).unzip();
        Some((calls, Estimate::of_paired_ratio(&baseline_ns, &candidate_ns)?))
    };
    let steps = (0..=STEPS_IN_DOUBLING * DOUBLINGS)
        .map(|step| (f64::from(step) / f64::from(STEPS_IN_DOUBLING)).exp2());
    let ratios: Vec<(f64, Estimate)> = steps.filter_map(ratio_at).collect();
    // Every ratio rests on the same forks, so one quantile serves them all.
    let errors_at = |level: f64| {
        Estimate { relative_error: 1.0, ..ratios.first()?.1 }.interval(level).relative_half_width()
    };
    let (usual, strict) = (errors_at(level)?, errors_at(1.0 - (1.0 - level) * share_for_each(1, 2))?);
    let verdict = |ratio: &Estimate, errors: f64, threshold: f64| {
        let factor = (errors * ratio.relative_error).exp();
        Verdict::of(Some([ratio.value, ratio.value / factor, ratio.value * factor].into()), threshold)
    };
    // The curves are searched for a lead, which gives chance more than one try.
    let mut leads = ratios.iter().enumerate().map(|(at, (_, ratio))| (at, verdict(ratio, strict, threshold)));
    let (won_at, last) = leads.rfind(|(_, verdict)| verdict.is_different())?;
    let (lost_at, first) = leads.rfind(|(_, verdict)| verdict.is_different() && *verdict != last)?;
    let between = &ratios[lost_at..=won_at];
    let from = between.iter().rposition(|(_, ratio)| verdict(ratio, usual, 0.0) == first)?;
    let to = from + between[from..].iter().position(|(_, ratio)| verdict(ratio, usual, 0.0) == last)?;
    let is_ahead = |(_, ratio): &&(f64, Estimate)| (ratio.value < 1.0) == (last == Verdict::Faster);
    let estimate = between[from..=to].iter().find(is_ahead)?.0.ceil();
    let [overtaking, overtaken] =
        if last == Verdict::Faster { [candidate, baseline] } else { [baseline, candidate] };
    Some(Payback {
        overtaking: overtaking.case,
        overtaken: overtaken.case,
        calls: [estimate, between[from].0.floor(), between[to].0.ceil()].into(),
        is_extrapolated: estimate > followed_calls(baseline).min(followed_calls(candidate)),
    })
}
