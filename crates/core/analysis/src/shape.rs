//! Patterns in a case's batches. Each must repeat across forks, and where there are rivals it must be
//! the case's own, since a shared core changes speed under all of them.
//!
//! `resolution` is the clock's step as a share of a batch: no smaller difference is believed.

use crate::series::{Series, SetRounds, per_call};
use crate::stats::{Estimate, Sorted, median};
use tickbench_model::record::{Batch, Fork};

/// The least change from a fork's first third to its last that is worth a warning.
const TREND_SHARE: f64 = 0.05;
/// Every case is tested, so chance must seldom pass for a trend.
const TREND_LEVEL: f64 = 0.99;
/// Two speeds are this far apart or more.
const GAP_SHARE: f64 = 0.25;
/// A lone case has no rival to show what the machine did, so its forks must be twice as far apart.
const LONE_GAP_SHARE: f64 = 2.0 * GAP_SHARE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trend {
    Falling,
    Flat,
    Rising,
}

/// Whether the interval of late batches over early ones, taken over forks, is clear of no change.
pub(crate) fn trend(series: &Series, resolution: f64) -> Trend {
    let log_change = |fork: &&Fork| {
        let third = fork.batches.len() / 3;
        let middle_ns = |batches: &[Batch]| median(batches.iter().map(|batch| batch.ns_per_call()));
        let early_ns = middle_ns(&fork.batches[..third]);
        let late_ns = middle_ns(&fork.batches[fork.batches.len() - third..]);
        (early_ns > 0.0 && late_ns > 0.0).then(|| (late_ns / early_ns).ln())
    };
    let changes: Vec<f64> = series.forks.iter().filter_map(log_change).collect();
    let least_factor = 1.0 + TREND_SHARE + resolution;
    match Estimate::of_logs(&changes).interval(TREND_LEVEL).bounds {
        Some((low, _)) if low > least_factor => Trend::Rising,
        Some((_, high)) if high < 1.0 / least_factor => Trend::Falling,
        _ => Trend::Flat,
    }
}

/// Whether its forks lie far apart, by more than the batches within any one, and no rival moved with them.
pub(crate) fn forks_disagree(set: &SetRounds, series: &Series, resolution: f64) -> bool {
    const FEWEST_FORKS: usize = 5;
    let log = |ns: f64| ns.max(f64::MIN_POSITIVE).ln();
    let speed = |fork: &Fork| log(per_call(fork).quantile(0.25));
    let against =
        |rival: &Series| span(series.forks.iter().zip(&rival.forks).map(|(a, b)| speed(a) - speed(b)));
    let within = |fork: &&Fork| span(fork.batches.iter().map(|batch| log(batch.ns_per_call())));

    let rivals: Vec<&Series> = set.measured().filter(|rival| rival.case != series.case).collect();
    let least = resolution + if rivals.is_empty() { LONE_GAP_SHARE } else { GAP_SHARE };
    let between = span(series.forks.iter().map(|fork| speed(fork)));
    series.forks.len() >= FEWEST_FORKS
        && between > series.forks.iter().map(within).fold(least, f64::max)
        && rivals.into_iter().all(|rival| against(rival) > least)
}

/// The range of all but the outermost values.
fn span(values: impl Iterator<Item = f64>) -> f64 {
    let sorted: Sorted = values.collect();
    sorted.quantile(0.85) - sorted.quantile(0.15)
}

/// Whether two forks in three have two speeds. If there are rivals, one must show that in under a third of its forks.
pub(crate) fn is_multimodal(set: &SetRounds, series: &Series, resolution: f64) -> bool {
    const FEWEST_FORKS: usize = 3;
    let split_share = |series: &Series| {
        series.forks.iter().filter(|fork| has_two_speeds(fork, resolution)).count() as f64
            / series.forks.len() as f64
    };
    let steadiest_rival =
        set.measured().filter(|rival| rival.case != series.case).map(split_share).reduce(f64::min);
    series.forks.len() >= FEWEST_FORKS
        && split_share(series) >= 2.0 / 3.0
        && steadiest_rival.is_none_or(|share| share < 1.0 / 3.0)
}

/// Whether its batches form two clusters, each a fifth or more, and it moves between them more than once.
fn has_two_speeds(fork: &Fork, resolution: f64) -> bool {
    const FEWEST_BATCHES: usize = 6;
    let (sorted, count) = (per_call(fork), fork.batches.len());
    let middle = &sorted.values()[count / 5..count - count / 5];
    let least_factor = 1.0 + GAP_SHARE + 2.0 * resolution;
    let Some(gap) = middle.windows(2).find(|pair| pair[1] > pair[0] * least_factor) else { return false };
    let is_slow = |batch: Batch| batch.ns_per_call() >= gap[1];
    let switches = fork.batches.windows(2).filter(|pair| is_slow(pair[0]) != is_slow(pair[1])).count();
    count >= FEWEST_BATCHES && switches > 1
}
