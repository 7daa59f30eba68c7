//! A round with all its tries, and the untimed forks that follow it.
//!
//! To reach another harness's benchmark, a fork runs the earlier ones, each of which is a step. If a step ends the
//! fork, the round is tried again without it.

use super::fork_by_fork::run_together_or_apart;
use super::{RoundOutcome, RoundSpec, answers, skipping};
use crate::error::JobError;
use crate::host::Host;
use tickbench_abi::protocol::failed_step;
use tickbench_model::record::Dropped;

/// The steps are named by the code under test, which could go on naming new ones.
const MOST_LEFT_OUT_STEPS: usize = 100;

/// Runs a round. A case that fails ends the round and is named in it. An error is the host's own.
pub async fn run_round<H: Host>(host: &mut H, spec: &RoundSpec) -> Result<RoundOutcome, JobError> {
    let mut spec = spec.clone();
    for (index, case) in &mut spec.cases {
        case.key.skips_others = spec.known.of(*index).stands_alone;
    }
    let mut outcome = match skipping::run_with_twins(host, &spec).await {
        Some(outcome) => outcome,
        None => run_past_failed_steps(host, &mut spec).await?,
    };
    answers::repeat_differing(host, &spec, &mut outcome.round).await;
    Ok(outcome)
}

/// Adds the step that a failure names, and says whether another try can get further.
pub(crate) fn add_failed_step(left_out_steps: &mut Vec<u32>, failure: &str) -> bool {
    let is_new = |step: &u32| !left_out_steps.contains(step) && left_out_steps.len() < MOST_LEFT_OUT_STEPS;
    let step = failed_step(failure).filter(is_new);
    left_out_steps.extend(step);
    step.is_some()
}

/// Runs a round, and notes in its cases the steps that their forks had to leave out.
async fn run_past_failed_steps(host: &mut impl Host, spec: &mut RoundSpec) -> Result<RoundOutcome, JobError> {
    loop {
        let outcome = run_together_or_apart(host, spec).await?;
        let Some(Dropped::Failed { case, message }) = &outcome.round.dropped else { return Ok(outcome) };
        let failed = spec.cases.iter_mut().find(|(index, _)| index == case);
        if !failed.is_some_and(|(_, case)| add_failed_step(&mut case.key.left_out_steps, message)) {
            return Ok(outcome);
        }
    }
}
