//! The timed loops. Each is monomorphic and out of line, and is reached by one dynamic call a batch.

use crate::hooks::Hooks;
use crate::{black_box, heap};
use std::fmt::{Debug, Write};
use tickbench_abi::protocol::{AnswerWriter, Profile};
use tickbench_abi::timing::{Breaks, Step};

/// Inputs made at once stay within this, however many the host asks for.
const MOST_INPUT_BYTES: usize = 256 << 20;
const MOST_INPUTS: usize = 1 << 16;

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
    /// How long the last `run` took by the case's own account, if it times itself.
    fn own_time_ns(&self) -> Option<f64> {
        None
    }
    /// What that account leaves out, if `run` does more than its operations.
    fn breaks(&self) -> Option<Breaks> {
        None
    }
    /// Runs operations and counts their allocations, if those do not go through Rust's allocator.
    fn count_allocations(&mut self, _ops: u32) -> Option<Profile> {
        None
    }
    /// Whether `run` may return before its operations are over, and leave the host to wait for them.
    fn may_leave_work(&self) -> bool {
        false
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

/// How a batched body gets its inputs.
pub trait Feed<S, I> {
    /// What the body returns.
    type Output;
    /// Whether used inputs are still there, to be dropped after the timing.
    const LEAVES_INPUTS: bool;
    /// Calls the body on each input, and keeps its outputs.
    fn feed(&mut self, state: &mut S, inputs: &mut Vec<I>, ops: usize, outputs: &mut Vec<Self::Output>);
}

/// A body that takes its input.
pub struct ByValue<F>(pub F);

impl<S, I, O, F: FnMut(&mut S, I) -> O> Feed<S, I> for ByValue<F> {
    type Output = O;
    const LEAVES_INPUTS: bool = false;

    #[inline(always)]
    fn feed(&mut self, state: &mut S, inputs: &mut Vec<I>, ops: usize, outputs: &mut Vec<O>) {
        outputs.extend(inputs.drain(..ops).map(|input| black_box((self.0)(state, input))));
    }
}

/// A body that borrows its input where it lies, so that a large one is not copied inside the timing.
pub struct InPlace<F>(pub F);

impl<S, I, O, F: FnMut(&mut I) -> O> Feed<S, I> for InPlace<F> {
    type Output = O;
    const LEAVES_INPUTS: bool = true;

    #[inline(always)]
    fn feed(&mut self, _: &mut S, inputs: &mut Vec<I>, ops: usize, outputs: &mut Vec<O>) {
        outputs.extend(inputs[..ops].iter_mut().map(|input| black_box((self.0)(input))));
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
    /// The author's count. It overrides the host's, and the limit on memory.
    inputs_at_once: Option<usize>,
    /// The host's limit for this batch, if it has given one.
    asked_inputs: Option<usize>,
    /// So many inputs are known to fit in memory, and no more than `most_inputs` do.
    fitting_inputs: usize,
    most_inputs: usize,
}

impl<S, M: FnMut(&mut S) -> I, F: Feed<S, I, Output = O>, T: FnMut(&mut S, O), I, O>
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
            asked_inputs: None,
            fitting_inputs: 0,
            most_inputs: (MOST_INPUT_BYTES / size_of::<(I, O)>().max(1)).clamp(1, MOST_INPUTS),
        }
    }

    /// Makes this many inputs at once, if given, in place of as many as the host asks for.
    pub fn inputs_at_once(self, count: Option<usize>) -> Self {
        Batched { inputs_at_once: count.map(|count| count.max(1)), ..self }
    }

    pub(crate) fn answering(self, describe: Describe<O>) -> Self {
        Batched { describe, ..self }
    }

    fn prepare(&mut self, ops: usize) -> usize {
        self.make_inputs(self.inputs_at_once.or(self.asked_inputs).map_or(ops, |count| ops.min(count)));
        self.outputs.reserve(self.inputs.len());
        self.inputs.len().min(ops)
    }

    /// Makes as many of the wanted inputs as fit in memory. Beyond the count that is known to fit, it doubles them
    /// step by step and watches the heap.
    fn make_inputs(&mut self, wanted: usize) {
        let mut make = || (self.make_input)(&mut self.hooks.state);
        let wanted = if self.inputs_at_once.is_some() { wanted } else { wanted.min(self.most_inputs) };
        if wanted <= self.fitting_inputs || self.inputs_at_once.is_some() {
            return self.inputs.resize_with(wanted, make);
        }
        let before_bytes = heap::size_bytes();
        while self.inputs.len() < wanted.min(self.most_inputs) {
            self.inputs.resize_with((2 * self.inputs.len()).clamp(1, wanted), &mut make);
            let grown_bytes = heap::size_bytes()
                .zip(before_bytes)
                .map_or(0, |(now, before)| now.wrapping_sub(before) as i32);
            if grown_bytes > (MOST_INPUT_BYTES / 2) as i32 {
                self.most_inputs = self.inputs.len();
            }
        }
        self.fitting_inputs = self.inputs.len();
    }

    fn finish(&mut self, ops: usize) {
        self.outputs.drain(..).for_each(|output| (self.teardown)(&mut self.hooks.state, output));
        if F::LEAVES_INPUTS {
            self.inputs.drain(..ops);
        }
    }

    #[inline(never)]
    fn timed_loop(&mut self, ops: u32) {
        let Batched { hooks, body, inputs, outputs, .. } = black_box(self);
        body.feed(&mut hooks.state, inputs, ops as usize, outputs);
    }
}

impl<S, M: FnMut(&mut S) -> I, F: Feed<S, I, Output = O>, T: FnMut(&mut S, O), I, O> Routine
    for Batched<S, M, F, T, I, O>
{
    fn step(&mut self, step: Step, ops: u32) -> u32 {
        match step {
            Step::Prepare => return self.prepare(ops as usize) as u32,
            Step::Finish => self.finish(ops as usize),
            Step::BeginIteration => {
                self.asked_inputs = (ops > 0).then_some(ops as usize);
                self.hooks.step(step);
            }
            Step::EndIteration => self.hooks.step(step),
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
