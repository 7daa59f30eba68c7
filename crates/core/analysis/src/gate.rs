//! The test behind `--fail-if-slower`.

use crate::comparison::{Evidence, Verdict};
use crate::risk::{GATE_PASS_LEVEL, gate_trip_level};
use serde::{Deserialize, Serialize};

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
    if evidence.verdict(gate_trip_level(comparisons), allowed_slowdown).0 == Verdict::Slower {
        Judgement::Slower
    } else if evidence.possible_mean(GATE_PASS_LEVEL).is_some_and(|(_, high)| high <= 1.0 + allowed_slowdown)
    {
        Judgement::NotSlower
    } else {
        Judgement::CouldNotTell
    }
}

/// What it could not rule out: the low end of the interval that could trip it, and the high end of the one that could
/// pass it.
pub fn open_range(evidence: &Evidence, comparisons: usize) -> Option<(f64, f64)> {
    let (low, _) = evidence.mean_interval(gate_trip_level(comparisons))?.bounds?;
    Some((low, evidence.possible_mean(GATE_PASS_LEVEL)?.1))
}
