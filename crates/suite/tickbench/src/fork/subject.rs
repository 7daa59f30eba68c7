//! A suite as a subject: the part of a fork that is the same natively and in wasm.

use crate::error::SuiteError;
use crate::trial::Trial;
use tickbench_abi::protocol::{AnswerWriter, CaseKey, Facts, Manifest, Query, Reply};
use tickbench_abi::timing::{Breaks, Step, Subject};

/// A function that the host can find by name, wherever the program was loaded.
#[cfg_attr(not(target_family = "wasm"), unsafe(no_mangle))]
fn tickbench_anchor() -> u32 {
    // A body of its own, or the linker would merge it with others.
    0x7469_636B
}

/// Where that function is in this process.
pub fn anchor_address() -> usize {
    tickbench_anchor as fn() -> u32 as usize
}

/// A source of cases.
pub trait Catalogue {
    /// Lists them.
    fn describe(&self) -> Manifest;
    /// Sets one up.
    fn open(&self, key: &CaseKey, threads: usize, thread: usize) -> Result<Trial, SuiteError>;
}

/// The cases that one fork holds. Without a catalogue, it can only open the empty loop.
#[derive(Default)]
pub struct SuiteSubject {
    catalogue: Option<Box<dyn Catalogue>>,
    trials: Vec<Option<Trial>>,
    #[cfg(target_os = "linux")]
    counters: Option<super::events::Counters>,
}

impl SuiteSubject {
    /// A subject with nothing set up yet.
    pub fn new(catalogue: Box<dyn Catalogue>) -> SuiteSubject {
        SuiteSubject { catalogue: Some(catalogue), ..SuiteSubject::default() }
    }

    /// Whether the query is about the suite's own cases.
    pub(super) fn needs_catalogue(query: &Query) -> bool {
        match query {
            Query::Open { cases, slot, .. } => cases.get(*slot).is_some_and(|key| !key.name.is_empty()),
            query => matches!(query, Query::Describe | Query::DescribeByRunning),
        }
    }

    pub(super) fn answer(&mut self, query: Query) -> Result<Reply, SuiteError> {
        Ok(match query {
            Query::Describe | Query::DescribeByRunning => Reply::Manifest(self.catalogue()?.describe()),
            Query::Open { cases, slot, threads, thread } => {
                let key = cases.get(slot).ok_or(SuiteError::NoSuchSlot)?;
                if let Some(earlier) = self.trials.get_mut(slot).and_then(Option::take) {
                    earlier.close();
                }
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
            Query::StartCounters => {
                Reply::Opened(Facts { uncounted: self.start_counters(), ..Facts::default() })
            }
            Query::ProbeEngine
            | Query::CallUpTo(_)
            | Query::DescribeWithout(_)
            | Query::OpenCold(_)
            | Query::Weigh => Reply::Done,
            Query::Close => {
                self.trials.drain(..).flatten().for_each(Trial::close);
                Reply::Done
            }
        })
    }

    #[cfg(target_os = "linux")]
    fn start_counters(&mut self) -> Option<String> {
        if self.trials.iter().flatten().any(|trial| trial.routine.breaks().is_some()) {
            return Some("the counts would include the setup around its loop".into());
        }
        let (counters, missing) = super::events::Counters::start();
        self.counters = Some(counters);
        missing
    }

    #[cfg(not(target_os = "linux"))]
    fn start_counters(&mut self) -> Option<String> {
        Some("counters are read only on Linux".into())
    }

    fn catalogue(&self) -> Result<&dyn Catalogue, SuiteError> {
        self.catalogue.as_deref().ok_or(SuiteError::NeedsOwnFork)
    }

    /// Puts a trial in a slot, and gives the reply to opening it.
    pub(super) fn install(&mut self, slot: usize, trial: Trial) -> Reply {
        let facts = Facts {
            debug_build: cfg!(debug_assertions),
            has_counters: !trial.counters.is_empty(),
            loop_table_index: cfg!(target_family = "wasm").then(|| trial.routine.loop_address() as u32),
            loop_offset: (!cfg!(target_family = "wasm"))
                .then(|| trial.routine.loop_address() as i64 - anchor_address() as i64),
            ..trial.facts.clone()
        };
        self.trials.resize_with(self.trials.len().max(slot + 1), || None);
        self.trials[slot] = Some(trial);
        Reply::Opened(facts)
    }

    pub(super) fn trial(&mut self, slot: usize) -> Result<&mut Trial, SuiteError> {
        self.trials.get_mut(slot).and_then(Option::as_mut).ok_or(SuiteError::NotSetUp)
    }
}

impl Subject for SuiteSubject {
    type Error = SuiteError;

    async fn ask(&mut self, query: Query) -> Result<Reply, SuiteError> {
        self.answer(query)
    }

    async fn step(&mut self, slot: usize, step: Step, ops: u32) -> Result<u32, SuiteError> {
        Ok(self.trial(slot)?.routine.step(step, ops))
    }

    async fn run(&mut self, slot: usize, ops: u32) -> Result<(), SuiteError> {
        self.trial(slot)?.routine.run(ops);
        Ok(())
    }

    #[cfg(target_os = "linux")]
    fn read_events(&mut self, _: usize, note: &mut dyn FnMut(&'static str, u64)) {
        if let Some(counters) = &self.counters {
            counters.read(note);
        }
    }

    fn own_time_ns(&mut self, slot: usize) -> Option<f64> {
        self.trial(slot).ok()?.routine.own_time_ns()
    }

    fn breaks(&mut self, slot: usize) -> Breaks {
        self.trial(slot).ok().and_then(|trial| trial.routine.breaks()).unwrap_or_default()
    }
}
