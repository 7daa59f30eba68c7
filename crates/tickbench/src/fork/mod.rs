//! A suite as a subject: the part of a fork that is the same natively and in wasm.

#[cfg(target_os = "linux")]
mod affinity;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod threads;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(not(target_family = "wasm"))]
use native as platform;
#[cfg(target_family = "wasm")]
use wasm as platform;
#[cfg(target_family = "wasm")]
pub(crate) use wasm::note_out_of_memory;

use crate::allocator;
use crate::bench::Counter;
use crate::fixture::Hooks;
use crate::routine::{Looped, Routine};
use std::collections::BTreeMap;
use std::panic::PanicHookInfo;
use std::sync::atomic::Ordering::Relaxed;
use tickbench_core::fork::{Step, Subject};
use tickbench_core::protocol::{AnswerWriter, CaseKey, Facts, Manifest, Profile, Query, Reply};

/// A source of cases.
pub trait Catalogue {
    /// Lists them.
    fn describe(&self) -> Manifest;
    /// Sets one up, or never returns because it calls [`park`].
    fn open(&self, key: &CaseKey, threads: usize, thread: usize) -> Result<Trial, String>;
}

/// A case that is set up.
pub struct Trial {
    pub(crate) routine: Box<dyn Routine>,
    pub(crate) facts: Facts,
    pub(crate) counters: Vec<(String, Counter)>,
    /// How many threads one call of the routine runs on.
    pub(crate) threads: u32,
}

/// Becomes a fork, serving the catalogue that `make` returns.
pub fn start(make: impl FnOnce() -> Box<dyn Catalogue>) {
    platform::start(|| SuiteSubject::new(make()));
}

/// Serves `routine` from here on, without returning, so that it may borrow from the callers' frames.
pub fn park<'a>(routine: Box<dyn Routine + 'a>, facts: Facts) -> ! {
    // SAFETY: the frames that it borrows from are never left or unwound: natively the process exits
    // from inside this call, and in wasm a trap abandons them, intact, in linear memory.
    let routine = unsafe { std::mem::transmute::<Box<dyn Routine + 'a>, Box<dyn Routine>>(routine) };
    let mut subject = SuiteSubject { catalogue: None, trials: Vec::new() };
    let reply = subject.install(0, Trial { routine, facts, counters: Vec::new(), threads: 1 });
    platform::park(subject, &reply)
}

fn panic_message(info: &PanicHookInfo) -> String {
    let payload = info.payload();
    let text =
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    let place = info.location().map(|place| format!(" at {}:{}", place.file(), place.line()));
    format!("panicked{}: {}", place.unwrap_or_default(), text.unwrap_or("no message"))
}

/// The cases that one fork holds.
pub struct SuiteSubject {
    catalogue: Option<Box<dyn Catalogue>>,
    trials: Vec<Option<Trial>>,
}

impl SuiteSubject {
    /// A subject with nothing set up yet.
    pub fn new(catalogue: Box<dyn Catalogue>) -> SuiteSubject {
        SuiteSubject { catalogue: Some(catalogue), trials: Vec::new() }
    }

    fn answer(&mut self, query: Query) -> Result<Reply, String> {
        Ok(match query {
            Query::Describe => Reply::Manifest(self.catalogue()?.describe()),
            Query::Open { cases, slot, threads, thread } => {
                let key = cases.get(slot).ok_or("there is no such slot")?;
                self.trials.get_mut(slot).and_then(Option::take).into_iter().for_each(Trial::close);
                let trial = match key.name.is_empty() {
                    true => Trial::empty_loop(),
                    false => self.catalogue()?.open(key, threads as usize, thread as usize)?,
                };
                self.install(slot, trial)
            }
            Query::Answer { slot } => {
                let mut answer = AnswerWriter::default();
                self.trial(slot)?.each_call(1, |routine| routine.run_for_answer(&mut answer));
                Reply::Answer(answer.finish())
            }
            Query::Profile { slot, ops } => Reply::Profile(self.trial(slot)?.profile(ops)),
            Query::ProbeEngine => Reply::Done,
            Query::Close => {
                self.trials.drain(..).flatten().for_each(Trial::close);
                Reply::Done
            }
        })
    }

    fn catalogue(&self) -> Result<&dyn Catalogue, &'static str> {
        self.catalogue.as_deref().ok_or("a criterion benchmark needs a fork to itself")
    }

    fn install(&mut self, slot: usize, trial: Trial) -> Reply {
        let facts = Facts {
            debug_build: cfg!(debug_assertions),
            has_counters: !trial.counters.is_empty(),
            loop_table_index: cfg!(target_family = "wasm").then(|| trial.routine.loop_address() as u32),
            ..trial.facts.clone()
        };
        self.trials.resize_with(self.trials.len().max(slot + 1), || None);
        self.trials[slot] = Some(trial);
        Reply::Opened(facts)
    }

    fn trial(&mut self, slot: usize) -> Result<&mut Trial, &'static str> {
        self.trials.get_mut(slot).and_then(Option::as_mut).ok_or("the case is not set up")
    }
}

impl Subject for SuiteSubject {
    async fn ask(&mut self, query: Query) -> Result<Reply, String> {
        self.answer(query)
    }

    fn step(&mut self, slot: usize, step: Step, ops: u32) -> Result<u32, String> {
        Ok(self.trial(slot)?.routine.step(step, ops))
    }

    async fn run(&mut self, slot: usize, ops: u32) -> Result<(), String> {
        self.trial(slot)?.routine.run(ops);
        Ok(())
    }
}

impl Trial {
    /// It returns a value, as real bodies do: a loop with nothing to consume is unrolled to nothing.
    fn empty_loop() -> Trial {
        let routine = Box::new(Looped::new(Hooks::new(0_u64), |state: &mut u64| *state));
        Trial { routine, facts: Facts::default(), counters: Vec::new(), threads: 1 }
    }

    fn close(mut self) {
        self.routine.close();
    }

    /// One untimed iteration, with `call` running each prepared operation.
    fn each_call(&mut self, calls: u32, mut call: impl FnMut(&mut dyn Routine)) {
        self.routine.step(Step::BeginIteration, 0);
        for _ in 0..calls {
            self.routine.step(Step::Prepare, 1);
            call(&mut *self.routine);
            self.routine.step(Step::Finish, 1);
        }
        self.routine.step(Step::EndIteration, 0);
    }

    fn profile(&mut self, ops: u32) -> Profile {
        // Each call of a team is a round trip through every thread.
        let calls = if self.threads > 1 { ops.min(200) } else { ops };
        self.counters.iter().for_each(|(_, counter)| counter.0.store(0, Relaxed));
        let (mut allocations, mut allocated_bytes, mut peak_bytes) = (0, 0, 0);
        self.each_call(calls, |routine| {
            let counts = allocator::count(|| routine.run(1));
            allocations += counts.allocations;
            allocated_bytes += counts.allocated_bytes;
            peak_bytes = counts.peak_bytes.max(peak_bytes);
        });
        let mut counters = BTreeMap::new();
        for (name, counter) in &self.counters {
            *counters.entry(name.clone()).or_insert(0) += counter.0.load(Relaxed);
        }
        let is_counted = allocator::is_installed();
        Profile {
            ops: calls * self.threads,
            allocations: is_counted.then_some(allocations),
            allocated_bytes: is_counted.then_some(allocated_bytes),
            peak_bytes: is_counted.then_some(peak_bytes),
            memory_growth_bytes: None,
            counters,
        }
    }
}
