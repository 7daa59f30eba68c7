//! How long a pilot runs, and the warm-up that it finds for all later forks.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_analysis::warm_up::{Settling, TIER_FACTOR, TOP_TIER_CALLS};
use tickbench_model::record::{Batch, Round};

/// A fork makes this many times the calls that its pilot took to settle. So does the pilot, to be sure of it.
const MARGIN: f64 = 2.0;
/// The longest wait for the top tier of a case that is far slower than a rival, and so would be
/// called many times slower on the strength of a tier that it may yet leave.
const TOP_TIER_PATIENCE_NS: f64 = 6e9;
/// Fewer batches cannot show whether the timings fall.
const FEWEST_BATCHES: usize = 3;

/// What every fork of a set does before its turns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WarmUp {
    /// Every case runs for this long, which is what the slowest to settle takes to make its calls.
    pub shared_ns: f64,
    /// By case: it also makes this many calls, since tiers come by calls and a busy machine makes fewer.
    pub calls: Vec<(usize, f64)>,
}

impl WarmUp {
    /// What a finished pilot calls for.
    pub fn after(pilot: &Round) -> WarmUp {
        let settlings: BTreeMap<usize, Settling> =
            pilot.forks.iter().map(|fork| (fork.case, Settling::of(&fork.warmup, pilot.step_ns))).collect();
        // If one pilot's luck lengthened only its own case's warm-up, every fork would differ from its rival alike.
        let with_margin_ns = |settling: &Settling| {
            settling.spent_ns + (MARGIN - 1.0) * settling.calls * settling.final_call_ns
        };
        WarmUp {
            shared_ns: settlings.values().map(with_margin_ns).fold(0.0, f64::max),
            calls: settlings.iter().map(|(&case, settling)| (case, MARGIN * settling.calls)).collect(),
        }
    }

    /// The calls that one case must make.
    pub fn calls_of(&self, case: usize) -> f64 {
        self.calls.iter().find(|(of, _)| *of == case).map_or(0.0, |(_, calls)| *calls)
    }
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
    /// Where it stands after `batches`, if a call now takes `call_ns` and the fastest case's `fastest_ns`.
    pub fn state(&mut self, batches: &[Batch], done: Progress, call_ns: f64, fastest_ns: f64) -> PilotState {
        if self.is_javascript && done.calls < TOP_TIER_CALLS {
            let needed_ns = done.spent_ns + (TOP_TIER_CALLS - done.calls) * call_ns;
            let is_suspect = batches.len() >= FEWEST_BATCHES && call_ns > TIER_FACTOR * fastest_ns;
            if is_suspect && needed_ns < TOP_TIER_PATIENCE_NS.min(self.affordable_ns) {
                self.limit_ns = self.limit_ns.max(MARGIN * needed_ns);
            }
            if MARGIN * needed_ns <= self.limit_ns {
                return PilotState::Running;
            }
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
}
