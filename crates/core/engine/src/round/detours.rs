//! A fork runs earlier benchmarks on the way to its own. If one of them ends the fork, the next goes round it.

use super::clashes::run_without_clashes;
use super::{RoundOutcome, RoundSpec};
use crate::error::JobError;
use crate::host::Host;
use tickbench_abi::protocol::failed_step;
use tickbench_model::record::Dropped;

/// The steps are named by the code under test, which could go on naming new ones.
const MOST_LEFT_OUT_STEPS: usize = 100;

/// Adds the step that a failure names, and says whether another try can get further.
pub(crate) fn add_failed_step(left_out_steps: &mut Vec<u32>, failure: &str) -> bool {
    let is_new = |step: &u32| !left_out_steps.contains(step) && left_out_steps.len() < MOST_LEFT_OUT_STEPS;
    let step = failed_step(failure).filter(is_new);
    left_out_steps.extend(step);
    step.is_some()
}

/// Runs a round, and notes in its cases the steps that their forks had to leave out.
pub(super) async fn run_past_failed_steps<H: Host>(
    host: &mut H,
    spec: &mut RoundSpec,
) -> Result<RoundOutcome, JobError> {
    loop {
        let outcome = run_without_clashes(host, spec).await?;
        let Some(Dropped::Failed { case, message }) = &outcome.round.dropped else { return Ok(outcome) };
        let failed = spec.cases.iter_mut().find(|(index, _)| index == case);
        if !failed.is_some_and(|(_, case)| add_failed_step(&mut case.key.left_out_steps, message)) {
            return Ok(outcome);
        }
    }
}
