//! What a pilot's timings say about warming up.

use crate::stats::Sorted;
use serde::{Deserialize, Serialize};
use tickbench_model::record::Batch;

/// V8 counts calls towards its top tier, and can take 26,000 for a body without a loop of its own.
pub const TOP_TIER_CALLS: f64 = 30_000.0;
/// A shared core alone can make code twice as fast. Beyond this factor, a JIT tier is the likely cause.
pub const TIER_FACTOR: f64 = 2.5;
/// Forks of one case differ by less than this, unless one has reached a tier that another has not.
pub const WARM_FACTOR: f64 = 1.25;
/// A batch this close to the final speed ends the warm-up. A shared machine drifts by nearly as much.
const SETTLED_FACTOR: f64 = 1.1;
/// Batches lengthen as a pilot goes on, so these are about its last third.
const CLOSING_BATCHES: usize = 8;
/// Ordinary warm-up is over by then. A tier that comes later is worth reporting.
const LATE_NS: f64 = 100e6;

/// Where a fork first ran at its final speed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Settling {
    /// The calls before that.
    pub calls: f64,
    /// The time that they took.
    pub spent_ns: f64,
    /// The time of a call shortly before.
    pub early_call_ns: f64,
    /// The time of a call at the end.
    pub final_call_ns: f64,
}

/// A large speed-up that came long after the case seemed warm. Times are per call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LateTier {
    /// The speed before it.
    pub early_ns: f64,
    /// The speed after it, which is the one measured.
    pub late_ns: f64,
    /// How many calls it took to come.
    pub after_calls: f64,
    /// How long those took.
    pub after_ns: f64,
}

impl Settling {
    /// Reads the batches of a pilot, timed by a clock of the given step.
    pub fn of(batches: &[Batch], step_ns: f64) -> Settling {
        let final_call_ns = closing_call_ns(batches, step_ns);
        let is_within =
            |factor: f64, batch: &Batch| slowest_call_ns(*batch, step_ns) <= factor * final_call_ns;
        let mut at_final_speed = (0..batches.len()).filter(|&at| is_within(SETTLED_FACTOR, &batches[at]));
        // One fast batch may only have escaped a collection, so prefer one that one of the next two confirms.
        let is_confirmed =
            |&at: &usize| batches[at + 1..].iter().take(2).any(|next| is_within(WARM_FACTOR, next));
        let settled = at_final_speed.clone().find(is_confirmed).or(at_final_speed.next_back());
        let before = &batches[..settled.unwrap_or(0)];
        Settling {
            calls: before.iter().map(|batch| batch.calls()).sum(),
            spent_ns: before.iter().map(|batch| batch.ns()).sum(),
            early_call_ns: closing_call_ns(before, step_ns),
            final_call_ns,
        }
    }

    /// The speed-up, if it was both large and late.
    pub fn late_tier(self) -> Option<LateTier> {
        let is_large_and_late =
            self.spent_ns > LATE_NS && self.early_call_ns > TIER_FACTOR * self.final_call_ns;
        is_large_and_late.then_some(LateTier {
            early_ns: self.early_call_ns,
            late_ns: self.final_call_ns,
            after_calls: self.calls,
            after_ns: self.spent_ns,
        })
    }
}

/// The most that a call in this batch can have taken. A reading can be nearly a clock step short, which would make a
/// small batch look fast.
fn slowest_call_ns(batch: Batch, step_ns: f64) -> f64 {
    (batch.ns() + step_ns) / batch.calls()
}

/// The best speed that some batches prove. Interruptions only add time, so one fast batch is proof.
pub fn best_call_ns<'a>(batches: impl IntoIterator<Item = &'a Batch>, step_ns: f64) -> f64 {
    batches.into_iter().map(|&batch| slowest_call_ns(batch, step_ns)).fold(f64::MAX, f64::min)
}

/// The lower quartile of the last batches, or the best of them if that one is in another tier.
fn closing_call_ns(batches: &[Batch], step_ns: f64) -> f64 {
    let closing = &batches[batches.len().saturating_sub(CLOSING_BATCHES)..];
    let calls_ns: Sorted = closing.iter().map(|&batch| slowest_call_ns(batch, step_ns)).collect();
    let (usual_ns, best_ns) = (calls_ns.quantile(0.25), best_call_ns(closing, step_ns));
    if usual_ns / WARM_FACTOR > best_ns { best_ns } else { usual_ns }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Batches of 100 calls: so many at each time for a call.
    fn settling(phases: &[(usize, u64)]) -> Settling {
        let batches = phases.iter().flat_map(|&(count, call_ns)| vec![Batch(0, 100, 100 * call_ns); count]);
        Settling::of(&batches.collect::<Vec<_>>(), 0.0)
    }

    #[test]
    fn warm_up_ends_at_the_first_batch_of_final_speed_whatever_interrupts_later_ones() {
        let found = settling(&[(3, 9_000), (20, 1_000), (1, 50_000), (5, 1_000)]);
        assert_eq!((found.calls, found.final_call_ns, found.late_tier()), (300.0, 1_000.0, None));
    }

    #[test]
    fn one_lucky_batch_does_not_end_it() {
        assert_eq!(settling(&[(1, 9_000), (1, 1_000), (4, 5_000), (20, 1_000)]).calls, 600.0);
        assert_eq!(settling(&[(9, 9_000), (1, 1_000), (4, 2_000)]).calls, 900.0);
    }

    #[test]
    fn a_tier_that_comes_in_the_last_batch_is_the_final_speed() {
        let found = settling(&[(30, 12_000), (1, 500)]);
        assert_eq!((found.calls, found.final_call_ns), (3_000.0, 500.0));
    }

    #[test]
    fn a_late_tier_has_both_speeds_and_its_moment_and_a_core_of_two_speeds_is_none() {
        let tier = LateTier { early_ns: 1e5, late_ns: 5e3, after_calls: 26_000.0, after_ns: 2.6e9 };
        assert_eq!(settling(&[(260, 100_000), (260, 5_000)]).late_tier(), Some(tier));
        assert_eq!(settling(&[(260, 100_000), (260, 50_000)]).late_tier(), None);
    }
}
