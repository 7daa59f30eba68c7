//! A round with all its tries, and the untimed forks that follow it.

use super::{RoundOutcome, RoundSpec, answers, detours};
use crate::error::JobError;
use crate::host::Host;

/// Runs a round. A case that fails ends the round and is named in it. An error is the host's own.
pub async fn run_round<H: Host>(host: &mut H, spec: &RoundSpec) -> Result<RoundOutcome, JobError> {
    let mut spec = spec.clone();
    let mut outcome = detours::run_past_failed_steps(host, &mut spec).await?;
    answers::repeat_differing(host, &spec, &mut outcome.round).await;
    Ok(outcome)
}
