//! Forks as child processes.

use super::native_fork::{Launcher, NativeFork};
use super::pool::Pool;
use super::rendezvous::Rendezvous;
use crate::sampling::Samples;
use anyhow::Result;
use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tickbench_abi::protocol::{FORK_VARIABLE, SEED_VARIABLE};
use tickbench_builder::{NoProgram, Program};
use tickbench_engine::error::SpawnError;
use tickbench_engine::host::{Counted, Host};
use tickbench_model::record::Environment;
use tickbench_model::target::TargetKind;
use tickbench_os::process::Process;

/// Twice what a wasm module can have. A runaway case then fails alone, and spares the machine.
#[cfg(target_os = "linux")]
const MEMORY_LIMIT_BYTES: u64 = 8 << 30;

pub fn cores() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32)
}

pub fn clock_source() -> Option<String> {
    let name = std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    Some(name.ok()?.trim().to_owned())
}

type MakeCounting = Box<dyn Fn(usize, Counted) -> Result<Option<Program>> + Send>;

pub struct NativeHost {
    /// Native, or a JavaScript runtime.
    kind: TargetKind,
    /// By source. They come before `programs`, so that they end before their files are removed.
    launchers: Arc<Pool<usize, Launcher>>,
    programs: Vec<Result<Program, NoProgram>>,
    started: Instant,
    round_ordinal: u32,
    round_seed: u32,
    cores: usize,
    have_forks_written: bool,
    /// In a runtime, by source: the program for a copy that counts something. It is made when first needed.
    pub counting_program: Option<MakeCounting>,
    pub is_sampling: bool,
    pub samples: Option<Result<Samples>>,
}

impl NativeHost {
    pub fn new(kind: TargetKind, programs: Vec<Result<Program, NoProgram>>) -> NativeHost {
        NativeHost {
            kind,
            programs,
            started: Instant::now(),
            round_ordinal: 0,
            round_seed: 0,
            launchers: Arc::default(),
            cores: cores() as usize,
            have_forks_written: false,
            counting_program: None,
            is_sampling: false,
            samples: None,
        }
    }

    pub fn environment(&self) -> Environment {
        let programs = self.programs.iter().flatten();
        let compilers: BTreeSet<&str> =
            programs.filter_map(|program| program.compiler.split(" (").next()).collect();
        let mut platform = format!("{OS} {ARCH}");
        let cpu_info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let processor = cpu_info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        if let Some((_, name)) = processor {
            platform += &format!(" ({name})");
        }
        Environment {
            target: self.kind.name().into(),
            engine: Vec::from_iter(compilers).join(" and "),
            platform,
            cores: cores(),
            ..Environment::default()
        }
    }

    /// `source` is absent for a copy that counts.
    fn start(&self, program: &Program, source: Option<usize>) -> Result<NativeFork, SpawnError> {
        let cannot_start =
            |cause| SpawnError::Host(format!("cannot start {}: {cause}", program.path.display()));
        let (rendezvous, invitation) = Rendezvous::open(self.kind).map_err(cannot_start)?;
        let launched =
            source.and_then(|source| self.launchers.take(source)?.launch(&invitation, self.round_seed));
        let process = launched.map_or_else(|| self.launch(program, &invitation), Ok).map_err(cannot_start)?;
        let mut fork = NativeFork::new(rendezvous, process, self.kind);
        fork.launchers = source.map(|source| (self.launchers.clone(), source));
        Ok(fork)
    }

    fn launch(&self, program: &Program, invitation: &str) -> Result<Process> {
        let path = program.path_in_round(self.round_ordinal)?;
        let mut command = Command::new(program.loader.as_ref().unwrap_or(&path));
        command.args(program.loader.is_some().then_some(&path));
        command.args(&program.arguments).envs(program.variables.iter().cloned());
        command
            .env(FORK_VARIABLE, invitation)
            .env(SEED_VARIABLE, self.round_seed.to_string())
            .env("RUST_BACKTRACE", "0");
        if let Some(dir) = &program.working_dir {
            command.current_dir(dir);
        }
        let process = Process::spawn(command, Duration::ZERO)?;
        #[cfg(target_os = "linux")]
        if self.kind.is_native() {
            // A runtime limits its own heap, and reserves far more than it uses.
            process.limit_memory(MEMORY_LIMIT_BYTES);
        }
        Ok(process)
    }
}

impl Host for NativeHost {
    type Fork = NativeFork;

    fn forks_can_conflict(&self) -> bool {
        true
    }

    fn suspends_forks(&self) -> bool {
        cfg!(unix)
    }

    fn forks_at_once(&self) -> usize {
        self.cores
    }

    fn have_setups_written(&self) -> bool {
        self.have_forks_written
    }

    fn begin_round(&mut self, ordinal: u32, seed: u32) {
        (self.round_ordinal, self.round_seed) = (ordinal, seed);
    }

    async fn spawn(&mut self, source: usize, _threads: u32, _salt: u32) -> Result<NativeFork, SpawnError> {
        let program = self.programs.get(source).ok_or(SpawnError::Host("there is no such source".into()))?;
        self.start(program.as_ref().map_err(|cause| SpawnError::Source(cause.to_string()))?, Some(source))
    }

    async fn spawn_counting(
        &mut self,
        source: usize,
        counted: Counted,
        _: u32,
    ) -> Option<Result<NativeFork, SpawnError>> {
        let program = match (&self.counting_program, counted) {
            (Some(make), _) => make(source, counted).transpose()?,
            (None, Counted::Allocations) => {
                self.programs.get(source)?.as_ref().ok()?.counting_allocations()?
            }
            (None, Counted::WasmInstructions) => return None,
        };
        let program = program.map_err(|cause| SpawnError::Source(format!("{cause:#}")));
        Some(program.and_then(|program| self.start(&program, None)))
    }

    /// A process only wakes on our core and is not pinned there, so this suits a case with threads too.
    async fn turns_begin(&mut self, forks: &mut [NativeFork], _: bool) {
        self.have_forks_written |=
            self.round_ordinal == 0 && forks.iter_mut().any(NativeFork::may_have_written);
        forks.iter_mut().for_each(NativeFork::begin_turns);
        if self.is_sampling {
            self.samples = forks[0].start_sampling().err().map(Err);
        }
    }

    async fn turns_end(&mut self, forks: &mut [NativeFork]) {
        if self.is_sampling && self.samples.is_none() {
            self.samples = Some(forks[0].finish_sampling());
        }
    }

    fn now_ns(&self) -> f64 {
        self.started.elapsed().as_secs_f64() * 1e9
    }
}
