//! criterion's timing loops, as tickbench's.

use crate::async_executor::AsyncExecutor;
use crate::measurement::{Measurement, WallTime};
use std::hint::black_box;
use std::marker::PhantomData;
use tickbench_harness_common::{
    Batched, ByValue, Facts, Feed, Hooks, InPlace, Routine, SelfTimed, Timer, batched, looped,
};

/// How many inputs are made at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BatchSize {
    /// As many as the host advises.
    SmallInput,
    /// At most 64.
    LargeInput,
    /// One.
    PerIteration,
    /// As many as the host advises.
    NumBatches(u64),
    /// This many.
    NumIterations(u64),
}

impl BatchSize {
    fn inputs_at_once(self) -> Option<usize> {
        match self {
            BatchSize::SmallInput | BatchSize::NumBatches(_) => None,
            BatchSize::LargeInput => Some(64),
            BatchSize::PerIteration => Some(1),
            BatchSize::NumIterations(count) => Some(count as usize),
        }
    }
}

/// Takes the code to time.
pub struct Bencher<'a, M: Measurement = WallTime> {
    timer: &'a Timer,
    facts: Facts,
    measurement: PhantomData<&'a M>,
}

impl<'a, M: Measurement> Bencher<'a, M> {
    pub(crate) fn new(timer: &'a Timer, facts: Facts) -> Self {
        Bencher { timer, facts, measurement: PhantomData }
    }

    fn time(&self, routine: impl Routine) {
        self.timer.time(routine, self.facts.clone());
    }

    /// Times `routine` and the dropping of its output.
    pub fn iter<O, R: FnMut() -> O>(&mut self, routine: R) {
        self.time(looped(routine));
    }

    /// Times `routine` on inputs made beforehand. Its outputs are dropped afterwards.
    pub fn iter_batched<I, O, S: FnMut() -> I, R: FnMut(I) -> O>(
        &mut self,
        setup: S,
        mut routine: R,
        size: BatchSize,
    ) {
        self.time(batched(setup, ByValue(move |_: &mut (), input| routine(input)), size.inputs_at_once()));
    }

    /// As [`iter_batched`](Self::iter_batched), with the inputs dropped afterwards too.
    pub fn iter_batched_ref<I, O, S: FnMut() -> I, R: FnMut(&mut I) -> O>(
        &mut self,
        setup: S,
        routine: R,
        size: BatchSize,
    ) {
        self.time(batched(setup, InPlace(routine), size.inputs_at_once()));
    }

    /// Times `routine` without the dropping of its output.
    pub fn iter_with_large_drop<O, R: FnMut() -> O>(&mut self, mut routine: R) {
        self.iter_batched(|| (), move |()| routine(), BatchSize::SmallInput);
    }

    /// Times `routine` on one fresh input at a time.
    pub fn iter_with_setup<I, O, S: FnMut() -> I, R: FnMut(I) -> O>(&mut self, setup: S, routine: R) {
        self.iter_batched(setup, routine, BatchSize::PerIteration);
    }

    /// As [`iter_batched`](Self::iter_batched).
    pub fn iter_with_large_setup<I, O, S: FnMut() -> I, R: FnMut(I) -> O>(&mut self, setup: S, routine: R) {
        self.iter_batched(setup, routine, BatchSize::SmallInput);
    }

    /// Hands `routine` a number of operations, and believes the time that it returns.
    pub fn iter_custom<R: FnMut(u64) -> M::Value>(&mut self, mut routine: R) {
        self.time(SelfTimed::new(move |ops| M::as_duration(routine(ops))));
    }

    /// The same loops for futures, which `runner` runs.
    pub fn to_async<'b, A: AsyncExecutor>(&'b mut self, runner: A) -> AsyncBencher<'a, 'b, A, M> {
        AsyncBencher { bencher: self, runner }
    }
}

/// Takes async code to time. A whole batch is one call of the executor.
pub struct AsyncBencher<'a, 'b, A: AsyncExecutor, M: Measurement = WallTime> {
    bencher: &'b mut Bencher<'a, M>,
    runner: A,
}

/// A body that takes its input, and the executor to await it on.
struct AwaitByValue<'a, A, R>(&'a A, R);

impl<I, A: AsyncExecutor, R: FnMut(I) -> F, F: Future> Feed<(), I> for AwaitByValue<'_, A, R> {
    type Output = F::Output;
    const LEAVES_INPUTS: bool = false;

    fn feed(&mut self, _: &mut (), inputs: &mut Vec<I>, ops: usize, outputs: &mut Vec<F::Output>) {
        self.0.block_on(async {
            for input in inputs.drain(..ops) {
                outputs.push(black_box((self.1)(input).await));
            }
        });
    }
}

/// The same for a body that borrows its input.
struct AwaitInPlace<'a, A, R>(&'a A, R);

impl<I, A: AsyncExecutor, R: FnMut(&mut I) -> F, F: Future> Feed<(), I> for AwaitInPlace<'_, A, R> {
    type Output = F::Output;
    const LEAVES_INPUTS: bool = true;

    fn feed(&mut self, _: &mut (), inputs: &mut Vec<I>, ops: usize, outputs: &mut Vec<F::Output>) {
        self.0.block_on(async {
            for input in &mut inputs[..ops] {
                outputs.push(black_box((self.1)(input).await));
            }
        });
    }
}

impl<A: AsyncExecutor, M: Measurement> AsyncBencher<'_, '_, A, M> {
    /// As [`Bencher::iter`].
    pub fn iter<O, R: FnMut() -> F, F: Future<Output = O>>(&mut self, mut routine: R) {
        self.bencher.time(SelfTimed::new(|ops| {
            self.runner.block_on(async {
                for _ in 0..ops {
                    black_box(routine().await);
                }
            });
            None
        }));
    }

    /// As [`Bencher::iter_custom`].
    pub fn iter_custom<R: FnMut(u64) -> F, F: Future<Output = M::Value>>(&mut self, mut routine: R) {
        self.bencher.iter_custom(|ops| self.runner.block_on(async { routine(ops).await }));
    }

    /// As [`Bencher::iter_batched`].
    pub fn iter_batched<I, O, S, R, F>(&mut self, setup: S, routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(I) -> F,
        F: Future<Output = O>,
    {
        self.feed(setup, AwaitByValue(&self.runner, routine), size);
    }

    /// As [`Bencher::iter_batched_ref`].
    pub fn iter_batched_ref<I, O, S, R, F>(&mut self, setup: S, routine: R, size: BatchSize)
    where
        S: FnMut() -> I,
        R: FnMut(&mut I) -> F,
        F: Future<Output = O>,
    {
        self.feed(setup, AwaitInPlace(&self.runner, routine), size);
    }

    /// Setups and destructors may spawn tasks, so they too run on the executor.
    fn feed<I>(&self, mut setup: impl FnMut() -> I, body: impl Feed<(), I>, size: BatchSize) {
        let make_input = |_: &mut ()| self.runner.block_on(async { setup() });
        let drop_output = |_: &mut (), output| self.runner.block_on(async { drop(output) });
        let routine = Batched::new(Hooks::new(()), make_input, body, drop_output);
        self.bencher.time(routine.inputs_at_once(size.inputs_at_once()));
    }

    /// As [`Bencher::iter_with_large_drop`].
    pub fn iter_with_large_drop<O, R: FnMut() -> F, F: Future<Output = O>>(&mut self, mut routine: R) {
        self.iter_batched(|| (), |()| routine(), BatchSize::SmallInput);
    }

    /// As [`Bencher::iter_with_setup`].
    pub fn iter_with_setup<I, O, S: FnMut() -> I, R: FnMut(I) -> F, F: Future<Output = O>>(
        &mut self,
        setup: S,
        routine: R,
    ) {
        self.iter_batched(setup, routine, BatchSize::PerIteration);
    }

    /// As [`Bencher::iter_with_large_setup`].
    pub fn iter_with_large_setup<I, O, S: FnMut() -> I, R: FnMut(I) -> F, F: Future<Output = O>>(
        &mut self,
        setup: S,
        routine: R,
    ) {
        self.iter_batched(setup, routine, BatchSize::SmallInput);
    }
}
