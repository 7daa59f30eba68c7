//! The command's end of a fork that is a process.

use super::pool::Pool;
use super::rendezvous::{Connection, Rendezvous};
use crate::sampling::{Samples, v8};
use anyhow::Result;
use serde_json::json;
use std::io::{BufRead, ErrorKind, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tickbench_abi::protocol::{Query, Reply, Request};
use tickbench_engine::error::{ForkError, SpawnError};
use tickbench_engine::host::ForkHandle;
use tickbench_model::plan::DEFAULT_TIMEOUT_NS;
use tickbench_model::target::TargetKind;
use tickbench_os::interrupt;
use tickbench_os::process::Process;

/// How long a fork may take over its teardown once we have hung up.
const TEARDOWN_LIMIT: Duration = Duration::from_secs(10);
/// The same if it has not yet answered its last request, which it may never do.
const BUSY_TEARDOWN_LIMIT: Duration = Duration::from_secs(3);
/// How long a launcher may take to remove its files.
const LAUNCHER_LIMIT: Duration = Duration::from_secs(3);

/// A process whose fork has ended, and that offers to start more. vitest takes twice as long to start as its worker
/// does. It is told of each further fork by a line on its input, and ends when that is closed.
pub struct Launcher(Option<Process>);

impl Launcher {
    pub fn launch(mut self, invitation: &str, seed: u32) -> Option<Process> {
        let mut process = self.0.take()?;
        process.tell(&json!({ "pipes": invitation, "seed": seed }).to_string()).ok()?;
        Some(process)
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        if let Some(process) = &mut self.0 {
            process.close_input();
            process.wait_for_exit(LAUNCHER_LIMIT);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Waiting,
    Working,
    Closing,
    /// It has nothing left to tidy, or cannot.
    Over,
}

pub struct NativeFork {
    /// Until it has started.
    rendezvous: Option<Rendezvous>,
    /// Once it has started.
    connection: Option<Connection>,
    /// Until it is dropped.
    process: Option<Process>,
    /// Where a launcher goes afterwards, and its source.
    pub launchers: Option<(Arc<Pool<usize, Launcher>>, usize)>,
    kind: TargetKind,
    activity: Activity,
    /// It is suspended while it waits, and wakes on the core that we wait on.
    is_taking_turns: bool,
    #[cfg(target_os = "linux")]
    sampling: Option<crate::sampling::kernel::Sampling>,
}

impl NativeFork {
    pub fn new(rendezvous: Rendezvous, process: Process, kind: TargetKind) -> NativeFork {
        NativeFork {
            rendezvous: Some(rendezvous),
            connection: None,
            process: Some(process),
            launchers: None,
            is_taking_turns: false,
            kind,
            activity: Activity::Waiting,
            #[cfg(target_os = "linux")]
            sampling: None,
        }
    }

    pub fn begin_turns(&mut self) {
        self.is_taking_turns = true;
        self.process().suspend();
    }

    pub fn may_have_written(&mut self) -> bool {
        let own_id = self.process().id();
        let connection = self.connection();
        !connection.known_writes.are_all_writes_of(connection.worker_id.unwrap_or(own_id))
    }

    fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("it is not dropped")
    }

    fn connection(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("a fork is asked nothing before it has started")
    }

    fn send_to_core(&mut self, request: &Request, cores_after_ours: Option<usize>) {
        self.activity = Activity::Working;
        if *request == Request::Ask(Query::Close) {
            (self.activity, self.is_taking_turns) = (Activity::Closing, false);
        }
        let text = serde_json::to_vec(request).expect("a request is plain data");
        let process = self.process.as_ref().expect("it is not dropped");
        let connection = self.connection.as_mut().expect("it has started");
        let mut wake = || {
            process.resume();
            let _ = connection.requests.write_all(&text);
        };
        match cores_after_ours {
            #[cfg(target_os = "linux")]
            Some(cores) => {
                super::fork_cores::wake_on(cores, connection.worker_id.unwrap_or(process.id()), wake)
            }
            _ => wake(),
        }
        // It acts on a whole line, so not before it has all its cores back.
        let _ = connection.requests.write_all(b"\n");
    }

    fn read_line(&mut self, timeout_ns: f64) -> Result<Vec<u8>, ForkError> {
        #[cfg(target_os = "linux")]
        let _pin = self.is_taking_turns.then(super::fork_cores::CorePin::here);
        let (started, mut line, mut has_exited) = (Instant::now(), Vec::new(), false);
        loop {
            interrupt::check().map_err(|_| ForkError::Interrupted)?;
            match self.connection().replies.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => {
                    if self.kind.is_runtime() {
                        self.connection().known_writes.add(line.len());
                    }
                    // Threads that the case has started must not run on while its rival is timed.
                    if self.is_taking_turns {
                        self.process().suspend();
                    }
                    // A runtime still has its handlers for `exit` to run.
                    let is_over = self.activity == Activity::Closing && self.kind.is_native();
                    self.activity = if is_over { Activity::Over } else { Activity::Waiting };
                    return Ok(line);
                }
                // A process that it has started may hold its end open.
                Err(error)
                    if !has_exited && matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) =>
                {
                    has_exited = self.process().exit_status().is_some();
                }
                _ => {
                    self.activity = Activity::Over;
                    return Err(ForkError::Failed(self.process().describe_exit()));
                }
            }
            if started.elapsed().as_secs_f64() * 1e9 > timeout_ns {
                self.activity = Activity::Over;
                return Err(ForkError::TimedOut { timeout_ns });
            }
        }
    }

    /// A runtime samples itself.
    fn tell_sampler(&mut self, order: &str) -> Result<serde_json::Value> {
        let request = json!({ "sampler": order, "periodUs": v8::PERIOD_US });
        writeln!(self.connection().requests, "{request}")?;
        self.process().resume();
        Ok(serde_json::from_slice(&self.read_line(DEFAULT_TIMEOUT_NS)?)?)
    }

    pub fn start_sampling(&mut self) -> Result<()> {
        #[cfg(target_os = "linux")]
        if self.kind.is_native() {
            self.sampling = Some(crate::sampling::kernel::Sampling::start(self.process().id())?);
            return Ok(());
        }
        anyhow::ensure!(self.kind.is_runtime(), "native code is sampled only on Linux");
        self.tell_sampler("start").map(drop)
    }

    pub fn finish_sampling(&mut self) -> Result<Samples> {
        #[cfg(target_os = "linux")]
        if let Some(sampling) = self.sampling.take() {
            return sampling.finish();
        }
        v8::samples(self.tell_sampler("stop")?)
    }
}

/// Hanging up tells a fork to close its case, so its teardown runs after Ctrl-C too.
impl Drop for NativeFork {
    fn drop(&mut self) {
        let limit = match self.activity {
            Activity::Over => return,
            Activity::Working => BUSY_TEARDOWN_LIMIT,
            Activity::Waiting | Activity::Closing => TEARDOWN_LIMIT,
        };
        let Some(connection) = self.connection.take() else { return };
        let has_launcher = connection.has_launcher;
        let mut replies = connection.hang_up();
        let mut process = self.process.take().expect("it is dropped once");
        process.resume();
        if let Some((launchers, source)) = self.launchers.take().filter(|_| has_launcher) {
            // The fork is gone when its pipe is closed.
            let until = Instant::now() + limit;
            while Instant::now() < until {
                if replies.read_to_end(&mut Vec::new()).is_ok() {
                    return launchers.keep(source, Launcher(Some(process)));
                }
            }
            return;
        }
        process.wait_for_exit(limit);
    }
}

impl ForkHandle for NativeFork {
    async fn started(&mut self) -> Result<(), SpawnError> {
        self.connection = self.rendezvous.take().map(|place| place.meet(self.process())).transpose()?;
        Ok(())
    }

    fn send(&mut self, request: &Request) {
        self.send_to_core(request, self.is_taking_turns.then_some(0));
    }

    fn send_in_lane(&mut self, request: &Request, lane: usize) {
        self.send_to_core(request, Some(lane));
    }

    async fn receive(&mut self, timeout_ns: f64) -> Result<Reply, ForkError> {
        let line = self.read_line(timeout_ns)?;
        #[cfg(target_os = "linux")]
        if let Some(sampling) = &mut self.sampling {
            sampling.collect();
        }
        serde_json::from_slice(&line).map_err(|_| ForkError::NotAReply)
    }
}
