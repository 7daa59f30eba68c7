//! What `--fail-if-slower` makes of a result. A gate that cannot look does not open.

use crate::numbers;
use crate::summary::{ComparisonLine, Summary};
use tickbench_analysis::gate::is_surely_slower;

/// The comparisons that are surely more than `fraction` slower.
pub fn slower_than(summary: &Summary, fraction: f64) -> Vec<&ComparisonLine> {
    let count = summary.comparisons.len();
    summary.comparisons.iter().filter(|line| is_surely_slower(&line.evidence, fraction, count)).collect()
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
