//! How much of a time may be the cost of timing it between untimed setups. Nothing is ever taken off a reading:
//! the interval reaches down by this share instead.

use tickbench_abi::timing::INPUTS_PER_LEAD_IN;
use tickbench_model::record::Fork;

/// What restarting a loop after untimed work may cost besides the clock.
const RESTART_NS: f64 = 250.0;
/// The same in records that do not say how long their expensive inputs took to make.
const COLD_RESTART_NS: f64 = 1_000.0;
/// Up to this share of a time, the cost of timing is not worth a word.
const NEGLIGIBLE_SHARE: f64 = 0.05;
/// A setup leaves caches, predictors and the core itself cold. Warming them again may take this share of its length.
const COOLING_SHARE: f64 = 0.05;
/// But no longer than this. After a sleep of 1 ms, a call of 11 µs took 60.
const MOST_COOLING_NS: f64 = 60e3;
/// Untimed calls before a stretch take most of that. The rest has made a stretch up to 1.4 times as long.
const LED_IN_COOLING_SHARE: f64 = 0.005;
const MOST_LED_IN_SHARE: f64 = 0.5;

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

fn overhead_ns(fork: &Fork, read_ns: f64) -> f64 {
    let (stretches, making_ns) = (fork.stretches.unwrap_or(0) as f64, fork.making_ns as f64);
    let calls: f64 = fork.batches.iter().map(|batch| batch.calls()).sum();
    let cooling_ns = if fork.is_cold {
        fork.timed_ns()
    } else if calls >= f64::from(INPUTS_PER_LEAD_IN) * stretches {
        (LED_IN_COOLING_SHARE * making_ns).min(MOST_LED_IN_SHARE * fork.timed_ns())
    } else {
        (COOLING_SHARE * making_ns).min(MOST_COOLING_NS * stretches)
    };
    cooling_ns + stretches * (read_ns + if fork.has_expensive_inputs { COLD_RESTART_NS } else { RESTART_NS })
}
