//! The test behind `--fail-if-slower`.

use crate::comparison::{Evidence, FORKS_FOR_SAME, Verdict};
use serde::{Deserialize, Serialize};

/// The chance that a gate trips on a suite in which nothing changed is at most this. It is below
/// one in 20 to leave room for timings, whose tails are heavier than Student's t expects.
const TRIP_RISK: f64 = 0.02;
/// The chance that it passes a case that is slower by just over the limit is at most this.
const PASS_RISK: f64 = 0.05;
/// A case that is undecided after its first stage is looked at again after so many forks.
pub const LATER_LOOKS: [usize; 5] = [FORKS_FOR_SAME, 44, 88, 176, MOST_FORKS];
pub const MOST_FORKS: usize = 352;
const LOOKS: f64 = 1.0 + LATER_LOOKS.len() as f64;

/// What the gate makes of one comparison. They are in order, from good to bad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judgement {
    /// Surely not slower by more than the limit.
    NotSlower,
    CouldNotTell,
    /// Surely slower by more than the limit.
    Slower,
}

/// Judges one of so many comparisons against a limit, which is a fraction.
pub fn judge(evidence: &Evidence, allowed_slowdown: f64, comparisons: usize) -> Judgement {
    let evidence = evidence.with_all_freedom();
    // Any look at either ratio of any comparison could trip it, so they all share that risk (Bonferroni).
    let trip_level = 1.0 - TRIP_RISK / (LOOKS * comparisons.max(1) as f64);
    // To pass, every comparison must, so their number adds no risk. Only the interval's upper end counts.
    let pass_level = 1.0 - 2.0 * PASS_RISK / LOOKS;
    if evidence.verdict(trip_level, allowed_slowdown).0 == Verdict::Slower {
        Judgement::Slower
    } else if evidence.possible_mean(pass_level).is_some_and(|(_, high)| high <= 1.0 + allowed_slowdown) {
        Judgement::NotSlower
    } else {
        Judgement::CouldNotTell
    }
}
