//! What a command's exit status says.

use tickbench_model::history::{EventKind, History};
use tickbench_model::record::Record;
use tickbench_model::tuning::Tuning;
use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_report::summary::Summary;

/// How a command that ran to its end came out. Bad usage or input is an error instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success,
    /// A case failed or a gate tripped.
    Failure,
    /// A gate could not tell whether a case is within its limit, or a search could not judge one.
    Undecided,
}

impl Status {
    pub fn of_run(record: &Record, summary: &Summary) -> Status {
        let of_gate = Status::of_gate(summary);
        match (&record.history, &record.tuning) {
            (Some(history), _) => Status::of_commits(history),
            (_, Some(tuning)) => Status::of_tuning(tuning),
            _ if summary.results.iter().any(|line| line.error.is_some()) => Status::Failure,
            _ => of_gate,
        }
    }

    /// Only the tuned target counts. A suite that is meant for wasm alone may well fail natively.
    fn of_tuning(tuning: &Tuning) -> Status {
        if !tuning.failures.is_empty() {
            Status::Failure
        } else if tuning.has_measured_nothing() {
            Status::Undecided
        } else {
            Status::Success
        }
    }

    fn of_commits(history: &History) -> Status {
        let is_newest_broken = history.commits.last().is_some_and(|newest| newest.unbuilt.is_some());
        let has = |is_kind: fn(&EventKind) -> bool| history.events.iter().any(|event| is_kind(&event.kind));
        let has_judged_nothing = history.cases.is_empty() && history.commits.len() > 1;
        if is_newest_broken || has(|kind| matches!(kind, EventKind::Failed { .. })) {
            Status::Failure
        } else if has(|kind| matches!(kind, EventKind::Removed | EventKind::NotJudged { .. }))
            || has_judged_nothing
        {
            Status::Undecided
        } else {
            Status::Success
        }
    }

    /// Prints what the gate objects to, if there is a gate.
    pub fn of_gate(summary: &Summary) -> Status {
        let Some(gate) = summary.gate.as_ref().filter(|gate| !gate.objections.is_empty()) else {
            return Status::Success;
        };
        gate.objections.iter().for_each(|objection| say!("{}", printable(objection)));
        if gate.has_tripped { Status::Failure } else { Status::Undecided }
    }
}
