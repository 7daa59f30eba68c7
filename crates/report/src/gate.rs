//! What `--fail-if-slower` makes of a result. A gate that cannot look does not open.

use crate::numbers;
use crate::summary::{ComparisonLine, Summary};
use tickbench_core::analysis::Verdict;

/// The chance that a gate trips on a suite in which nothing changed is at most this. It is below
/// one in 20 to leave room for timings, whose tails are heavier than Student's t expects.
const GATE_RISK: f64 = 0.02;

/// The comparisons that are surely more than `fraction` slower. The risk is divided among both ratios
/// of all comparisons (Bonferroni), so a large suite trips no more often than a small one.
pub fn slower_than(summary: &Summary, fraction: f64) -> Vec<&ComparisonLine> {
    let two_sided_level = 1.0 - GATE_RISK / summary.comparisons.len().max(1) as f64;
    let is_slower =
        |line: &&ComparisonLine| line.evidence.verdict(two_sided_level, fraction).0 == Verdict::Slower;
    summary.comparisons.iter().filter(is_slower).collect()
}

/// Every reason to fail, as a sentence. The gate is passed if there is none.
pub fn objections(summary: &Summary, fraction: f64) -> Vec<String> {
    if summary.comparisons.is_empty() {
        return vec!["--fail-if-slower had nothing to compare.".into()];
    }
    let name = |line: &ComparisonLine| {
        format!("{} on {}", numbers::with_params(&line.candidate, &line.params), line.target)
    };
    let slower = slower_than(summary, fraction).into_iter().map(|line| {
        format!("{} is more than {} slower than {}.", name(line), numbers::percent(fraction), line.baseline)
    });
    let unjudged = summary.comparisons.iter().filter(|line| line.ratio.low.is_none()).map(|line| {
        format!(
            "{} has no interval to judge it by: that takes two forks, and times that can be read.",
            name(line)
        )
    });
    let removed = summary.removed.iter().map(|name| {
        format!("{name} is gone, so it was not checked. If it was renamed or removed, measure the old side again or --exclude it.")
    });
    slower.chain(unjudged).chain(removed).collect()
}
