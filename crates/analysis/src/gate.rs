//! The test behind `--fail-if-slower`.

use crate::comparison::{Evidence, Verdict};

/// The chance that a gate trips on a suite in which nothing changed is at most this. It is below
/// one in 20 to leave room for timings, whose tails are heavier than Student's t expects.
const GATE_RISK: f64 = 0.02;

/// Whether one of so many comparisons is surely more than `fraction` slower. The risk is divided among
/// both ratios of all of them (Bonferroni), so a large suite trips no more often than a small one.
pub fn is_surely_slower(evidence: &Evidence, fraction: f64, comparisons: usize) -> bool {
    let two_sided_level = 1.0 - GATE_RISK / comparisons.max(1) as f64;
    evidence.verdict(two_sided_level, fraction).0 == Verdict::Slower
}
