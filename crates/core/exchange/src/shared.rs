//! The runs that a link carries, as a report.

use tickbench_analysis::{Comparison, Evidence};
use tickbench_report::compose;
use tickbench_report::figures::{Growth, Line, Run, tell_apart};
use tickbench_report::summary::{ComparisonLine, Report, ResultLine, Summary, SweepLine};

pub const FROM_A_LINK: &str = "The senders' figures came in a link, and were not measured here.";
pub const LEFT_OUT: &str =
    "A link carries every figure and warning, but not the raw batches behind a timeline.";

pub const SOURCE_ONLY: &str = "This link holds Rust source without a build. To run it, give the link to `tickbench run`, \
    or open its part from # on under `tickbench serve`.";

/// The senders' runs and, if there are any, the reader's own beside them.
pub fn report(title: &str, senders: &[Run], own: &[Run]) -> Report {
    let own = own.iter().map(|run| Run { target: format!("{} (yours)", run.target), ..run.clone() });
    let mut runs: Vec<Run> = senders.iter().cloned().chain(own).collect();
    tell_apart(runs.iter_mut().map(|run| &mut run.target));
    let note = if senders.is_empty() { "This link holds code and no results." } else { FROM_A_LINK };
    let mut summary = Summary { title: title.into(), notes: vec![note.into()], ..Summary::default() };
    runs.iter().for_each(|run| add_run(&mut summary, run));
    compose::standings::add_to_summary(&runs, &mut summary);
    let mut document = compose::document(title, &runs);
    summary.builds = document.builds.clone();
    document.context.push(note.into());
    Report { document, summary }
}

pub(crate) fn add_run(summary: &mut Summary, run: &Run) {
    summary.environments.insert(run.target.clone(), run.environment.clone());
    summary.tuning = summary.tuning.take().or(run.tuning.as_ref().map(Into::into));
    summary.findings.extend(run.finding.clone().map(|finding| (run.target.clone(), finding)));
    run.rows.iter().for_each(|line| add_line(summary, run, line));
    summary.empty_loops.extend(run.empty_loops.iter().map(|line| result_line(run, line)));
    summary.sweeps.extend(run.sweeps.iter().filter_map(|growth| sweep_line(run, growth)));
    summary.notes.extend(run.notes.iter().cloned());
}

fn sweep_line(run: &Run, growth: &Growth) -> Option<SweepLine> {
    let (line, exponent) = (run.rows.get(growth.row)?, growth.exponent.get()?);
    let (exponent_low, exponent_high) = exponent.bounds.unzip();
    Some(SweepLine {
        name: line.name.clone(),
        param: growth.param.clone(),
        params: line.params.clone().into_iter().filter(|(name, _)| *name != growth.param).collect(),
        target: run.target.clone(),
        exponent: exponent.estimate,
        exponent_low,
        exponent_high,
    })
}

fn result_line(run: &Run, line: &Line) -> ResultLine {
    let threads = line.threads.unwrap_or(1);
    line.exact.fill(ResultLine {
        ops_per_s: line.ns.get().and_then(|ns| ns.dividing(1e9 * f64::from(threads))).into(),
        level: Some(line.level()),
        forks: Some(line.forks_ns.len()).filter(|&forks| forks > 0),
        threads: Some(threads),
        name: line.name.clone(),
        params: line.params.clone(),
        target: run.target.clone(),
        mode: line.mode,
        part: line.part.clone(),
        ns_per_op: line.ns.get().into(),
        forks_ns: line.forks_ns.clone(),
        warnings: line.warnings.iter().filter_map(|code| code.parse().ok()).collect(),
        error: line.error.clone(),
        wasm_target: line.wasm_target.clone(),
        ..ResultLine::default()
    })
}

fn add_line(summary: &mut Summary, run: &Run, line: &Line) {
    let result = result_line(run, line);
    if let Some(against) = &line.against {
        let comparison = Comparison {
            ratio: against.ratio.get(),
            typical: against.typical.get(),
            verdict: against.verdict,
            basis: against.basis,
            level: against.level.unwrap_or(line.level()),
            threshold: against.threshold,
            evidence: Evidence { rounds: against.forks, ..Evidence::default() },
            ..Comparison::default()
        };
        let line = ComparisonLine::new(against.baseline.clone(), &result, &comparison);
        summary.comparisons.push(ComparisonLine { p_value: against.p_value, ..line });
    }
    summary.results.push(result);
}
