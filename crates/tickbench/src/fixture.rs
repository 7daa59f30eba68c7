//! State with setup and teardown at each of JMH's three levels.

use crate::bench::Bench;
use crate::routine::{Batched, ByValue, Looped, debug_text};
use std::fmt::Debug;
use tickbench_core::fork::Step;

type Hook<S> = Option<Box<dyn FnMut(&mut S)>>;

/// A state and what runs on it outside the timing.
pub struct Hooks<S> {
    pub(crate) state: S,
    before_iteration: Hook<S>,
    after_iteration: Hook<S>,
    after_trial: Hook<S>,
}

impl<S> Hooks<S> {
    /// A state with no hooks.
    pub fn new(state: S) -> Hooks<S> {
        Hooks { state, before_iteration: None, after_iteration: None, after_trial: None }
    }

    pub(crate) fn step(&mut self, step: Step) {
        let hook = match step {
            Step::BeginIteration => &mut self.before_iteration,
            Step::EndIteration => &mut self.after_iteration,
            Step::Prepare | Step::Finish => return,
        };
        hook.iter_mut().for_each(|hook| hook(&mut self.state));
    }

    pub(crate) fn close(&mut self) {
        self.after_trial.iter_mut().for_each(|hook| hook(&mut self.state));
    }
}

/// A case's state with its setup and teardown, none of which is timed.
///
/// A **trial** is the life of a case in one fork; its setup is the case's own closure. An
/// **iteration** is one batch of calls, warm-up included. An **invocation** is one call.
///
/// ```
/// # let mut suite = tickbench::Suite::new("");
/// suite.group("vec").case("push", |b| {
///     b.fixture(Vec::<u8>::new())
///         .before_iteration(|list| list.clear())
///         .after_trial(|list| assert!(list.iter().all(|&byte| byte == 1)))
///         .iter(|list| list.push(1));
/// });
/// ```
#[must_use = "a fixture does nothing until it is given a body"]
pub struct Fixture<'a, S> {
    pub(crate) bench: &'a mut Bench,
    pub(crate) hooks: Hooks<S>,
}

impl<S: 'static> Fixture<'_, S> {
    /// Runs before each batch.
    pub fn before_iteration(mut self, hook: impl FnMut(&mut S) + 'static) -> Self {
        self.hooks.before_iteration = Some(Box::new(hook));
        self
    }

    /// Runs after each batch.
    pub fn after_iteration(mut self, hook: impl FnMut(&mut S) + 'static) -> Self {
        self.hooks.after_iteration = Some(Box::new(hook));
        self
    }

    /// Runs once, before the state is dropped.
    pub fn after_trial(mut self, hook: impl FnMut(&mut S) + 'static) -> Self {
        self.hooks.after_trial = Some(Box::new(hook));
        self
    }

    /// Times `body` on the state. See [`Bench::iter`].
    pub fn iter<O: Debug + 'static>(self, body: impl FnMut(&mut S) -> O + 'static) {
        self.bench.routine = Some(Box::new(Looped::new(self.hooks, body).answering(debug_text)));
    }

    /// Times `body` on a fresh input each call. See [`Bench::iter_batched`].
    pub fn iter_batched<I: 'static, O: Debug + 'static>(
        self,
        make_input: impl FnMut(&mut S) -> I + 'static,
        body: impl FnMut(&mut S, I) -> O + 'static,
    ) {
        self.iter_batched_with_teardown(make_input, body, |_, _| {});
    }

    /// As [`iter_batched`](Self::iter_batched), and hands each output to `teardown`, untimed.
    /// Inputs are made for many calls at once, so the order is all setups, all calls, all teardowns.
    pub fn iter_batched_with_teardown<I: 'static, O: Debug + 'static>(
        self,
        make_input: impl FnMut(&mut S) -> I + 'static,
        body: impl FnMut(&mut S, I) -> O + 'static,
        teardown: impl FnMut(&mut S, O) + 'static,
    ) {
        let batched = Batched::new(self.hooks, make_input, ByValue(body), teardown);
        self.bench.routine = Some(Box::new(batched.answering(debug_text)));
    }
}
