//! The timed loops. Each is monomorphic and out of line, and is reached by one dynamic call a batch.

use crate::fixture::Hooks;
use crate::{allocator, black_box};
use std::fmt::{Debug, Write};
use tickbench_core::fork::Step;
use tickbench_core::protocol::AnswerWriter;

/// Inputs made at once stay within this, so that they are still in cache when they are used.
const INPUT_BUDGET_BYTES: usize = 1 << 20;
const MAX_INPUTS: usize = 1 << 16;

/// A case that is set up and can run.
pub trait Routine {
    /// Does untimed work, and returns how many of `ops` operations can run next.
    fn step(&mut self, _step: Step, ops: u32) -> u32 {
        ops
    }
    /// Runs prepared operations.
    fn run(&mut self, ops: u32);
    /// Runs one prepared operation and writes what it returned, where that is known.
    fn run_for_answer(&mut self, _answer: &mut AnswerWriter) {
        self.run(1);
    }
    /// Trial-level teardown.
    fn close(&mut self) {}
    /// The address of the timed loop, which in wasm is its index in the function table.
    fn loop_address(&self) -> usize;
}

type Describe<O> = fn(&O, &mut AnswerWriter);

pub(crate) fn debug_text<O: Debug>(output: &O, answer: &mut AnswerWriter) {
    // Only the value's own Debug can fail, and the text so far is then answer enough.
    let _ = write!(answer, "{output:?}");
}

/// Calls a body over and over on one state.
pub struct Looped<S, F, O> {
    hooks: Hooks<S>,
    body: F,
    describe: Describe<O>,
}

impl<S, F: FnMut(&mut S) -> O, O> Looped<S, F, O> {
    /// A routine whose answer is not known.
    pub fn new(hooks: Hooks<S>, body: F) -> Self {
        Looped { hooks, body, describe: |_, _| {} }
    }

    pub(crate) fn answering(self, describe: Describe<O>) -> Self {
        Looped { describe, ..self }
    }

    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        // Once the state has escaped, each black_box may have changed it, so nothing is hoisted.
        let this = black_box(self);
        for _ in 0..ops {
            black_box((this.body)(&mut this.hooks.state));
        }
    }
}

impl<S, F: FnMut(&mut S) -> O, O> Routine for Looped<S, F, O> {
    fn step(&mut self, step: Step, ops: u32) -> u32 {
        self.hooks.step(step);
        ops
    }

    fn run(&mut self, ops: u32) {
        self.timed_loop(ops);
    }

    fn run_for_answer(&mut self, answer: &mut AnswerWriter) {
        (self.describe)(&(self.body)(&mut self.hooks.state), answer);
    }

    fn close(&mut self) {
        self.hooks.close();
    }

    fn loop_address(&self) -> usize {
        Self::timed_loop as fn(&mut Self, u32) as usize
    }
}

/// Calls a body once on each of some inputs made beforehand, and keeps its outputs until afterwards.
pub struct Batched<S, M, F, T, I, O> {
    hooks: Hooks<S>,
    make_input: M,
    body: F,
    teardown: T,
    describe: Describe<O>,
    inputs: Vec<I>,
    outputs: Vec<O>,
    inputs_at_once: Option<usize>,
}

impl<S, M: FnMut(&mut S) -> I, F: FnMut(&mut S, I) -> O, T: FnMut(&mut S, O), I, O>
    Batched<S, M, F, T, I, O>
{
    /// A routine whose answer is not known.
    pub fn new(hooks: Hooks<S>, make_input: M, body: F, teardown: T) -> Self {
        let (inputs, outputs) = (Vec::new(), Vec::new());
        Batched {
            hooks,
            make_input,
            body,
            teardown,
            describe: |_, _| {},
            inputs,
            outputs,
            inputs_at_once: None,
        }
    }

    /// Makes this many inputs at once, in place of as many as fit the memory budget.
    pub fn inputs_at_once(self, count: usize) -> Self {
        Batched { inputs_at_once: Some(count.max(1)), ..self }
    }

    pub(crate) fn answering(self, describe: Describe<O>) -> Self {
        Batched { describe, ..self }
    }

    fn prepare(&mut self, ops: usize) -> usize {
        let mut make = || (self.make_input)(&mut self.hooks.state);
        let at_once = *self.inputs_at_once.get_or_insert_with(|| {
            self.inputs.reserve(1);
            let heap_bytes = allocator::count(|| self.inputs.push(make())).peak_bytes as usize;
            // Under another allocator the heap is out of sight, so assume that inputs are sizeable.
            let unseen_bytes = if allocator::is_installed() { 1 } else { 4096 };
            (INPUT_BUDGET_BYTES / (heap_bytes + unseen_bytes + size_of::<(I, O)>())).clamp(1, MAX_INPUTS)
        });
        self.inputs.resize_with(ops.min(at_once), make);
        self.outputs.reserve(self.inputs.len());
        self.inputs.len()
    }

    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        let Batched { hooks, body, inputs, outputs, .. } = black_box(self);
        outputs.extend(inputs.drain(..ops as usize).map(|input| black_box(body(&mut hooks.state, input))));
    }
}

impl<S, M: FnMut(&mut S) -> I, F: FnMut(&mut S, I) -> O, T: FnMut(&mut S, O), I, O> Routine
    for Batched<S, M, F, T, I, O>
{
    fn step(&mut self, step: Step, ops: u32) -> u32 {
        match step {
            Step::Prepare => return self.prepare(ops as usize) as u32,
            Step::Finish => {
                self.outputs.drain(..).for_each(|output| (self.teardown)(&mut self.hooks.state, output))
            }
            Step::BeginIteration | Step::EndIteration => self.hooks.step(step),
        }
        ops
    }

    fn run(&mut self, ops: u32) {
        self.timed_loop(ops);
    }

    fn run_for_answer(&mut self, answer: &mut AnswerWriter) {
        self.run(1);
        (self.describe)(&self.outputs[0], answer);
    }

    fn close(&mut self) {
        self.hooks.close();
    }

    fn loop_address(&self) -> usize {
        Self::timed_loop as fn(&mut Self, u32) as usize
    }
}

/// Hands the count to a loop of the author's.
pub(crate) struct Repeated<F>(pub F);

impl<F: FnMut(u32) -> O, O> Repeated<F> {
    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        black_box((self.0)(ops));
    }
}

impl<F: FnMut(u32) -> O, O> Routine for Repeated<F> {
    fn run(&mut self, ops: u32) {
        self.timed_loop(ops);
    }

    fn loop_address(&self) -> usize {
        Self::timed_loop as fn(&mut Self, u32) as usize
    }
}
