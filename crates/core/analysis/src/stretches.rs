//! How much of a time may be the cost of timing it between untimed setups. Nothing is ever taken off a reading:
//! every correction that was tried left some sure, wrong verdict. The interval reaches down by this share instead.

use crate::stats::median;
use tickbench_abi::timing::INPUTS_PER_LEAD_IN;
use tickbench_model::record::Fork;

/// What restarting a loop after untimed work may cost besides the clock.
const RESTART_NS: f64 = 250.0;
/// The same in records that do not say how long their expensive inputs took to make.
const COLD_RESTART_NS: f64 = 1_000.0;
/// Up to this share of a time, the cost of timing is not worth a word.
const NEGLIGIBLE_SHARE: f64 = 0.05;
/// A setup leaves caches, predictors and the core itself cold. Warming them again may take this share of its length.
const COOLING_SHARE: f64 = 0.005;
/// But no more than this share of the calls that follow, which have been seen to take 1.4 times as long.
const MOST_COOLED_SHARE: f64 = 0.5;
/// A setup this long may have slept.
const SLEEP_NS: f64 = 500e3;
/// What that may cost if no untimed call comes first. After a timer of 1 ms, a call of 11 µs took 60.
const WAKING_NS: f64 = 60e3;

/// Calls that last this long in a row keep the cost of the clock well below the negligible share.
pub fn shortest_stretch_ns(read_ns: f64) -> f64 {
    1.5 * (read_ns + RESTART_NS) / NEGLIGIBLE_SHARE
}

/// The most of these forks' time that may be the cost of timing them; 0 if that is negligible. From 1 up, their time
/// is only a bound.
pub(crate) fn overhead_share(forks: &[&Fork], read_ns: f64) -> f64 {
    let total_ns: f64 = forks.iter().map(|fork| fork.timed_ns()).sum();
    let share = forks.iter().map(|fork| overhead_ns(fork, read_ns)).sum::<f64>() / total_ns.max(1.0);
    if share > NEGLIGIBLE_SHARE { share } else { 0.0 }
}

/// Whether two cases' setups took as long as each other, and so cost them alike.
pub(crate) fn have_alike_setups(pairs: &[(&Fork, &Fork)]) -> bool {
    const ALIKE_FACTOR: f64 = 1.15;
    let making_ns = |fork: &Fork| fork.making_ns.max(1) as f64 / calls(fork);
    let ratio = median(pairs.iter().map(|(old, new)| making_ns(new) / making_ns(old)));
    (1.0 / ALIKE_FACTOR..ALIKE_FACTOR).contains(&ratio)
}

fn calls(fork: &Fork) -> f64 {
    fork.batches.iter().map(|batch| batch.calls()).sum()
}

fn overhead_ns(fork: &Fork, read_ns: f64) -> f64 {
    let (stretches, making_ns) = (fork.stretches.unwrap_or(0) as f64, fork.making_ns as f64);
    let cooling_ns = if fork.is_cold {
        fork.timed_ns()
    } else if calls(fork) < f64::from(INPUTS_PER_LEAD_IN) * stretches && making_ns > SLEEP_NS * stretches {
        WAKING_NS * stretches
    } else {
        (COOLING_SHARE * making_ns).min(MOST_COOLED_SHARE * fork.timed_ns())
    };
    cooling_ns + stretches * (read_ns + if fork.has_expensive_inputs { COLD_RESTART_NS } else { RESTART_NS })
}
