//! Wasm instructions and allocations. Each is counted in a copy of the code that is never timed.

use crate::error::{ForkError, SpawnError};
use crate::host::{Counted, ForkHandle, Host, open_alone};
use tickbench_abi::protocol::{BatchRequest, Language, Profile, Query, Reply, Request, WASM_INSTRUCTIONS};
use tickbench_model::record::Case;

/// Calls are averaged over about this many instructions, so that the count includes costs that only some calls have.
const WANTED_INSTRUCTIONS: f64 = 1e7;
const MOST_CALLS: f64 = 1024.0;
/// Counting slows a module several times over.
const TIMEOUT_FACTOR: f64 = 10.0;

/// A fork of the source's counting copy with the case set up, if there is such a copy.
async fn counting_fork<H: Host>(
    host: &mut H,
    case: &Case,
    counted: Counted,
    threads: u32,
    timeout_ns: f64,
) -> Result<Option<H::Fork>, ForkError> {
    let Some(fork) = host.spawn_counting(case.source, counted, threads).await else { return Ok(None) };
    let cannot_run = |error: SpawnError| ForkError::Failed(error.to_string());
    let mut fork = fork.map_err(cannot_run)?;
    fork.started().await.map_err(cannot_run)?;
    fork.ask(&open_alone(&case.key, threads), timeout_ns).await?;
    Ok(Some(fork))
}

/// Counts a compiled case's allocations over `ops` calls. `None` if it was built without a copy that counts them.
pub async fn allocations(
    host: &mut impl Host,
    case: &Case,
    threads: u32,
    ops: u32,
    timeout_ns: f64,
) -> Result<Option<Profile>, ForkError> {
    if !case.key.language.is_compiled() {
        return Ok(None);
    }
    let timeout_ns = TIMEOUT_FACTOR * timeout_ns;
    let Some(mut fork) = counting_fork(host, case, Counted::Allocations, threads, timeout_ns).await? else {
        return Ok(None);
    };
    let request = Request::Ask(Query::Profile { slot: 0, ops });
    // The first calls may fill buffers that later ones reuse.
    fork.ask(&request, timeout_ns).await?;
    let Reply::Profile(profile) = fork.ask(&request, timeout_ns).await? else {
        return Err(ForkError::UnexpectedReply);
    };
    fork.ask(&Request::Ask(Query::Close), timeout_ns).await?;
    Ok(Some(profile))
}

/// Counts the instructions of one call. No clock is involved, so every run agrees. `None` if the case is not wasm.
pub async fn wasm_instructions(
    host: &mut impl Host,
    case: &Case,
    timeout_ns: f64,
) -> Result<Option<f64>, ForkError> {
    if case.key.language == Language::Js {
        return Ok(None);
    }
    let timeout_ns = TIMEOUT_FACTOR * timeout_ns;
    let Some(mut fork) = counting_fork(host, case, Counted::WasmInstructions, 1, timeout_ns).await? else {
        return Ok(None);
    };
    let mut count = async |ops: u32| {
        let batch = BatchRequest { ops, counts_events: true, ..BatchRequest::default() };
        let Reply::Timed(timed) = fork.ask(&Request::Batch(batch), timeout_ns).await? else {
            return Err(ForkError::UnexpectedReply);
        };
        timed.events.get(WASM_INSTRUCTIONS).map(|&count| count as f64).ok_or(ForkError::UnexpectedReply)
    };
    // The first call may set things up. The same number of calls must suit two builds that differ a little.
    count(1).await?;
    let calls =
        4_u32.pow((WANTED_INSTRUCTIONS / count(1).await?.max(1.0)).clamp(1.0, MOST_CALLS).log(4.0) as u32);
    // What it costs to start a batch is in both, and cancels.
    let (short, long) = (count(calls).await?, count(2 * calls).await?);
    Ok(Some((long - short).max(0.0) / f64::from(calls)))
}
