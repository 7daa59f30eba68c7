//! The one rule for warm-up: a fork makes enough calls to trigger its last tier, and then waits for the compiler.
//!
//! A pilot cannot know how many calls that takes, so it makes as many as any body has needed, and always waits. It
//! tells later forks how many it took. A later fork that is still a whole tier slower than its pilot then warms up as
//! a pilot does, until it has caught up. The pilot may have been lucky: in one fork of fifteen, V8 compiles `reduce`
//! after 1,000 calls instead of 23,000.

use crate::batching::CallTime;
use crate::pace::Pace;
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::{Language, Timed};
use tickbench_analysis::warm_up::{Settling, TIER_FACTOR, TOP_TIER_CALLS, best_call_ns};
use tickbench_model::record::{Batch, Fork};

/// A fork makes this many times the calls that its pilot took to settle. So does the pilot, to be sure of it.
const MARGIN: f64 = 2.0;
/// Calls only trigger a tier, and another thread compiles it. A pilot gives that thread this long.
const COMPILE_NS: f64 = 100e6;
/// A busy machine can hold that thread up for this many times as long.
const HELD_UP_FACTOR: f64 = 5.0;
/// How long a fork that lags a tier behind a rival may take over its calls. Cut short, it could lose unfairly.
const PATIENCE_NS: f64 = 6e9;
/// How long a fork may spend on making inputs until a JIT has seen enough of its calls.
const LONGEST_MAKING_NS: f64 = 2e9;
/// V8 optimises a wasm function once it has run 13 million bytes of its code. This many calls of 50 bytes do that.
const WASM_TOP_TIER_CALLS: f64 = 260_000.0;

/// What a case's pilot found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// The calls that it made before it first came near its final speed.
    pub calls: f64,
    /// `None` for the empty loop, which has no pilot.
    pub final_call_ns: Option<f64>,
    /// A fork has made all the calls that a pilot makes, and stayed a tier behind. So later forks need not try.
    pub has_slow_forks: bool,
}

impl Goal {
    pub fn of_pilot(pilot: &Fork, step_ns: f64) -> Goal {
        let settling = Settling::of(&pilot.warmup, step_ns);
        Goal { calls: settling.calls, final_call_ns: Some(settling.final_call_ns), has_slow_forks: false }
    }

    pub fn learn_from(&mut self, fork: &Fork, step_ns: f64) {
        let calls: f64 = fork.warmup.iter().map(|batch| batch.calls()).sum();
        self.has_slow_forks |=
            calls >= TOP_TIER_CALLS && self.is_far_ahead_of(best_call_ns(&fork.warmup, step_ns));
    }

    fn is_far_ahead_of(&self, call_ns: f64) -> bool {
        self.final_call_ns.is_some_and(|final_ns| call_ns > TIER_FACTOR * final_ns)
    }
}

/// What a round's warm-ups have in common.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub pace: Pace,
    pub step_ns: f64,
    /// A pilot whose timings still fall gives up after this long.
    pub limit_ns: f64,
    /// The longest that the run's budget lets a fork wait for a tier.
    pub affordable_ns: f64,
}

/// How far one fork has come.
#[derive(Default)]
pub(crate) struct Progress {
    language: Language,
    /// A pilot has none.
    goal: Option<Goal>,
    pub spent_ns: f64,
    /// The batches that had their full size.
    pub full_batches: u32,
    calls: f64,
    timed_ns: f64,
    best_call_ns: f64,
    /// How long it had run when it had made the calls that trigger its last tier.
    triggered_ns: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Warming,
    Warm,
    /// Its timings were still falling when its time was up.
    Unsettled,
    /// Its inputs take so long to make that a JIT would not compile it in time.
    Cold,
}

impl Progress {
    pub fn new(language: Language, goal: Option<Goal>) -> Progress {
        Progress { language, goal, best_call_ns: f64::MAX, ..Progress::default() }
    }

    /// A batch counts for a share of its planned length at least, or a body that takes no time would never be warm.
    pub fn add(&mut self, batch: Batch, timed: &Timed, length_ns: f64, step_ns: f64) {
        self.spent_ns += ((timed.wall_ns + timed.restart_ns) as f64).max(length_ns / 4.0);
        self.calls += batch.calls();
        self.timed_ns += batch.ns();
        self.best_call_ns = self.best_call_ns.min(best_call_ns([&batch], step_ns));
    }

    /// Its best time for a call, over its pilot's if it has one. A random input raises that of all rivals alike.
    pub fn lag(&self) -> f64 {
        self.best_call_ns / self.goal.and_then(|goal| goal.final_call_ns).unwrap_or(1.0)
    }
}

impl Rule {
    /// Where a fork stands, if the least [`lag`](Progress::lag) among its round's rivals is `least_lag`.
    pub fn state(&self, fork: &mut Progress, call: CallTime, batches: &[Batch], least_lag: f64) -> State {
        if fork.full_batches == 0 || fork.spent_ns < self.pace.warm_up_ns {
            return State::Warming;
        }
        match self.time_until_hot_ns(fork, call) {
            0.0 => {}
            left_ns if left_ns < LONGEST_MAKING_NS => return State::Warming,
            _ => return State::Cold,
        }
        let (calls, wait_ns) = self.needs(fork, call, least_lag);
        if fork.calls < calls {
            fork.triggered_ns = None;
            return State::Warming;
        }
        let triggered_ns = if calls > 0.0 { *fork.triggered_ns.get_or_insert(fork.spent_ns) } else { 0.0 };
        if fork.spent_ns < (triggered_ns + wait_ns).min(self.affordable_ns) {
            return State::Warming;
        }
        if fork.goal.is_some() {
            State::Warm
        } else {
            self.state_of_pilot(fork, batches, triggered_ns + wait_ns)
        }
    }

    /// How much longer it takes until a JIT finds the case hot. A JIT counts only the time in the case itself, which
    /// is tiny between expensive inputs.
    fn time_until_hot_ns(&self, fork: &Progress, call: CallTime) -> f64 {
        let enough_calls = if fork.language == Language::Js { TOP_TIER_CALLS } else { WASM_TOP_TIER_CALLS };
        let for_time = (self.pace.warm_up_ns / 2.0 - fork.timed_ns) / call.timed_ns;
        let calls_left = for_time.min(enough_calls - fork.calls);
        if self.pace.has_jit && calls_left > 0.0 { calls_left * call.wall_ns } else { 0.0 }
    }

    /// The calls to make, and how long to wait after them.
    fn needs(&self, fork: &Progress, call: CallTime, least_lag: f64) -> (f64, f64) {
        let goal = fork.goal.unwrap_or_default();
        let is_behind = goal.is_far_ahead_of(fork.best_call_ns);
        if !self.pace.has_jit || fork.goal.is_some() && !is_behind {
            return (MARGIN * goal.calls, 0.0);
        }
        let (most_ns, wait_ns) = match fork.lag() > TIER_FACTOR * least_lag {
            true => (PATIENCE_NS.min(self.affordable_ns), HELD_UP_FACTOR * COMPILE_NS),
            false => (self.limit_ns / MARGIN, COMPILE_NS),
        };
        let calls_left = TOP_TIER_CALLS - fork.calls;
        let is_in_reach = calls_left <= 0.0 || fork.spent_ns + calls_left * call.wall_ns < most_ns;
        // Only JavaScript has tiers that take so many calls.
        if fork.language == Language::Js && is_in_reach && !goal.has_slow_forks {
            (TOP_TIER_CALLS.max(MARGIN * goal.calls), wait_ns)
        } else {
            (MARGIN * goal.calls, if is_behind { wait_ns } else { 0.0 })
        }
    }

    /// A pilot also goes on while its timings fall. It takes three batches to see that.
    fn state_of_pilot(&self, fork: &Progress, batches: &[Batch], compiled_ns: f64) -> State {
        let is_long_enough =
            fork.spent_ns >= self.pace.pilot_ns.min(self.affordable_ns) && batches.len() >= 3;
        if is_long_enough && fork.calls >= MARGIN * Settling::of(batches, self.step_ns).calls {
            State::Warm
        } else if fork.spent_ns < self.limit_ns.max(MARGIN * compiled_ns) {
            State::Warming
        } else if batches.len() > 3 {
            State::Unsettled
        } else {
            State::Warm
        }
    }
}
