//! What a benchmark's call of `iter` does in this search, and the routines that harnesses make of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tickbench::__private::protocol::Facts;
use tickbench::__private::timing::Step;
use tickbench::__private::{Batched, Feed, HAS_THREADS, Hooks, Looped, Routine, guest};

/// Takes a benchmark's body. It serves the wanted benchmark to the host, and runs any other's body once.
#[derive(Clone)]
pub struct Timer {
    /// On how many threads it is still to be timed; 0 if it is not.
    wanted_threads: Arc<AtomicUsize>,
}

impl Timer {
    pub(crate) fn timed(threads: usize) -> Timer {
        Timer { wanted_threads: Arc::new(threads.max(1).into()) }
    }

    pub(crate) fn once() -> Timer {
        Timer { wanted_threads: Arc::default() }
    }

    /// Whether the next call of [`time`](Self::time) is the one that is measured.
    pub fn is_timed(&self) -> bool {
        self.wanted_threads.load(Relaxed) > 0
    }

    pub(crate) fn check_timed(&self) {
        if self.is_timed() {
            guest::fail("the benchmark never called `iter`, so there is nothing to time".into());
        }
    }

    pub fn time(&self, routine: impl Routine, facts: Facts) {
        match self.wanted_threads.swap(0, Relaxed) {
            0 => run_once(routine),
            2.. if HAS_THREADS => guest::fail("this benchmark runs on one thread".into()),
            _ => guest::serve(Box::new(routine), facts),
        }
    }

    /// As [`time`](Self::time), for a body that several threads may call at once.
    pub fn time_on_threads<'a, R: Routine + 'a>(&self, make: impl Fn() -> R + Sync, facts: Facts) {
        match self.wanted_threads.swap(0, Relaxed) {
            0 => run_once(make()),
            threads => guest::serve_on_threads(threads, &|| Box::new(make()), facts),
        }
    }
}

fn run_once(mut routine: impl Routine) {
    routine.step(Step::Prepare, 1);
    routine.run(1);
    routine.step(Step::Finish, 1);
}

/// Times `body` and the dropping of its output.
pub fn looped<O>(mut body: impl FnMut() -> O) -> impl Routine {
    Looped::new(Hooks::new(()), move |_: &mut ()| body())
}

/// Times `body` on inputs made beforehand: so many at once, or as many as the host advises.
pub fn batched<I, F: Feed<(), I>>(
    mut make_input: impl FnMut() -> I,
    body: F,
    at_once: Option<usize>,
) -> impl Routine {
    Batched::new(Hooks::new(()), move |_: &mut ()| make_input(), body, |_: &mut (), _| {})
        .inputs_at_once(at_once)
}

/// A loop of the author's, which may say how long it took.
pub struct SelfTimed<F> {
    body: F,
    last_time: Option<Duration>,
}

impl<F: FnMut(u64) -> Option<Duration>> SelfTimed<F> {
    pub fn new(body: F) -> Self {
        SelfTimed { body, last_time: None }
    }

    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        self.last_time = (self.body)(ops.into());
    }
}

impl<F: FnMut(u64) -> Option<Duration>> Routine for SelfTimed<F> {
    fn run(&mut self, ops: u32) {
        self.timed_loop(ops);
    }

    fn own_time_ns(&self) -> Option<f64> {
        self.last_time.map(|time| time.as_secs_f64() * 1e9)
    }

    fn loop_address(&self) -> usize {
        Self::timed_loop as fn(&mut Self, u32) as usize
    }
}
