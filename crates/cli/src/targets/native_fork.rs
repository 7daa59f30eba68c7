//! The command's end of a fork that is a process.

use super::rendezvous::{Connection, Rendezvous};
use crate::sampling::{Samples, v8};
use anyhow::Result;
use std::io::{BufRead, ErrorKind, Write};
use std::net::Shutdown;
use std::time::{Duration, Instant};
use tickbench_abi::protocol::{Query, Reply, Request};
use tickbench_engine::error::{ForkError, SpawnError};
use tickbench_engine::host::ForkHandle;
use tickbench_model::plan::DEFAULT_TIMEOUT_NS;
use tickbench_model::target::TargetKind;
use tickbench_system::interrupt;
use tickbench_system::process::Process;

/// How long a fork may take over its teardown once we have hung up.
const TEARDOWN_LIMIT: Duration = Duration::from_secs(10);
/// The same if it has not yet answered its last request, which it may never do.
const BUSY_TEARDOWN_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Waiting,
    Working,
    Closing,
    /// It has nothing left to tidy, or cannot.
    Over,
}

pub struct NativeFork {
    rendezvous: Rendezvous,
    /// Once it has started.
    connection: Option<Connection>,
    process: Process,
    kind: TargetKind,
    activity: Activity,
    is_on_our_core: bool,
    #[cfg(target_os = "linux")]
    sampling: Option<crate::sampling::kernel::Sampling>,
}

impl NativeFork {
    pub fn new(rendezvous: Rendezvous, process: Process, kind: TargetKind) -> NativeFork {
        NativeFork {
            rendezvous,
            connection: None,
            process,
            is_on_our_core: kind.is_native(),
            kind,
            activity: Activity::Waiting,
            #[cfg(target_os = "linux")]
            sampling: None,
        }
    }

    /// From now on it wakes on the core that we wait on. Until then, a runtime's forks warm up side by side.
    pub fn keep_to_our_core(&mut self) {
        self.is_on_our_core = true;
    }

    fn connection(&mut self) -> &mut Connection {
        self.connection.as_mut().expect("a fork is asked nothing before it has started")
    }

    fn read_line(&mut self, timeout_ns: f64) -> Result<Vec<u8>, ForkError> {
        #[cfg(target_os = "linux")]
        let _pin = super::one_core::CorePin::here();
        let (started, mut line) = (Instant::now(), Vec::new());
        loop {
            interrupt::check().map_err(|_| ForkError::Interrupted)?;
            match self.connection().reader.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => {
                    // Threads that the case has started must not run on while its rival is timed.
                    self.process.suspend();
                    // A runtime still has its handlers for `exit` to run.
                    let is_over = self.activity == Activity::Closing && self.kind.is_native();
                    self.activity = if is_over { Activity::Over } else { Activity::Waiting };
                    return Ok(line);
                }
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                _ => {
                    self.activity = Activity::Over;
                    return Err(ForkError::Exited(self.process.describe_exit()));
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
        writeln!(
            self.connection().reader.get_mut(),
            "{}",
            serde_json::json!({ "sampler": order, "periodUs": v8::PERIOD_US })
        )?;
        self.process.resume();
        Ok(serde_json::from_slice(&self.read_line(DEFAULT_TIMEOUT_NS)?)?)
    }

    pub fn start_sampling(&mut self) -> Result<()> {
        #[cfg(target_os = "linux")]
        if self.kind.is_native() {
            self.sampling = Some(crate::sampling::kernel::Sampling::start(self.process.id())?);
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

/// Closing the socket tells a fork to close its case, so its teardown runs after Ctrl-C too.
impl Drop for NativeFork {
    fn drop(&mut self) {
        let limit = match self.activity {
            Activity::Over => return,
            Activity::Working => BUSY_TEARDOWN_LIMIT,
            Activity::Waiting | Activity::Closing => TEARDOWN_LIMIT,
        };
        let Some(connection) = &self.connection else { return };
        let _ = connection.reader.get_ref().shutdown(Shutdown::Write);
        self.process.resume();
        self.process.wait_for_exit(limit);
    }
}

impl ForkHandle for NativeFork {
    async fn started(&mut self) -> Result<(), SpawnError> {
        self.connection = Some(self.rendezvous.meet(&mut self.process)?);
        Ok(())
    }

    fn send(&mut self, request: &Request) {
        // A neighbour must run beside the other forks, so it is not moved to their core.
        #[cfg(target_os = "linux")]
        if self.is_on_our_core && !matches!(request, Request::Spin { .. }) {
            super::one_core::move_to_this_core(self.connection().worker_id.unwrap_or(self.process.id()));
        }
        self.activity =
            if *request == Request::Ask(Query::Close) { Activity::Closing } else { Activity::Working };
        let mut line = serde_json::to_vec(request).expect("a request is plain data");
        line.push(b'\n');
        let _ = self.connection().reader.get_mut().write_all(&line);
        self.process.resume();
    }

    async fn receive(&mut self, timeout_ns: f64) -> Result<Reply, ForkError> {
        let line = self.read_line(timeout_ns)?;
        #[cfg(target_os = "linux")]
        self.sampling.iter_mut().for_each(|sampling| sampling.collect());
        serde_json::from_slice(&line).map_err(|_| ForkError::NotAReply)
    }
}
