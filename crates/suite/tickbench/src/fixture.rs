//! State with setup and teardown at each of JMH's three levels.

use crate::hooks::Hooks;
use crate::routine::{Batched, ByValue, Looped, Routine, debug_text};
use std::fmt::Debug;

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
    /// Where the finished routine goes.
    pub(crate) routine: &'a mut Option<Box<dyn Routine>>,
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

    /// Times `body` on the state. See [`Bench::iter`](crate::Bench::iter).
    pub fn iter<O: Debug + 'static>(self, body: impl FnMut(&mut S) -> O + 'static) {
        *self.routine = Some(Box::new(Looped::new(self.hooks, body).answering(debug_text)));
    }

    /// Times `body` on a fresh input each call. See [`Bench::iter_batched`](crate::Bench::iter_batched).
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
        *self.routine = Some(Box::new(batched.answering(debug_text)));
    }
}
