//! From a record to figures and verdicts. Pure, and linear in the size of the record.

mod diagnose;
mod lane;
mod percentiles;
mod spikes;
mod sweep;
mod weights;

pub use diagnose::Diagnosis;
pub use lane::Lane;
pub use percentiles::Percentiles;
pub use sweep::Sweep;

use crate::host::plan::Plan;
use crate::protocol::{Answer, Facts, Profile};
use crate::record::{Record, Round};
use crate::stats::{Estimate, Interval, Outliers};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// All that a record says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Analysis {
    /// One for each set on each target, targets varying fastest.
    pub blocks: Vec<Block>,
    /// Cases that were run at several values of a numeric param.
    pub sweeps: Vec<Sweep>,
}

/// One set on one target.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    /// Index into the record's sets.
    pub set: usize,
    /// Index into the record's targets.
    pub target: usize,
    /// The set's settings.
    pub plan: Plan,
    /// The set is not meant for this target.
    pub is_skipped: bool,
    /// The rounds that count.
    pub rounds: usize,
    /// The time that they took.
    pub spent_ns: f64,
    /// One for each case of the set.
    pub rows: Vec<Row>,
    /// The empty loop. It is shown, never subtracted.
    pub floor: Option<Row>,
    /// Each later case against the first that did not fail.
    pub comparisons: Vec<Comparison>,
}

/// One case on one target. Times are per operation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// Index into the record's cases.
    pub case: usize,
    /// The mean over forks, rare costs included. Absent if the case failed or has not run.
    pub time_ns: Option<Interval>,
    /// One value for each fork.
    pub forks_ns: Vec<f64>,
    /// The median batch.
    pub median_ns: f64,
    /// The interquartile range of the batches.
    pub spread_ns: f64,
    /// How many batches were timed.
    pub batches: usize,
    /// Batches beyond Tukey's fences. They are counted in the time.
    pub outliers: Outliers,
    /// In sample-time mode, the distribution.
    pub percentiles: Option<Percentiles>,
    /// What the case says about itself.
    pub facts: Facts,
    /// Operations in one call of the body.
    pub ops_per_call: f64,
    /// Allocations and counters.
    pub profile: Option<Profile>,
    /// What it returned, if every fork that was asked returned the same.
    pub answer: Option<Answer>,
    /// Reasons to doubt the figure.
    pub diagnoses: Vec<Diagnosis>,
    /// Why it failed.
    pub error: Option<String>,
}

/// An interval within this share of the threshold nearly always decides, unless the truth lies near the threshold.
const DECIDING_SHARE: f64 = 0.5;

/// What a comparison comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The candidate takes less time, beyond the noise threshold.
    Faster,
    /// The candidate takes more time, beyond the noise threshold.
    Slower,
    /// The whole interval lies within the noise threshold.
    Same,
    /// None of those can be said.
    Unsure,
}

impl Verdict {
    /// Judges the ratio of the candidate's time to the baseline's.
    pub fn of(ratio: Option<Interval>, threshold: f64) -> Verdict {
        match ratio {
            Some(Interval { estimate, bounds: Some((low, high)) }) => match () {
                () if low > 1.0 && estimate > 1.0 + threshold => Verdict::Slower,
                () if high < 1.0 && estimate < 1.0 - threshold => Verdict::Faster,
                () if low >= 1.0 - threshold && high <= 1.0 + threshold => Verdict::Same,
                () => Verdict::Unsure,
            },
            _ => Verdict::Unsure,
        }
    }

    /// Its name in JSON.
    pub fn code(self) -> &'static str {
        ["faster", "slower", "same", "unsure"][self as usize]
    }
}

/// One case against another.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Index into the record's cases.
    pub baseline: usize,
    /// Index into the record's cases.
    pub candidate: usize,
    /// The ratio with its standard error, for tests at other levels.
    pub estimate: Option<Estimate>,
    /// The candidate's time over the baseline's. Absent if either reads 0.
    pub ratio: Option<Interval>,
    /// The chance of a difference this large between identical cases.
    pub p_value: Option<f64>,
    /// What it comes to.
    pub verdict: Verdict,
    /// If unsure, about how many rounds in all would decide.
    pub rounds_to_resolve: Option<usize>,
}

impl Comparison {
    /// Judges a ratio that rests on `rounds` rounds.
    pub fn new(
        baseline: usize,
        candidate: usize,
        estimate: Option<Estimate>,
        rounds: usize,
        plan: &Plan,
    ) -> Comparison {
        let ratio = estimate.map(|estimate| estimate.interval(plan.level));
        let verdict = Verdict::of(ratio, plan.threshold);
        let rounds_to_resolve = ratio.filter(|_| verdict == Verdict::Unsure).and_then(|ratio| {
            let effect = ratio.estimate.ln().abs();
            let deciding_width = (0.7 * effect).max(DECIDING_SHARE * plan.threshold).max(1e-4);
            let factor = (ratio.relative_half_width()? / deciding_width).powi(2).max(2.0);
            Some((rounds as f64 * factor).ceil() as usize)
        });
        let p_value = estimate.and_then(Estimate::p_value);
        Comparison { baseline, candidate, estimate, ratio, p_value, verdict, rounds_to_resolve }
    }
}

impl Block {
    /// The row of one case.
    pub fn row(&self, case: usize) -> Option<&Row> {
        self.rows.iter().find(|row| row.case == case)
    }

    /// The comparison in which a case is the candidate.
    pub fn comparison(&self, case: usize) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| comparison.candidate == case)
    }
}

/// Analyses a record that has passed [`Record::validate`].
pub fn analyse(record: &Record) -> Analysis {
    let mut by_lane: Vec<Vec<&Round>> = vec![Vec::new(); record.sets.len() * record.targets.len()];
    let mut by_floor: BTreeMap<(usize, usize), Vec<&crate::record::Fork>> = BTreeMap::new();
    for round in &record.rounds {
        by_lane[round.set * record.targets.len() + round.target].push(round);
        let floor = record.sets[round.set].floor.filter(|_| round.dropped.is_none());
        for fork in round.forks.iter().filter(|fork| Some(fork.case) == floor) {
            by_floor.entry((fork.case, round.target)).or_default().push(fork);
        }
    }
    let mut floors: BTreeMap<(usize, usize), Option<Row>> = BTreeMap::new();
    let mut blocks = Vec::with_capacity(by_lane.len());
    for (index, rounds) in by_lane.into_iter().enumerate() {
        let (set_index, target) = (index / record.targets.len(), index % record.targets.len());
        let set = &record.sets[set_index];
        let plan = Plan::parse(&set.settings).unwrap_or_default();
        let lane = Lane::new(set, &plan, rounds.into_iter());
        // The empty loop as it was in this set's own rounds, or else as it was in the whole run.
        let floor = lane.floor_row().or_else(|| {
            let key = (set.floor?, target);
            floors.entry(key).or_insert_with(|| Some(lane::plain_row(by_floor.get(&key)?, &plan))).clone()
        });
        let mut rows = lane.rows();
        diagnose::diagnose(&lane, record, target, &mut rows);
        let (rounds, spent_ns, comparisons) = (lane.rounds.len(), lane.spent_ns(), lane.comparisons());
        let is_skipped = !record.runs_on(set_index, &plan, target);
        blocks.push(Block {
            set: set_index,
            target,
            is_skipped,
            rounds,
            spent_ns,
            rows,
            floor,
            comparisons,
            plan,
        });
    }
    let sweeps = sweep::find_sweeps(record, &mut blocks);
    Analysis { blocks, sweeps }
}
