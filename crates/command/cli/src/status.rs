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
        if summary.results.iter().any(|line| line.error.is_some()) {
            Status::Failure
        } else if record.tuning.as_ref().is_some_and(Tuning::has_measured_nothing) {
            Status::Undecided
        } else {
            record.history.as_ref().map_or(of_gate, Status::of_commits)
        }
    }

    fn of_commits(history: &History) -> Status {
        let is_newest_broken = history.commits.last().is_some_and(|newest| newest.unbuilt.is_some());
        let mut kinds = history.events.iter().map(|event| &event.kind);
        if is_newest_broken || history.events.iter().any(|event| history.is_new_or_lasting_failure(event)) {
            Status::Failure
        } else if kinds.any(|kind| matches!(kind, EventKind::Removed | EventKind::NotJudged { .. })) {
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
