//! What a command's exit status says.

use tickbench_report::gate;
use tickbench_report::render::printable;
use tickbench_report::summary::Summary;

/// How a command that ran to its end came out. Bad usage or input is an error instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Success,
    /// A case failed or a gate tripped.
    Failure,
}

impl Outcome {
    /// Prints what the gate objects to, if there is a gate. `allowed` is the slowdown as a fraction.
    pub fn of_gate(allowed: Option<f64>, summary: &Summary) -> Outcome {
        let Some(fraction) = allowed else { return Outcome::Success };
        let objections = gate::objections(summary, fraction);
        objections.iter().for_each(|objection| say!("{}", printable(objection)));
        if objections.is_empty() { Outcome::Success } else { Outcome::Failure }
    }
}
