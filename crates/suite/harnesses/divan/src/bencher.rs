//! divan's timing loops, as tickbench's. As in divan, outputs are dropped outside the timing.

use crate::counter::{Count, Counter, IntoCounter};
use std::marker::PhantomData;
use std::mem::needs_drop;
use tickbench_harness_common::{ByValue, Facts, InPlace, Timer, batched, looped};

/// A counter of inputs is averaged over this many.
const COUNTED_INPUTS: u32 = 16;

type InputCounter<'b, I> = Box<dyn Fn(&I, &mut Facts) + 'b>;

/// Takes the code to time.
#[must_use = "a benchmark must be given a body"]
pub struct Bencher<'a, 'b, Inputs = ()> {
    timer: &'a Timer,
    facts: Facts,
    inputs: Inputs,
    borrows: PhantomData<&'b ()>,
}

/// What makes the inputs, and what counts them.
pub struct WithInputs<'b, G, I> {
    make: G,
    counters: Vec<InputCounter<'b, I>>,
}

impl<Inputs> Bencher<'_, '_, Inputs> {
    pub fn counter<C: IntoCounter>(mut self, counter: C) -> Self {
        counter.into_counter().declare(&mut self.facts);
        self
    }
}

impl<'a, 'b> Bencher<'a, 'b> {
    pub(crate) fn new(timer: &'a Timer, facts: Facts) -> Self {
        Bencher { timer, facts, inputs: (), borrows: PhantomData }
    }

    pub fn bench<O, B: Fn() -> O + Sync>(self, body: B) {
        if needs_drop::<O>() {
            self.with_inputs(|| ()).bench_values(|()| body());
        } else {
            self.timer.time_on_threads(|| looped(&body), self.facts);
        }
    }

    pub fn bench_local<O, B: FnMut() -> O>(self, mut body: B) {
        if needs_drop::<O>() {
            self.with_inputs(|| ()).bench_local_values(|()| body());
        } else {
            self.timer.time(looped(body), self.facts);
        }
    }

    /// A bound on `make` here would decide which kind of closure it is.
    pub fn with_inputs<I, G>(self, make: G) -> Bencher<'a, 'b, WithInputs<'b, G, I>> {
        let inputs = WithInputs { make, counters: Vec::new() };
        Bencher { timer: self.timer, facts: self.facts, inputs, borrows: PhantomData }
    }
}

impl<'b, I, G: FnMut() -> I> Bencher<'_, 'b, WithInputs<'b, G, I>> {
    pub fn input_counter<C: IntoCounter, F: Fn(&I) -> C + Sync + 'b>(mut self, count: F) -> Self {
        self.inputs.counters.push(Box::new(move |input, facts| count(input).into_counter().declare(facts)));
        self
    }

    pub fn count_inputs_as<C: Counter + From<u64>>(self) -> Self
    where
        I: Count,
    {
        self.input_counter(|input| C::from(input.count()))
    }

    /// The facts, with what the inputs' counters say on average.
    fn counted_facts(&mut self) -> Facts {
        let (mut bytes, mut elements) = (None, None);
        let inputs =
            if self.inputs.counters.is_empty() || !self.timer.is_timed() { 0 } else { COUNTED_INPUTS };
        for _ in 0..inputs {
            let (input, mut one) = ((self.inputs.make)(), Facts::default());
            self.inputs.counters.iter().for_each(|count| count(&input, &mut one));
            let add =
                |sum: Option<f64>, count: Option<f64>| Some(sum.unwrap_or(0.0) + count? / f64::from(inputs));
            (bytes, elements) = (add(bytes, one.bytes), add(elements, one.elements));
        }
        Facts {
            bytes: bytes.or(self.facts.bytes),
            elements: elements.or(self.facts.elements),
            ..Facts::default()
        }
    }

    pub fn bench_values<O, B: Fn(I) -> O + Sync>(mut self, body: B)
    where
        G: Fn() -> I + Sync,
    {
        let (facts, make) = (self.counted_facts(), &self.inputs.make);
        self.timer.time_on_threads(|| batched(make, ByValue(|_: &mut (), input| body(input)), None), facts);
    }

    pub fn bench_refs<O, B: Fn(&mut I) -> O + Sync>(mut self, body: B)
    where
        G: Fn() -> I + Sync,
    {
        let (facts, make) = (self.counted_facts(), &self.inputs.make);
        self.timer.time_on_threads(|| batched(make, InPlace(&body), None), facts);
    }

    pub fn bench_local_values<O, B: FnMut(I) -> O>(mut self, mut body: B) {
        let facts = self.counted_facts();
        self.timer.time(batched(self.inputs.make, ByValue(|_: &mut (), input| body(input)), None), facts);
    }

    pub fn bench_local_refs<O, B: FnMut(&mut I) -> O>(mut self, body: B) {
        let facts = self.counted_facts();
        self.timer.time(batched(self.inputs.make, InPlace(body), None), facts);
    }
}
