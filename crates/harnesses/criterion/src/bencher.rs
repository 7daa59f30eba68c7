//! criterion's timing loops, as tickbench's. None returns: the fork is served from inside the call.

use crate::measurement::{Measurement, WallTime};
use std::marker::PhantomData;
use std::time::Duration;
use tickbench::__private::protocol::Facts;
use tickbench::__private::{Batched, ByValue, Feed, Hooks, InPlace, Looped, park};

/// How many inputs are made at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BatchSize {
    /// As many as fit the memory budget.
    SmallInput,
    /// At most 64.
    LargeInput,
    /// One.
    PerIteration,
    /// As many as fit the memory budget.
    NumBatches(u64),
    /// This many.
    NumIterations(u64),
}

/// Takes the code to time.
pub struct Bencher<'a, M: Measurement = WallTime> {
    facts: Facts,
    measurement: PhantomData<&'a M>,
}

impl<M: Measurement> Bencher<'_, M> {
    pub(crate) fn new(facts: Facts) -> Self {
        Bencher { facts, measurement: PhantomData }
    }

    /// Times `routine` and the dropping of its output.
    pub fn iter<O, R: FnMut() -> O>(&mut self, mut routine: R) {
        park(Box::new(Looped::new(Hooks::new(()), move |_: &mut ()| routine())), self.facts.clone())
    }

    /// Times `routine` on inputs made beforehand. Its outputs are dropped afterwards.
    pub fn iter_batched<I, O, S: FnMut() -> I, R: FnMut(I) -> O>(
        &mut self,
        setup: S,
        mut routine: R,
        size: BatchSize,
    ) {
        self.feed(setup, ByValue(move |_: &mut (), input| routine(input)), size);
    }

    /// As [`iter_batched`](Self::iter_batched), with the inputs dropped afterwards too.
    pub fn iter_batched_ref<I, O, S: FnMut() -> I, R: FnMut(&mut I) -> O>(
        &mut self,
        setup: S,
        routine: R,
        size: BatchSize,
    ) {
        self.feed(setup, InPlace(routine), size);
    }

    fn feed<I>(&mut self, mut setup: impl FnMut() -> I, routine: impl Feed<(), I>, size: BatchSize) {
        let inputs_at_once = match size {
            BatchSize::SmallInput | BatchSize::NumBatches(_) => None,
            BatchSize::LargeInput => Some(64),
            BatchSize::PerIteration => Some(1),
            BatchSize::NumIterations(count) => Some(count as usize),
        };
        let batched = Batched::new(Hooks::new(()), move |_: &mut ()| setup(), routine, |_: &mut (), _| {});
        park(Box::new(batched.inputs_at_once(inputs_at_once)), self.facts.clone())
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

    /// Not supported: the case fails, and the others run.
    pub fn iter_custom<R: FnMut(u64) -> Duration>(&mut self, _: R) {
        panic!("`iter_custom` is not supported: it reads a clock of its own");
    }
}
