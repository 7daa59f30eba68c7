//! A round with all its tries, and the untimed forks that follow it.

use super::{RoundOutcome, RoundSpec, answers, detours, shortcuts};
use crate::error::JobError;
use crate::host::Host;

/// Runs a round. A case that fails ends the round and is named in it. An error is the host's own.
pub async fn run_round<H: Host>(host: &mut H, spec: &RoundSpec) -> Result<RoundOutcome, JobError> {
    let mut spec = spec.clone();
    for (index, case) in &mut spec.cases {
        case.key.skips_others = spec.known.of(*index).stands_alone;
    }
    let mut outcome = match shortcuts::run_with_twins(host, &spec).await {
        Some(outcome) => outcome,
        None => detours::run_past_failed_steps(host, &mut spec).await?,
    };
    answers::repeat_differing(host, &spec, &mut outcome.round).await;
    Ok(outcome)
}
