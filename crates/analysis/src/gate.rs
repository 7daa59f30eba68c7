//! The test behind `--fail-if-slower`.

use crate::comparison::{Evidence, Verdict};
use serde::{Deserialize, Serialize};

/// The chance that a gate trips on a suite in which nothing changed. It is far below one in 20, since a gate looks
/// up to nine times, and timings have heavier tails than Student's t expects.
const TRIP_RISK: f64 = 0.01;
/// The chance that it passes a case that is slower by just over the limit.
const PASS_RISK: f64 = 0.05;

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
    // Any comparison could trip it, so they all share that risk (Bonferroni).
    let trip_level = 1.0 - TRIP_RISK / comparisons.max(1) as f64;
    // To pass, every comparison must, so their number adds no risk. Only the interval's upper end counts.
    let pass_level = 1.0 - 2.0 * PASS_RISK;
    if evidence.verdict(trip_level, allowed_slowdown).0 == Verdict::Slower {
        Judgement::Slower
    } else if evidence.possible_mean(pass_level).is_some_and(|(_, high)| high <= 1.0 + allowed_slowdown) {
        Judgement::NotSlower
    } else {
        Judgement::CouldNotTell
    }
}
