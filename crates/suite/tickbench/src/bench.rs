//! What a case's setup is handed.

use crate::awaited::Awaited;
use crate::counter::Counter;
use crate::error::SuiteError;
use crate::fixture::Fixture;
use crate::fork::HAS_THREADS;
use crate::hooks::Hooks;
use crate::routine::{Repeated, Routine, debug_text};
use crate::trial::Trial;
use std::any::{Any, TypeId, type_name};
use std::fmt::Debug;
use std::str::FromStr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use tickbench_abi::protocol::{Facts, Params};

/// A type, and the team that shares it.
type SharedKey = (TypeId, Option<usize>);
type SharedValue = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

/// What the threads of one case have in common.
pub(crate) struct SharedByThreads {
    params: Params,
    roles: Vec<String>,
    threads: usize,
    shared: Mutex<Vec<(SharedKey, SharedValue)>>,
}

impl SharedByThreads {
    pub fn new(params: Params, roles: Vec<String>, threads: usize) -> SharedByThreads {
        SharedByThreads { params, roles, threads, shared: Mutex::default() }
    }

    /// Runs a case's setup on each of its threads, or as this one of them in a module that has no threads.
    pub fn open(
        self,
        thread: usize,
        setup: impl Fn(&mut Bench) + Clone + Send + Sync + 'static,
    ) -> Result<Trial, SuiteError> {
        #[cfg(any(not(target_family = "wasm"), tickbench_threads))]
        let threads = self.threads;
        let common = Arc::new(self);
        let set_up = move |thread: usize| {
            let (common, facts) = (Arc::clone(&common), Facts { reopens: true, ..Facts::default() });
            let mut bench = Bench { common, thread, facts, counters: Vec::new(), routine: None };
            setup(&mut bench);
            let routine = bench.routine.ok_or(SuiteError::NothingToTime)?;
            Ok(Trial { routine, facts: bench.facts, counters: bench.counters, threads: 1 })
        };
        #[cfg(any(not(target_family = "wasm"), tickbench_threads))]
        if threads > 1 {
            return crate::fork::threads::open(threads, set_up);
        }
        set_up(thread)
    }
}

/// Gives a case its params, and takes the body to time.
///
/// Whatever the body returns is consumed, so its work is not optimised away. Its `Debug` text from
/// the first call is compared between cases; wrap it in [`Opaque`](crate::Opaque) to opt out.
pub struct Bench {
    common: Arc<SharedByThreads>,
    thread: usize,
    facts: Facts,
    counters: Vec<(String, Counter)>,
    pub(crate) routine: Option<Box<dyn Routine>>,
}

impl Bench {
    /// The value of a param declared with [`Group::param`](crate::Group::param).
    ///
    /// # Panics
    ///
    /// If there is no such param or its value is not a `T`. The case then fails with that message.
    pub fn param<T: FromStr>(&self, name: &str) -> T {
        let text =
            self.common.params.get(name).unwrap_or_else(|| panic!("the group declares no param \"{name}\""));
        text.parse().unwrap_or_else(|_| panic!("the param {name}={text} is not a {}", type_name::<T>()))
    }

    /// Times `body`. What it captures is reloaded for each call, so it is not folded as a constant.
    /// What it returns is dropped inside the timing.
    pub fn iter<O: Debug + 'static>(&mut self, mut body: impl FnMut() -> O + 'static) {
        self.fixture(()).iter(move |_| body());
    }

    /// Times `body` on a fresh input each call. Inputs are made beforehand, some at a time,
    /// and outputs are dropped afterwards, both outside the timing.
    ///
    /// ```
    /// # let mut suite = tickbench::Suite::new("");
    /// suite.group("sort").case("unstable", |b| {
    ///     let data = vec![3, 1, 2];
    ///     b.iter_batched(move || data.clone(), |mut copy| {
    ///         copy.sort_unstable();
    ///         copy
    ///     });
    /// });
    /// ```
    pub fn iter_batched<I: 'static, O: Debug + 'static>(
        &mut self,
        mut make_input: impl FnMut() -> I + 'static,
        mut body: impl FnMut(I) -> O + 'static,
    ) {
        self.fixture(()).iter_batched(move |_| make_input(), move |_, input| body(input));
    }

    /// Times an async `body`, each call to its end before the next. In a browser it may await
    /// JavaScript's promises. Natively it runs on this thread, with no runtime's timers or sockets.
    ///
    /// ```
    /// # let mut suite = tickbench::Suite::new("");
    /// suite.group("futures").case("ready", |b| b.iter_async(async || std::future::ready(7).await));
    /// ```
    pub fn iter_async<O: Debug + 'static>(&mut self, body: impl AsyncFnMut() -> O + 'static) {
        self.routine = Some(Box::new(Awaited::new(body, debug_text)));
    }

    /// Times a loop of your own, which must perform as many operations as it is given. Nothing
    /// keeps the compiler from merging them; the `not-scaling` warning says when it has.
    pub fn iter_loop<O>(&mut self, body: impl FnMut(u32) -> O + 'static) {
        self.routine = Some(Box::new(Repeated(body)));
    }

    /// Starts a case whose `state` needs setup or teardown around iterations or the trial.
    pub fn fixture<S: 'static>(&mut self, state: S) -> Fixture<'_, S> {
        Fixture { routine: &mut self.routine, hooks: Hooks::new(state) }
    }

    /// Declares the bytes that one operation processes, for throughput.
    pub fn bytes(&mut self, per_op: usize) -> &mut Self {
        self.facts.bytes = Some(per_op as f64);
        self
    }

    /// Declares the elements that one operation processes, for throughput.
    pub fn elements(&mut self, per_op: usize) -> &mut Self {
        self.facts.elements = Some(per_op as f64);
        self
    }

    /// Declares that one call of the body is this many operations.
    pub fn ops_per_invocation(&mut self, ops: u32) -> &mut Self {
        self.facts.ops_per_invocation = Some(ops.max(1));
        self
    }

    /// A counter for the body to add to. It is reported per operation, summed over threads.
    pub fn counter(&mut self, name: impl Into<String>) -> Counter {
        let counter = Counter::default();
        self.counters.push((name.into(), counter.clone()));
        counter
    }

    /// Which thread this setup is for, from 0.
    pub fn thread_index(&self) -> usize {
        self.thread
    }

    /// How many threads run this case.
    pub fn thread_count(&self) -> usize {
        self.common.threads
    }

    /// This thread's role from [`Group::roles`](crate::Group::roles); empty if there are none.
    pub fn role(&self) -> &str {
        self.common.roles.get(self.thread % self.common.roles.len().max(1)).map_or("", String::as_str)
    }

    /// The one value of this type that all threads of the case share, made by the first to ask.
    ///
    /// For a browser, the command then builds the suite for `wasm32-wasip1-threads`.
    pub fn shared<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.shared_within(None, make)
    }

    /// As [`shared`](Self::shared), but one value for each team of roles.
    pub fn shared_in_team<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        self.shared_within(Some(self.thread / self.common.roles.len().max(1)), make)
    }

    fn shared_within<T: Any + Send + Sync>(&self, team: Option<usize>, make: impl FnOnce() -> T) -> Arc<T> {
        // The command finds these words in a module, and so knows that it needs threads.
        assert!(self.common.threads == 1 || HAS_THREADS, "shared state needs a build with threads");
        let mut values = self.common.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (TypeId::of::<T>(), team);
        let cell = values.iter().find(|(known, _)| *known == key).map(|(_, cell)| Arc::clone(cell));
        let cell = cell.unwrap_or_else(|| {
            let cell = SharedValue::default();
            values.push((key, Arc::clone(&cell)));
            cell
        });
        drop(values);
        Arc::clone(cell.get_or_init(|| Arc::new(make())))
            .downcast()
            .expect("values are filed under their type")
    }
}
