//! What a command's exit status says.

use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_report::summary::Summary;

/// How a command that ran to its end came out. Bad usage or input is an error instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    /// A case failed or a gate tripped.
    Failure,
    /// A gate could not tell whether a case is within its limit.
    Undecided,
}

impl Outcome {
    /// Prints what the gate objects to, if there is a gate.
    pub fn of_gate(summary: &Summary) -> Outcome {
        let Some(gate) = summary.gate.as_ref().filter(|gate| !gate.objections.is_empty()) else {
            return Outcome::Success;
        };
        gate.objections.iter().for_each(|objection| say!("{}", printable(objection)));
        if gate.has_tripped { Outcome::Failure } else { Outcome::Undecided }
    }
}
