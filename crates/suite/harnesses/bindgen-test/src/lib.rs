//! Internal: stands in for wasm-bindgen-test, whose benchmarks have a small criterion of their own.

pub use tickbench_attributes::{wasm_bindgen_bench, wasm_bindgen_test};
#[doc(hidden)]
pub use tickbench_harness_common as __common;
pub use web_time::Instant;

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;
use tickbench_harness_common::{
    Awaited, Declared, Facts, Routine, SelfTimed, Timer, drive, ignored_settings, looped,
};

/// Accepted and ignored: `--on` chooses where benchmarks run.
#[macro_export]
macro_rules! wasm_bindgen_test_configure {
    ($($place:tt)*) => {};
}

/// Formats, and prints nothing.
#[macro_export]
macro_rules! console_log {
    ($($argument:tt)*) => { ::core::mem::drop(::std::format!($($argument)*)) };
}

pub use console_log as console_error;

#[derive(Default)]
pub struct Criterion {}

impl Criterion {
    ignored_settings!(Self:
        sample_size(usize),
        warm_up_time(Duration),
        measurement_time(Duration),
        nresamples(usize),
        noise_threshold(f64),
        confidence_level(f64),
        significance_level(f64)
    );

    pub fn bench_function<F: FnMut(&mut Bencher)>(&mut self, name: &str, mut benchmark: F) -> &mut Criterion {
        tickbench_harness_common::case(&Declared::alone(name), |timer| {
            benchmark(&mut Bencher(timer.clone()))
        });
        self
    }

    pub async fn bench_async_function<F>(&mut self, name: &str, mut benchmark: F) -> &mut Criterion
    where
        F: for<'b> FnMut(&'b mut Bencher) -> Pin<Box<dyn Future<Output = ()> + 'b>>,
    {
        tickbench_harness_common::async_case(&Declared::alone(name), async |timer| {
            benchmark(&mut Bencher(timer.clone())).await
        })
        .await;
        self
    }
}

/// Takes the code to time.
pub struct Bencher(Timer);

impl Bencher {
    pub fn iter<O, R: FnMut() -> O>(&mut self, routine: R) {
        self.0.time(looped(routine), Facts::default());
    }

    pub fn iter_custom<R: FnMut(u64) -> Duration>(&mut self, mut routine: R) {
        self.0.time(SelfTimed::new(|ops| Some(routine(ops))), Facts::default());
    }

    pub async fn iter_future<O, R: FnMut() -> F, F: Future<Output = O>>(&mut self, mut routine: R) {
        match self.0.is_timed() {
            true => self.0.time(Awaited::new(async || routine().await, |_, _| {}), Facts::default()),
            false => drop(routine().await),
        }
    }

    pub async fn iter_custom_future<R: FnMut(u64) -> F, F: Future<Output = Duration>>(
        &mut self,
        mut routine: R,
    ) {
        match self.0.is_timed() {
            true => self.0.time(SelfTimedFuture { routine, last_time: Rc::default() }, Facts::default()),
            false => drop(routine(1).await),
        }
    }
}

struct SelfTimedFuture<R> {
    routine: R,
    last_time: Rc<Cell<Duration>>,
}

impl<R: FnMut(u64) -> F, F: Future<Output = Duration>> Routine for SelfTimedFuture<R> {
    fn run(&mut self, ops: u32) {
        let (batch, last_time) = ((self.routine)(ops.into()), Rc::clone(&self.last_time));
        // SAFETY: the host waits for the batch before it asks for anything else, so the routine outlives it.
        unsafe { drive(async move { last_time.set(batch.await) }) };
    }

    fn own_time_ns(&self) -> Option<f64> {
        Some(self.last_time.get().as_secs_f64() * 1e9)
    }

    fn may_leave_work(&self) -> bool {
        cfg!(target_family = "wasm")
    }

    fn loop_address(&self) -> usize {
        Self::run as fn(&mut Self, u32) as usize
    }
}
