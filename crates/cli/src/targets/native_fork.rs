//! The command's end of a fork that is a process.

use super::process::Process;
use crate::interrupt;
use crate::sampling::{Samples, v8};
use anyhow::Result;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpStream;
use std::time::Instant;
use tickbench_abi::protocol::{Reply, Request};
use tickbench_engine::host::{ForkHandle, timeout_message};
use tickbench_model::plan::DEFAULT_TIMEOUT_NS;
use tickbench_model::target::TargetKind;

pub struct NativeFork {
    reader: BufReader<TcpStream>,
    process: Process,
    #[cfg(target_os = "linux")]
    sampling: Option<crate::sampling::kernel::Sampling>,
}

impl NativeFork {
    pub fn new(reader: BufReader<TcpStream>, process: Process) -> NativeFork {
        NativeFork {
            reader,
            process,
            #[cfg(target_os = "linux")]
            sampling: None,
        }
    }

    fn read_line(&mut self, timeout_ns: f64) -> Result<Vec<u8>, String> {
        #[cfg(target_os = "linux")]
        let _stay = super::one_core::Stay::here();
        let (started, mut line) = (Instant::now(), Vec::new());
        loop {
            interrupt::check()?;
            match self.reader.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => {
                    // Threads that the case has started must not run on while its rival is timed.
                    self.process.suspend();
                    return Ok(line);
                }
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                _ => return Err(self.process.obituary()),
            }
            if started.elapsed().as_secs_f64() * 1e9 > timeout_ns {
                return Err(timeout_message(timeout_ns));
            }
        }
    }

    /// A runtime samples itself.
    fn tell_sampler(&mut self, order: &str) -> Result<serde_json::Value> {
        writeln!(
            self.reader.get_mut(),
            "{}",
            serde_json::json!({ "sampler": order, "periodUs": v8::PERIOD_US })
        )?;
        self.process.resume();
        Ok(serde_json::from_slice(&self.read_line(DEFAULT_TIMEOUT_NS).map_err(anyhow::Error::msg)?)?)
    }

    pub fn start_sampling(&mut self, kind: TargetKind) -> Result<()> {
        #[cfg(target_os = "linux")]
        if kind.is_native() {
            self.sampling = Some(crate::sampling::kernel::Sampling::start(self.process.id())?);
            return Ok(());
        }
        anyhow::ensure!(kind.is_runtime(), "native code is sampled only on Linux");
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

impl ForkHandle for NativeFork {
    fn send(&mut self, request: &Request) {
        // A neighbour is there to run beside the others.
        #[cfg(target_os = "linux")]
        if !matches!(request, Request::Spin { .. }) {
            super::one_core::summon(self.process.id());
        }
        let mut line = serde_json::to_vec(request).expect("a request is plain data");
        line.push(b'\n');
        let _ = self.reader.get_mut().write_all(&line);
        self.process.resume();
    }

    async fn receive(&mut self, timeout_ns: f64) -> Result<Reply, String> {
        let line = self.read_line(timeout_ns)?;
        #[cfg(target_os = "linux")]
        self.sampling.iter_mut().for_each(|sampling| sampling.collect());
        serde_json::from_slice(&line).map_err(|cause| format!("the fork sent nonsense: {cause}"))
    }
}
