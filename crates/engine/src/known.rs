//! What a set's earlier rounds on one target tell its next one.

use crate::warm_up::Goal;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_model::record::Round;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    pub has_pilot: bool,
    /// Its cases cannot be alive at once.
    pub is_fork_by_fork: bool,
    /// How long its last round took until a first call, for each pair of forks.
    pub start_ns: f64,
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
        let first_batches = round.forks.iter().filter_map(|fork| fork.warmup.first());
        let start_ns = first_batches.map(|batch| batch.at_us() as f64 * 1e3 - batch.ns()).reduce(f64::min);
        self.start_ns = start_ns.unwrap_or(0.0) * 2.0 / round.forks.len().max(2) as f64;
        for fork in &round.forks {
            let case = self.cases.entry(fork.case).or_default();
            if round.is_finished_pilot() {
                case.goal = Goal::of_pilot(fork, round.step_ns);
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
