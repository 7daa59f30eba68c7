//! The runs that a link carries, as a report.

use tickbench_report::compose;
use tickbench_report::figures::{Run, tell_apart};
use tickbench_report::summary::{Report, Summary};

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
    runs.iter().for_each(|run| summary.add_run(run));
    compose::standings::add_to_summary(&runs, &mut summary);
    let mut document = compose::document(title, &runs);
    summary.builds = document.builds.clone();
    document.context.push(note.into());
    Report { document, summary }
}
