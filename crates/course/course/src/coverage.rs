//! Many intervals for the ratio of two identical cases, whose truth is therefore 1.

use tickbench_analysis::SetResult;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_model::record::{Fork, Round};
use tickbench_report::results::Results;

const DRAWS: usize = 100;
pub const USUAL_FORKS_PER_DRAW: usize = 5;

pub struct Coverage {
    pub level: f64,
    /// One from each round, treating its batches as independent.
    pub pooled: Vec<Interval>,
    /// Each from a few rounds drawn at random, one value per fork.
    pub over_forks: Vec<Interval>,
}

impl Coverage {
    /// Of the first two cases of a set. Nothing, if there are too few forks to draw from.
    pub fn of(results: &Results, result: &SetResult, level: f64, forks_per_draw: usize) -> Option<Coverage> {
        let [a, b, ..] = &result.rows[..] else { return None };
        if a.forks_ns.len().min(b.forks_ns.len()) <= forks_per_draw {
            return None;
        }
        let calls_ns = |fork: &Fork| fork.batches.iter().map(|batch| batch.ns_per_call()).collect::<Vec<_>>();
        let pooled = |round: &Round| {
            let (a, b) = (calls_ns(round.fork_of(a.case)?), calls_ns(round.fork_of(b.case)?));
            Some(Estimate::of_unpaired_ratio(&a, &b)?.interval(level))
        };
        let mut random = fastrand::Rng::with_seed(results.record.seed.into());
        let over_forks = (0..DRAWS).filter_map(|_| {
            let mut rounds: Vec<(f64, f64)> =
                a.forks_ns.iter().copied().zip(b.forks_ns.iter().copied()).collect();
            random.shuffle(&mut rounds);
            let (a, b): (Vec<f64>, Vec<f64>) = rounds[..forks_per_draw].iter().copied().unzip();
            Some(Estimate::of_paired_ratio(&a, &b)?.interval(level))
        });
        let pooled = results.counted_rounds(result).filter_map(pooled);
        Some(Coverage { level, pooled: pooled.collect(), over_forks: over_forks.collect() })
    }

    pub fn misses(interval: &Interval) -> bool {
        interval.bounds.is_some_and(|(low, high)| low > 1.0 || high < 1.0)
    }

    pub fn missed_share(intervals: &[Interval]) -> f64 {
        intervals.iter().filter(|interval| Coverage::misses(interval)).count() as f64
            / intervals.len().max(1) as f64
    }
}
