//! How long a pilot runs, and what every later fork must reach before it is timed.

use crate::sizing::Sizer;
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::Language;
use tickbench_analysis::warm_up::{
    Settling, TIER_FACTOR, TOP_TIER_CALLS, WARM_FACTOR, best_call_ns, calls_to_reach,
};
use tickbench_model::record::{Batch, Fork, Round};

/// A fork makes this many times the calls that its pilot took to settle. So does the pilot, to be sure of it.
const MARGIN: f64 = 2.0;
/// The longest wait for the JIT's top tier, for a case that is far slower than a rival. Without the wait, it could be
/// called many times slower only because it is not yet compiled.
const TOP_TIER_PATIENCE_NS: f64 = 6e9;
/// Calls only trigger compilation, which runs on another thread. A pilot gives that thread this long.
const COMPILE_NS: f64 = 100e6;
/// The same for a case that is far slower than a rival.
const SUSPECT_COMPILE_NS: f64 = 500e6;
/// How much longer than usual a fork may warm up when it is a whole tier behind the others.
const MISSING_TIER_PATIENCE_NS: f64 = 2e9;
/// V8 optimises a wasm function once it has run 13 million bytes of its code. This many calls of a body of 50 bytes do that.
const WASM_TOP_TIER_CALLS: f64 = 260_000.0;
/// Fewer batches cannot show whether the timings fall.
const FEWEST_BATCHES: usize = 3;

/// What every fork of a set does before its turns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WarmUp {
    /// Every case runs for this long, which is what the slowest to settle takes to make its calls.
    pub shared_ns: f64,
    pub goals: Vec<Goal>,
}

/// What one case's forks must reach.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub case: usize,
    /// The fewest calls, since a busy machine makes fewer in the shared time.
    pub calls: f64,
    /// The best speed of its pilot, if that proved one.
    pub pilot_call_ns: Option<f64>,
    /// The best speed of any of its forks so far.
    pub best_call_ns: Option<f64>,
}

impl Goal {
    /// Whether a fork has shown the best speed of its case, and gone on for the margin since. It then need not make
    /// all its pilot's calls, which are too many if the machine itself sped up late in the pilot.
    pub(crate) fn is_met_by_speed(&self, fork: &Fork, calls: f64, step_ns: f64) -> bool {
        let to_reach = self.best_call_ns.and_then(|best_ns| calls_to_reach(&fork.warmup, best_ns, step_ns));
        !fork.has_expensive_inputs && to_reach.is_some_and(|to_reach| calls >= MARGIN * to_reach)
    }
}

/// The best speed that a fork has proved.
pub(crate) fn proven_call_ns(fork: &Fork, step_ns: f64) -> Option<f64> {
    (!fork.has_expensive_inputs).then(|| best_call_ns(fork.warmup.iter().chain(&fork.batches), step_ns))
}

impl WarmUp {
    /// The goals that a pilot's warm-up sets. Its turns are then held against them, as any later round's are.
    pub fn of_pilot(pilot: &Round) -> WarmUp {
        let before_turns = |fork: &Fork| Fork { batches: Vec::new(), ..fork.clone() };
        let mut warm_up = WarmUp::default();
        warm_up.raise_to(&Round { forks: pilot.forks.iter().map(before_turns).collect(), ..pilot.clone() });
        warm_up
    }

    /// Sets the goals from a whole round, as if it were all a pilot's warm-up. Goals never fall.
    pub fn raise_to(&mut self, pilot: &Round) {
        for fork in &pilot.forks {
            let settling = Settling::of(&[&fork.warmup[..], &fork.batches].concat(), pilot.step_ns);
            let call_ns = proven_call_ns(fork, pilot.step_ns);
            // All cases warm up for the same time. Otherwise one pilot's luck would bias every fork of its case in
            // the same way.
            let with_margin_ns = settling.spent_ns + (MARGIN - 1.0) * settling.calls * settling.final_call_ns;
            self.shared_ns = self.shared_ns.max(with_margin_ns);
            let calls = MARGIN * settling.calls;
            match self.goals.iter_mut().find(|goal| goal.case == fork.case) {
                Some(goal) => (goal.calls, goal.pilot_call_ns) = (goal.calls.max(calls), goal.best_call_ns),
                None => self.goals.push(Goal {
                    case: fork.case,
                    calls,
                    pilot_call_ns: call_ns,
                    best_call_ns: call_ns,
                }),
            }
        }
    }

    /// Takes in the speeds that a later round's forks reached.
    pub fn note_speeds(&mut self, round: &Round) {
        for goal in &mut self.goals {
            let Some(fork) = round.fork_of(goal.case) else { continue };
            goal.best_call_ns =
                goal.best_call_ns.into_iter().chain(proven_call_ns(fork, round.step_ns)).reduce(f64::min);
        }
    }

    /// Whether a fork has reached a tier that the pilot did not. The forks before it were then not warm.
    pub fn has_met_new_tier(&self) -> bool {
        let mut speeds = self.goals.iter().filter_map(|goal| goal.pilot_call_ns.zip(goal.best_call_ns));
        speeds.any(|(pilot_ns, best_ns)| pilot_ns / TIER_FACTOR > best_ns)
    }

    /// The empty loop has no goal.
    pub fn goal_of(&self, case: usize) -> Option<Goal> {
        self.goals.iter().find(|goal| goal.case == case).copied()
    }
}

/// How much longer than usual a fork may warm up. `lag` is its best time over its case's best, and
/// `least_lag` the least among its rivals and itself, which may be the machine's doing.
///
/// A fork that is still behind after that is timed as it is: some forks are slower for good.
pub(crate) fn patience_ns(lag: f64, least_lag: f64, usual_ns: f64) -> f64 {
    if lag > TIER_FACTOR {
        MISSING_TIER_PATIENCE_NS.max(usual_ns)
    } else if lag > WARM_FACTOR * least_lag.max(1.0) {
        usual_ns
    } else {
        0.0
    }
}

/// How much more warm-up a JIT needs, in wall time. A JIT counts only the time in the case itself, which is tiny
/// between expensive inputs. `least_ns` is how long any other case runs.
pub(crate) fn time_until_compiled_ns(
    batches: &[Batch],
    sizer: &Sizer,
    least_ns: f64,
    language: Language,
) -> f64 {
    let top_tier_calls = if language == Language::Js { TOP_TIER_CALLS } else { WASM_TOP_TIER_CALLS };
    let calls: f64 = batches.iter().map(|batch| batch.calls()).sum();
    let by_time = least_ns / sizer.call_ns();
    (top_tier_calls.min(by_time) - calls).max(0.0) * sizer.call_wall_ns()
}

/// Decides when one case's pilot ends.
pub(crate) struct Pilot {
    /// It runs for this long at least.
    pub least_ns: f64,
    /// It gives up after this long.
    pub limit_ns: f64,
    /// The longest that the run's budget lets it wait for a tier.
    pub affordable_ns: f64,
    pub is_javascript: bool,
    pub step_ns: f64,
    /// How long it had run when it had made the calls that ask for the top tier.
    pub top_tier_asked_ns: Option<f64>,
}

/// How far a fork has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub calls: f64,
    pub spent_ns: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PilotState {
    Running,
    Settled,
    /// Its timings were still falling when its time was up.
    Unsettled,
}

impl Pilot {
    /// Where it stands after `batches`, if a call of the fastest case takes `fastest_ns`.
    pub fn state(&mut self, batches: &[Batch], done: Progress, sizer: &Sizer, fastest_ns: f64) -> PilotState {
        let is_suspect = batches.len() >= FEWEST_BATCHES && sizer.call_ns() > TIER_FACTOR * fastest_ns;
        if self.is_javascript && self.awaits_top_tier(done, sizer.call_wall_ns(), is_suspect) {
            return PilotState::Running;
        }
        let is_long_enough = done.spent_ns >= self.least_ns && batches.len() >= FEWEST_BATCHES;
        if is_long_enough && done.calls >= MARGIN * Settling::of(batches, self.step_ns).calls {
            PilotState::Settled
        } else if done.spent_ns < self.limit_ns {
            PilotState::Running
        } else if batches.len() > FEWEST_BATCHES {
            PilotState::Unsettled
        } else {
            PilotState::Settled
        }
    }

    /// Whether the top tier may still come, soon enough to wait for. Waiting moves the pilot's limit.
    fn awaits_top_tier(&mut self, done: Progress, call_ns: f64, is_suspect: bool) -> bool {
        if done.calls < TOP_TIER_CALLS {
            let needed_ns = done.spent_ns + (TOP_TIER_CALLS - done.calls) * call_ns;
            if is_suspect && needed_ns < TOP_TIER_PATIENCE_NS.min(self.affordable_ns) {
                self.limit_ns = self.limit_ns.max(MARGIN * needed_ns);
            }
            return MARGIN * needed_ns <= self.limit_ns;
        }
        let asked_ns = *self.top_tier_asked_ns.get_or_insert(done.spent_ns);
        let compile_ns = if is_suspect { SUSPECT_COMPILE_NS } else { COMPILE_NS };
        let compiled_ns = (asked_ns + compile_ns).min(self.affordable_ns);
        if done.spent_ns < compiled_ns {
            self.limit_ns = self.limit_ns.max(MARGIN * done.spent_ns);
        }
        done.spent_ns < compiled_ns
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sizing::ClockLimits;
    use tickbench_abi::protocol::Timed;

    #[test]
    fn between_expensive_inputs_wasm_needs_more_calls_than_javascript() {
        let (calls, mut sizer) = (40_000, Sizer::default());
        let timed = Timed { ns: 1_000_000, wall_ns: 1_200_000_000, ..Timed::default() };
        sizer.observe(calls, &timed, ClockLimits { step_ns: 5e3, read_ns: 100.0 }, 3e6);
        let left_ns = |language| time_until_compiled_ns(&[Batch(0, calls, timed.ns)], &sizer, 10e6, language);
        assert_eq!([Language::Js, Language::Rust].map(left_ns), [0.0, 220_000.0 * 30e3]);
    }
}
