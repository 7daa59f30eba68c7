//! A case's state, with its setup and teardown.

use tickbench_abi::timing::Step;

type Hook<S> = Option<Box<dyn FnMut(&mut S)>>;

/// A state and what runs on it outside the timing.
pub struct Hooks<S> {
    pub(crate) state: S,
    pub(crate) before_iteration: Hook<S>,
    pub(crate) after_iteration: Hook<S>,
    pub(crate) after_trial: Hook<S>,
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
        if let Some(hook) = hook {
            hook(&mut self.state);
        }
    }

    pub(crate) fn close(&mut self) {
        if let Some(hook) = &mut self.after_trial {
            hook(&mut self.state);
        }
    }
}
