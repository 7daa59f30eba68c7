//! The browser's host. Every fork, trusted or not, is a worker or a frame inside one sandboxed frame.

mod code;
mod fork;
mod frame;

use super::browser::{document, environment, next_event, now_ms};
use super::local;
use crate::error::PageError;
use fork::WorkerFork;
use frame::Frame;
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use js_sys::Object;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use tickbench_abi::protocol::Request;
use tickbench_engine::error::{JobError, SpawnError};
use tickbench_engine::host::{Counted, ForkHandle, Host};
use tickbench_engine::job::{Finished, Job, perform};
use tickbench_exchange::relay::AgentReport;
use tickbench_model::plan::DEFAULT_TIMEOUT_NS;
use tickbench_model::record::Dropped;
use tickbench_model::source::Source;

const SHARED_PROCESS: &str = "its forks shared one process with the other cases', and so a heap and a JIT.";

#[derive(Default)]
pub struct Sandbox {
    /// Each source, and what its workers are handed once that has been worked out.
    sources: Vec<(Source, Option<Object>)>,
    /// By source and what is counted: the source's copy that counts it, if there is one.
    counting: BTreeMap<(usize, Counted), Result<Option<Object>, SpawnError>>,
    round_seed: u32,
    frame: Option<Frame>,
    /// Whether forks that are frames share one process. It is found out once.
    frames_share_process: Option<bool>,
    /// A page cannot choose cores, but the command that started its browser can.
    pub can_pin: bool,
    /// The command's sampler wants to know when the turns begin and end.
    pub is_sampled: bool,
}

fn host_error(error: PageError) -> SpawnError {
    SpawnError::Host(error.to_string())
}

/// A file that cannot be fetched is no fault of a case, so it gives no result that could replace a good one.
fn source_error(error: PageError) -> SpawnError {
    match error {
        PageError::Unreachable { .. } | PageError::Status { .. } => host_error(error),
        _ => SpawnError::Source(error.to_string()),
    }
}

impl Sandbox {
    pub fn new(sources: Vec<Source>) -> Sandbox {
        let mut sandbox = Sandbox::default();
        sandbox.add_sources(sources);
        sandbox
    }

    pub fn add_sources(&mut self, sources: impl IntoIterator<Item = Source>) {
        self.sources.extend(sources.into_iter().map(|source| (source, None)));
    }

    /// Takes what the command has already made of each source, as JSON.
    pub fn take_prepared(&mut self, all_json: Vec<Option<String>>) {
        for ((source, prepared), json) in self.sources.iter_mut().zip(all_json) {
            *prepared = json.and_then(|json| code::from_json(source, &json));
        }
    }

    pub fn source(&self, index: usize) -> &Source {
        &self.sources[index].0
    }

    /// Does a job while the tab is in view and no ended worker is still running.
    pub async fn perform(&mut self, job: &Job) -> Result<Finished, JobError> {
        while document().hidden() && matches!(job, Job::Round(_)) {
            next_event(&document(), "visibilitychange").await;
        }
        let wait_ms = fork::QUIET_AFTER_MS.get() - now_ms();
        if wait_ms > 0.0 {
            TimeoutFuture::new(wait_ms as u32).await;
        }
        let was_hidden = Rc::new(Cell::new(false));
        let flag = Rc::clone(&was_hidden);
        let _listener = EventListener::new(&document(), "visibilitychange", move |_| flag.set(true));

        let mut finished = perform(self, job).await;
        if let Ok(Finished::Round(outcome)) = &mut finished {
            if matches!(outcome.round.dropped, Some(Dropped::Failed { .. })) {
                // A case that ran out of memory takes the frame's process with it.
                self.frame = None;
            }
            if was_hidden.get() {
                // A frozen worker also times out, so not even a failure counts.
                (outcome.round.dropped, outcome.clock, outcome.is_unoptimised) =
                    (Some(Dropped::TabHidden), None, false);
            }
        }
        if let (Job::Round(spec), Ok(Finished::Round(outcome))) = (job, &mut finished)
            && outcome.round.dropped.is_none()
            && self.shares_process(spec.cases[0].1.source).await
        {
            outcome.round.forks.iter_mut().for_each(|fork| fork.facts.note = Some(SHARED_PROCESS.into()));
        }
        finished
    }

    async fn start_fork(&mut self, code: &Object, threads: u32, salt: u32) -> Result<WorkerFork, SpawnError> {
        let frame = match &mut self.frame {
            Some(frame) => frame,
            absent => absent.insert(Frame::open(code::has_dom(code)).await.map_err(host_error)?),
        };
        WorkerFork::start(&frame.control, code, threads, salt, self.round_seed)
            .map_err(|thrown| host_error(thrown.into()))
    }

    async fn shares_process(&mut self, source: usize) -> bool {
        let has_dom = self.sources[source].1.as_ref().is_some_and(code::has_dom);
        if has_dom && self.frames_share_process.is_none() {
            self.frames_share_process = self.frames_share_thread(source).await.ok();
        }
        has_dom && self.frames_share_process != Some(false)
    }

    /// Two frames that are told to spin at once do so in turn only if they have one thread.
    async fn frames_share_thread(&mut self, source: usize) -> Result<bool, JobError> {
        const SPIN_NS: f64 = 100e6;
        let mut forks = [self.spawn(source, 1, 0).await?, self.spawn(source, 1, 0).await?];
        for fork in &mut forks {
            fork.started().await?;
        }
        let started_ns = self.now_ns();
        forks.iter_mut().for_each(|fork| fork.send(&Request::Spin { ns: SPIN_NS as u64 }));
        for fork in &mut forks {
            fork.receive(DEFAULT_TIMEOUT_NS).await?;
        }
        Ok(self.now_ns() - started_ns > 1.9 * SPIN_NS)
    }
}

impl Host for Sandbox {
    type Fork = WorkerFork;

    fn begin_round(&mut self, _: u32, seed: u32) {
        self.round_seed = seed;
    }

    async fn spawn(&mut self, source: usize, threads: u32, salt: u32) -> Result<WorkerFork, SpawnError> {
        let (source, prepared) =
            self.sources.get_mut(source).ok_or(SpawnError::Host("there is no such source".into()))?;
        let code = match prepared {
            Some(code) => code.clone(),
            None => prepared.insert(code::prepare(source, false).await.map_err(source_error)?).clone(),
        };
        self.start_fork(&code, threads, salt).await
    }

    async fn spawn_counting(
        &mut self,
        source: usize,
        counted: Counted,
        threads: u32,
    ) -> Option<Result<WorkerFork, SpawnError>> {
        if !self.counting.contains_key(&(source, counted)) {
            let copy = code::counting_copy(&self.sources.get(source)?.0, counted).await;
            self.counting.insert((source, counted), copy.map_err(source_error));
        }
        Some(match self.counting[&(source, counted)].clone().transpose()? {
            Ok(code) => self.start_fork(&code, threads, 0).await,
            Err(error) => Err(error),
        })
    }

    async fn turns_begin(&mut self, forks: &mut [WorkerFork], may_share_core: bool) {
        // A case's own workers would be taken for forks, and lose their cores.
        let has_own_workers = forks.iter().any(|fork| fork.has_started_workers.get());
        if self.can_pin && may_share_core && !has_own_workers {
            let _ = local::report(&AgentReport::Warm).await;
        }
        if self.is_sampled {
            let _ = local::report(&AgentReport::Turns { is_beginning: true }).await;
        }
    }

    async fn turns_end(&mut self, _: &mut [WorkerFork]) {
        if self.is_sampled {
            let _ = local::report(&AgentReport::Turns { is_beginning: false }).await;
        }
    }

    /// The command pins only a browser that it has started itself.
    fn may_have_debugger(&self) -> bool {
        !self.can_pin
    }

    /// Frames may share a thread.
    fn forks_at_once(&self) -> usize {
        let has_dom = self.sources.iter().flat_map(|(_, prepared)| prepared).any(code::has_dom);
        if has_dom { 1 } else { environment().cores.max(1) as usize }
    }

    fn now_ns(&self) -> f64 {
        now_ms() * 1e6
    }
}
