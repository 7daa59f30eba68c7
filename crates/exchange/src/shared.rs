//! The runs that a link carries, as a report.

use std::collections::BTreeMap;
use tickbench_analysis::{Comparison, Evidence};
use tickbench_report::compose;
use tickbench_report::figures::{Line, Run};
use tickbench_report::summary::{ComparisonLine, Report, ResultLine, Summary};

pub const FROM_A_LINK: &str = "The senders' figures came in a link, and were not measured here.";
pub const LEFT_OUT: &str =
    "A link carries every figure and warning, but not the raw batches behind a timeline.";

pub const SOURCE_ONLY: &str = "This link holds Rust source without a build. To run it, give the link to `tickbench run`, \
    or open its part from # on under `tickbench serve`.";

/// The senders' runs and, if there are any, the reader's own beside them.
pub fn report(title: &str, senders: &[Run], own: &[Run]) -> Report {
    let own = own.iter().map(|run| Run { target: format!("{} (yours)", run.target), ..run.clone() });
    let mut runs: Vec<Run> = senders.iter().cloned().chain(own).collect();
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for run in &mut runs {
        let count = counts.entry(run.target.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            run.target = format!("{} {count}", run.target);
        }
    }
    let note = if senders.is_empty() { "This link holds code and no results." } else { FROM_A_LINK };
    let mut summary = Summary { title: title.into(), notes: vec![note.into()], ..Summary::default() };
    runs.iter().for_each(|run| add_run(&mut summary, run));
    let mut document = compose::document(title, &runs);
    document.context.push(note.into());
    Report { document, summary }
}

pub(crate) fn add_run(summary: &mut Summary, run: &Run) {
    summary.environments.insert(run.target.clone(), run.environment.clone());
    summary.findings.extend(run.finding.clone().map(|finding| (run.target.clone(), finding)));
    run.rows.iter().for_each(|line| add_line(summary, run, line));
}

fn add_line(summary: &mut Summary, run: &Run, line: &Line) {
    let result = ResultLine {
        name: line.name.clone(),
        params: line.params.clone(),
        target: run.target.clone(),
        mode: line.mode,
        part: line.part.clone(),
        ns_per_op: line.ns.get().into(),
        forks_ns: line.forks_ns.clone(),
        warnings: line.warnings.iter().filter_map(|code| code.parse().ok()).collect(),
        error: line.error.clone(),
        ..ResultLine::default()
    };
    if let Some(against) = &line.against {
        let comparison = Comparison {
            ratio: against.ratio.get(),
            typical: against.typical.get(),
            verdict: against.verdict,
            basis: against.basis,
            evidence: Evidence { rounds: against.forks, ..Evidence::default() },
            ..Comparison::default()
        };
        summary.comparisons.push(ComparisonLine::new(against.baseline.clone(), &result, &comparison));
    }
    summary.results.push(result);
}
