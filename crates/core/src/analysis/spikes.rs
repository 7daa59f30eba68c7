//! Decides whose the slow batches are.
//!
//! An interruption and a case's own rare cost look alike in one batch. But turns come in random
//! order, so interruptions fall on every case alike, while a case's own cost stays with it. Delays
//! that fall alike are shared out evenly, which keeps them in every time and out of every ratio.
//! Delays that stay with one case are left where they fell.

use super::weights::{RoundRatio, weighted_ratios};
use crate::record::{Fork, Sample};
use crate::stats::{Sorted, mean, median, standard_error};

/// Under random order the score is at most normal, so chance passes this about once in 1,000.
const OWN_SCORE: f64 = 3.3;
const SUSPECT_SCORE: f64 = 2.0;

/// Whose the slow batches of one case are, as against the reference case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spikes {
    /// They fall on both alike.
    Shared,
    /// They lean to one side, but too few have been seen to rule out chance.
    Suspect,
    /// They stay with one side, or the batches are too few or too unlike to tell.
    Own,
}

/// One case against the reference, round by round.
pub struct Pairing {
    /// The ratio of neighbouring batches in each round, with the slow ones trimmed away.
    pub typical_ratios: Vec<f64>,
    pub spikes: Spikes,
}

/// Total time over total calls.
pub fn plain_ns(samples: &[Sample]) -> f64 {
    let calls: f64 = samples.iter().map(|sample| sample.calls()).sum();
    samples.iter().map(|sample| sample.ns()).sum::<f64>() / calls.max(1.0)
}

/// Each batch's time for one call.
pub fn per_call(samples: &[Sample]) -> Sorted {
    samples.iter().map(|sample| sample.ns_per_call()).collect()
}

pub fn pair(reference: &[&Fork], case: &[&Fork]) -> Pairing {
    let mut rounds = Vec::with_capacity(case.len());
    let mut excess_by_round = Vec::with_capacity(case.len());
    let (mut sum, mut squares, mut large_sum, mut large_size, mut turns) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for (a, b) in reference.iter().zip(case) {
        if !can_pair(&a.samples, &b.samples) {
            return Pairing { typical_ratios: Vec::new(), spikes: Spikes::Own };
        }
        let neighbours = || a.samples.iter().zip(&b.samples).map(|(a, b)| (a.ns_per_call(), b.ns_per_call()));
        let round = RoundRatio::of_turns(&neighbours().map(|(a, b)| (b / a).ln()).collect());
        let ratio = round.log.exp();
        let level_ns = median(neighbours().map(|(a, _)| a));
        let sum_before = sum;
        for excess in neighbours().map(|(a, b)| (b / ratio - a) / level_ns) {
            (sum, squares, turns) = (sum + excess, squares + excess * excess, turns + 1.0);
            if excess.abs() > 0.5 {
                (large_sum, large_size) = (large_sum + excess, large_size + excess.abs());
            }
        }
        rounds.push(round);
        excess_by_round.push((sum - sum_before) / a.samples.len() as f64);
    }
    let score = sum.abs() / f64::sqrt(squares).max(1e-12);
    let excess = sum.abs() / f64::max(turns, 1.0);
    let in_most_forks = mean(&excess_by_round).abs() > 2.0 * standard_error(&excess_by_round);
    let one_sided = f64::abs(large_sum) > 0.85 * large_size;
    // A cost that comes every few batches reaches into the middle half, where trimming would bias it.
    let differs_in_shape = (lower_spread(reference) - lower_spread(case)).abs() > 0.2;
    let spikes = match () {
        () if score > OWN_SCORE && in_most_forks || differs_in_shape => Spikes::Own,
        () if score > SUSPECT_SCORE && excess > 0.005 || one_sided && excess > 0.03 => Spikes::Suspect,
        () => Spikes::Shared,
    };
    Pairing { typical_ratios: weighted_ratios(&rounds), spikes }
}

/// How widely the faster batches spread, which interruptions leave alone, as a log.
fn lower_spread(forks: &[&Fork]) -> f64 {
    let of_fork = |fork: &&Fork| {
        let batches = per_call(&fork.samples);
        (batches.quantile(0.55) / batches.quantile(0.1)).ln()
    };
    median(forks.iter().map(of_fork))
}

/// A much longer batch is interrupted every time, so trimming would spare only the shorter one.
fn can_pair(a: &[Sample], b: &[Sample]) -> bool {
    let length_ns = |samples: &[Sample]| median(samples.iter().map(|sample| sample.ns()));
    a.len() >= 4
        && a.len() == b.len()
        && a.iter().chain(b).all(|sample| sample.ns() > 0.0)
        && (0.1..10.0).contains(&(length_ns(a) / length_ns(b)))
}
