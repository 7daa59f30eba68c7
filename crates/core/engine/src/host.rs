//! The only way in which a round touches the world, so tests can run the real round on a simulated machine.

use crate::error::{ForkError, SpawnError};
use tickbench_abi::protocol::{CaseKey, ClockProfile, Query, Reply, Request};
use tickbench_model::plan::DEFAULT_TIMEOUT_NS;

/// Starts forks and tells the time.
#[allow(async_fn_in_trait, reason = "hosts are single-threaded, so no future needs to be Send")]
pub trait Host {
    /// A running fork. Dropping it ends it.
    type Fork: ForkHandle;

    /// Called before a round's forks are started. `ordinal` is how many rounds of its set have counted, and
    /// `seed` is for the random numbers of every setup in the round.
    fn begin_round(&mut self, _ordinal: u32, _seed: u32) {}

    /// Begins to start a fresh fork that holds the given source, so that several can start at once.
    async fn spawn(&mut self, source: usize, threads: u32, salt: u32) -> Result<Self::Fork, SpawnError>;

    /// The same for the source's copy that counts something as it runs. Nothing, if it has no such copy.
    async fn spawn_counting(
        &mut self,
        _source: usize,
        _: Counted,
        _threads: u32,
    ) -> Option<Result<Self::Fork, SpawnError>> {
        None
    }

    /// From here on only one fork runs at a time. If they may and the host can, it keeps them on one core: each core of
    /// a shared machine changes speed on its own, so only there do rivals meet the same machine.
    async fn turns_begin(&mut self, _forks: &mut [Self::Fork], _may_share_core: bool) {}

    async fn turns_end(&mut self, _forks: &mut [Self::Fork]) {}

    /// Whether two forks can reach the same port or file, as processes can and a browser's workers cannot.
    fn forks_can_conflict(&self) -> bool {
        false
    }

    /// Whether a fork's threads are stopped while it waits for its turn.
    fn suspends_forks(&self) -> bool {
        false
    }

    /// Whether a person may have opened DevTools, which keeps even the wasm that JavaScript calls unoptimised.
    fn may_have_debugger(&self) -> bool {
        false
    }

    /// How many forks have room to work side by side.
    fn forks_at_once(&self) -> usize;

    /// Whether any fork may have written to a file while it was set up.
    fn have_setups_written(&self) -> bool {
        false
    }

    /// The host's own clock. It times rounds, never cases.
    fn now_ns(&self) -> f64;
}

/// Counting slows code, so it is done in a copy that is never timed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counted {
    WasmInstructions,
    Allocations,
}

/// The host's end of a fork.
#[allow(async_fn_in_trait, reason = "as for Host")]
pub trait ForkHandle {
    /// Waits until the fork can take its first request.
    async fn started(&mut self) -> Result<(), SpawnError> {
        Ok(())
    }

    /// Sends a request without waiting. A failure shows in the next `receive`.
    fn send(&mut self, request: &Request);

    /// The same for one of several forks that are to work side by side. Each has another `lane`, counting from 0.
    fn send_in_lane(&mut self, request: &Request, _lane: usize) {
        self.send(request);
    }

    /// Waits for the next reply.
    async fn receive(&mut self, timeout_ns: f64) -> Result<Reply, ForkError>;

    /// Sends a request and returns its checked reply.
    async fn ask(&mut self, request: &Request, timeout_ns: f64) -> Result<Reply, ForkError> {
        self.send(request);
        Ok(self.receive(timeout_ns).await?.checked()?)
    }
}

/// Starts a fork that is never timed, and waits until it can take a request.
pub(crate) async fn start_fork<H: Host>(
    host: &mut H,
    source: usize,
    threads: u32,
) -> Result<H::Fork, SpawnError> {
    let mut fork = host.spawn(source, threads, 0).await?;
    fork.started().await?;
    Ok(fork)
}

/// The request that sets a case up as its fork's only one.
pub(crate) fn open_alone(key: &CaseKey, threads: u32) -> Request {
    Request::Ask(Query::Open { cases: vec![key.as_declared()], slot: 0, threads, thread: 0 })
}

pub(crate) async fn calibrate(
    fork: &mut impl ForkHandle,
    time_of_day: bool,
) -> Result<ClockProfile, ForkError> {
    match fork.ask(&Request::Calibrate { time_of_day }, DEFAULT_TIMEOUT_NS).await? {
        Reply::Clock(clock) => Ok(clock),
        _ => Err(ForkError::UnexpectedReply),
    }
}
