//! What `--fail-if-slower` makes of a result. A gate that cannot look does not open.

use crate::numbers;
use crate::summary::{ComparisonLine, Summary};
use tickbench_abi::protocol::WASM_INSTRUCTIONS;
use tickbench_analysis::gate::is_surely_slower;

/// The comparisons that are surely more than `fraction` slower.
pub fn slower_than(summary: &Summary, fraction: f64) -> Vec<&ComparisonLine> {
    let count = summary.comparisons.len();
    let is_slower = |line: &&ComparisonLine| match instructions_ratio(summary, line) {
        Some(ratio) => ratio > 1.0 + fraction,
        None => is_surely_slower(&line.evidence, fraction, count),
    };
    summary.comparisons.iter().filter(is_slower).collect()
}

/// Where both sides' wasm instructions were counted, those are judged, since no machine can disturb them.
fn instructions_ratio(summary: &Summary, line: &ComparisonLine) -> Option<f64> {
    let count = |name: &String| {
        let mut counted = summary.results.iter().filter(|result| !result.events.is_empty());
        let result = counted.find(|result| {
            (&result.name, &result.params, &result.target, result.mode)
                == (name, &line.params, &line.target, line.mode)
        })?;
        result.events.get(WASM_INSTRUCTIONS)?.estimate.filter(|&count| count > 0.0)
    };
    Some(count(&line.candidate)? / count(&line.baseline)?)
}

/// Every reason to fail, as a sentence. The gate is passed if there is none.
pub fn objections(summary: &Summary, fraction: f64) -> Vec<String> {
    if summary.comparisons.is_empty() {
        return vec!["--fail-if-slower had nothing to compare.".into()];
    }
    let name = |line: &ComparisonLine| {
        format!("{} on {}", numbers::with_params(&line.candidate, &line.params), line.target)
    };
    let slower =
        slower_than(summary, fraction).into_iter().map(|line| match instructions_ratio(summary, line) {
            Some(ratio) => format!(
                "{} runs {} more wasm instructions than {}.",
                name(line),
                numbers::percent(ratio - 1.0),
                line.baseline
            ),
            None => format!(
                "{} is more than {} slower than {}.",
                name(line),
                numbers::percent(fraction),
                line.baseline
            ),
        });
    let unjudged = summary
        .comparisons
        .iter()
        .filter(|line| line.ratio.low.is_none() && instructions_ratio(summary, line).is_none())
        .map(|line| {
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
