//! What a set's earlier rounds on one target tell its next one.

use crate::warm_up::Goal;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_model::record::{Round, Stage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub has_pilot: bool,
    /// Its cases cannot be alive at once.
    pub is_fork_by_fork: bool,
    /// How long a pair of its forks took to start and warm up, in its last round that was no pilot.
    pub start_ns: f64,
    /// In cold mode: the longest load and first call of its last round.
    pub slowest_cold_start_ns: f64,
    /// By index in the record.
    pub cases: BTreeMap<usize, KnownCase>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownCase {
    pub goal: Goal,
    pub setup_ns: f64,
    /// It has been found out whether its answers repeat.
    pub has_repeatability: bool,
    /// It does not need the benchmarks before it.
    pub stands_alone: bool,
}

impl Known {
    pub(crate) fn learn_from(&mut self, round: &Round) {
        self.has_pilot |= round.is_finished_pilot();
        self.is_fork_by_fork |= round.is_fork_by_fork;
        let first_turns = round.forks.iter().filter_map(|fork| fork.batches.first());
        let start_ns = first_turns.map(|batch| batch.at_us() as f64 * 1e3 - batch.ns()).reduce(f64::min);
        if let Some(start_ns) = start_ns.filter(|_| round.stage != Stage::Pilot && !round.is_fork_by_fork) {
            self.start_ns = start_ns * 2.0 / round.forks.len().max(2) as f64;
        }
        let cold_forks = round.forks.iter().filter(|fork| fork.facts.load_ns.is_some());
        self.slowest_cold_start_ns = cold_forks.map(|fork| fork.timed_ns()).fold(0.0, f64::max);
        for fork in &round.forks {
            let case = self.cases.entry(fork.case).or_default();
            if round.is_finished_pilot() {
                case.goal = Goal::of_pilot(fork, round.step_ns);
            } else if round.dropped.is_none() {
                case.goal.learn_from(fork, round.step_ns);
            }
            case.setup_ns = fork.setup_us as f64 * 1e3;
            case.has_repeatability |= fork.repeatability.is_some() && round.dropped.is_none();
            case.stands_alone |= fork.stands_alone;
        }
    }

    pub(crate) fn of(&self, case: usize) -> KnownCase {
        self.cases.get(&case).copied().unwrap_or_default()
    }
}
