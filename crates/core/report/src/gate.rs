//! What `--fail-if-slower` makes of a result. It passes only if every case is surely within the limit.

use crate::numbers;
use crate::summary::{ComparisonLine, Gate, Report, Summary};
use std::collections::BTreeMap;
use tickbench_abi::protocol::WASM_INSTRUCTIONS;
use tickbench_analysis::gate::{Judgement, judge, open_range};
use tickbench_analysis::stats::Interval;

/// A reason not to pass.
struct GateFailure {
    judgement: Judgement,
    text: String,
}

impl Report {
    /// Judges every comparison against a limit, which is a fraction, and says so in the document.
    pub fn apply_gate(&mut self, allowed_slowdown: f64) {
        let summary = &mut self.summary;
        let (count, instruction_ratios) = (summary.comparisons.len(), instruction_ratios(summary));
        let mut objections = Vec::new();
        for (line, instructions) in summary.comparisons.iter_mut().zip(instruction_ratios) {
            let objection = objection(line, instructions, allowed_slowdown, count);
            line.gate =
                Some(objection.as_ref().map_or(Judgement::NotSlower, |objection| objection.judgement));
            objections.extend(objection);
        }
        objections.sort_by_key(|objection| std::cmp::Reverse(objection.judgement));
        let unchecked = unchecked(summary);
        let is_slower = objections.iter().any(|objection| objection.judgement == Judgement::Slower);
        let gate = Gate {
            allowed_slowdown,
            has_tripped: is_slower || !unchecked.is_empty(),
            objections: objections.into_iter().map(|objection| objection.text).chain(unchecked).collect(),
        };
        self.document.context.push(tally(&summary.comparisons, allowed_slowdown));
        self.document.context.extend(gate.objections.iter().cloned());
        summary.gate = Some(gate);
    }
}

/// For each comparison, if both sides' wasm instructions were counted.
fn instruction_ratios(summary: &Summary) -> Vec<Option<f64>> {
    let counted = summary.results.iter().filter_map(|result| {
        let count = result.events.get(WASM_INSTRUCTIONS)?.estimate.filter(|&count| count > 0.0)?;
        Some(((&result.name, &result.params, &result.target, result.mode), count))
    });
    let counts: BTreeMap<_, f64> = counted.collect();
    let ratio = |line: &ComparisonLine| {
        let count = |name| counts.get(&(name, &line.params, &line.target, line.mode));
        Some(count(&line.candidate)? / count(&line.baseline)?)
    };
    summary.comparisons.iter().map(ratio).collect()
}

fn name(line: &ComparisonLine) -> String {
    format!("{} on {}", numbers::with_params(&line.candidate, &line.params), line.target)
}

/// More instructions can fail the gate, but only time can pass it, since a count sees no cache miss and no bulk copy.
fn objection(
    line: &ComparisonLine,
    instructions: Option<f64>,
    limit: f64,
    comparisons: usize,
) -> Option<GateFailure> {
    let (name, baseline, percent) = (name(line), &line.baseline, numbers::percent(limit));
    let (judgement, text) = match (judge(&line.evidence, limit, comparisons), instructions) {
        (Judgement::Slower, _) => {
            (Judgement::Slower, format!("{name} is more than {percent} slower than {baseline}."))
        }
        (_, Some(ratio)) if ratio > 1.0 + limit => (
            Judgement::Slower,
            format!("{name} runs {} more wasm instructions than {baseline}.", numbers::percent(ratio - 1.0)),
        ),
        (Judgement::CouldNotTell, _) => (
            Judgement::CouldNotTell,
            format!(
                "Could not tell whether {name} is more than {percent} slower than {baseline}, in {}.{}",
                numbers::counted(line.evidence.rounds, "fork"),
                what_is_open(line, limit, comparisons).unwrap_or_default()
            ),
        ),
        (Judgement::NotSlower, _) => return None,
    };
    Some(GateFailure { judgement, text })
}

/// The gate tests at levels of its own, so the interval in the case's row may lie on one side of the limit.
fn what_is_open(line: &ComparisonLine, limit: f64, comparisons: usize) -> Option<String> {
    let ratio = Interval { estimate: line.ratio.estimate?, bounds: open_range(&line.evidence, comparisons) };
    let bounds = numbers::judged_interval(ratio, limit).1?;
    Some(format!(" By the gate's own tests, it may take {bounds} times as long."))
}

/// What the gate had no way to look at.
fn unchecked(summary: &Summary) -> Vec<String> {
    let nothing =
        summary.comparisons.is_empty().then(|| "--fail-if-slower had nothing to compare.".to_owned());
    let unreadable = summary.comparisons.iter().filter(|line| line.ratio.low.is_none()).map(|line| {
        format!(
            "{} has no interval to judge it by: that takes two forks, and times that can be read.",
            name(line)
        )
    });
    let failed = summary.results.iter().filter(|line| line.error.is_some()).map(|line| {
        let name = numbers::with_params(&line.name, &line.params);
        format!(
            "{name} fails on {}, so it was not checked. To pass a change that mends it, --exclude it.",
            line.target
        )
    });
    let removed = summary.removed.iter().map(|name| {
        format!("{name} is only on the old side, so it was not checked. If that is meant, measure the old side again or --exclude it.")
    });
    nothing.into_iter().chain(unreadable).chain(failed).chain(removed).collect()
}

fn tally(comparisons: &[ComparisonLine], limit: f64) -> String {
    let count = |judgement| comparisons.iter().filter(|line| line.gate == Some(judgement)).count();
    format!(
        "The gate at {}: {} slower, {} not slower, {} could not tell.",
        numbers::percent(limit),
        count(Judgement::Slower),
        count(Judgement::NotSlower),
        count(Judgement::CouldNotTell)
    )
}
