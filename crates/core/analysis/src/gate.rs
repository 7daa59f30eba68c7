//! The test behind `--fail-if-slower`.

use crate::comparison::{Evidence, Verdict};
use serde::{Deserialize, Serialize};

/// The chance that a gate trips on a suite in which nothing changed. It is far below one in 20, since a gate looks
/// up to eight times, and timings have heavier tails than Student's t expects.
const TRIP_RISK: f64 = 0.01;
/// The chance that it passes a case that is slower by just over the limit.
const PASS_RISK: f64 = 0.05;
/// To pass, every comparison must, so their number adds no risk. Only the interval's upper end counts.
const PASS_LEVEL: f64 = 1.0 - 2.0 * PASS_RISK;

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
    if evidence.verdict(trip_level(comparisons), allowed_slowdown).0 == Verdict::Slower {
        Judgement::Slower
    } else if evidence.possible_mean(PASS_LEVEL).is_some_and(|(_, high)| high <= 1.0 + allowed_slowdown) {
        Judgement::NotSlower
    } else {
        Judgement::CouldNotTell
    }
}

/// What it could not rule out: the low end of the interval that could trip it, and the high end of the one that could
/// pass it.
pub fn open_range(evidence: &Evidence, comparisons: usize) -> Option<(f64, f64)> {
    let (low, _) = evidence.mean_interval(trip_level(comparisons))?.bounds?;
    Some((low, evidence.possible_mean(PASS_LEVEL)?.1))
}

/// Any comparison could trip it, so they all share that risk (Bonferroni).
fn trip_level(comparisons: usize) -> f64 {
    1.0 - TRIP_RISK / comparisons.max(1) as f64
}
