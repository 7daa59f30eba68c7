//! The wasm instructions of one call. No clock has a say in how they are counted, so every run agrees.

use crate::host::{ForkHandle, Host, OUT_OF_TURN};
use tickbench_abi::protocol::{BatchRequest, Language, Query, Reply, Request, WASM_INSTRUCTIONS};
use tickbench_model::record::Case;

/// Calls are averaged over about this many instructions, so that a cost that recurs is in it.
const WANTED_INSTRUCTIONS: f64 = 1e7;
const MOST_CALLS: f64 = 1024.0;
/// Counting slows a module several times over.
const TIMEOUT_FACTOR: f64 = 10.0;

/// Nothing for a case that is not wasm.
pub async fn wasm_instructions(
    host: &mut impl Host,
    case: &Case,
    timeout_ns: f64,
) -> Result<Option<f64>, String> {
    if case.key.language == Language::Js {
        return Ok(None);
    }
    let Some(fork) = host.spawn_counting(case.source).await else { return Ok(None) };
    let (mut fork, timeout_ns) = (fork?, TIMEOUT_FACTOR * timeout_ns);
    fork.started().await?;
    fork.ask(
        &Request::Ask(Query::Open { cases: vec![case.key.as_declared()], slot: 0, threads: 1, thread: 0 }),
        timeout_ns,
    )
    .await?;
    let mut count = async |ops: u32| {
        let batch = BatchRequest { ops, counts_events: true, ..BatchRequest::default() };
        match fork.ask(&Request::Batch(batch), timeout_ns).await? {
            Reply::Timed(timed) => {
                timed.events.get(WASM_INSTRUCTIONS).map(|&count| count as f64).ok_or(OUT_OF_TURN.to_owned())
            }
            _ => Err(OUT_OF_TURN.into()),
        }
    };
    // The first call may set things up. The same number of calls must suit two builds that differ a little.
    count(1).await?;
    let calls =
        4_u32.pow((WANTED_INSTRUCTIONS / count(1).await?.max(1.0)).clamp(1.0, MOST_CALLS).log(4.0) as u32);
    // What it costs to start a batch is in both, and cancels.
    let (short, long) = (count(calls).await?, count(2 * calls).await?);
    Ok(Some((long - short).max(0.0) / f64::from(calls)))
}
