//! From a record to figures and verdicts. Pure, and linear in the size of the record.

mod comparison;
mod diagnose;
mod percentiles;
mod series;
mod shape;
mod sweep;
pub mod warm_up;

pub use comparison::{Basis, Comparison, Evidence, Verdict};
pub use diagnose::Diagnosis;
pub use percentiles::Percentiles;
pub use series::{Questions, SetRounds};
pub use sweep::Sweep;

use crate::host::plan::{Mode, Plan};
use crate::protocol::{Answer, Facts, Profile};
use crate::record::{Fork, Record, Round};
use crate::stats::{Estimate, Interval, Outliers, Sorted};
use series::Series;
use std::collections::BTreeMap;
use warm_up::{LateTier, Settling};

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
    /// The mean over forks, rare costs included. Absent if no fork finished.
    pub time_ns: Option<Interval>,
    /// Each fork's total time over its total operations.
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
    /// A large speed-up that its pilot met late.
    pub late_tier: Option<LateTier>,
    /// For JavaScript, the calls that its pilot made, if they were too few to rule out a later tier.
    pub calls_short_of_top_tier: Option<f64>,
    /// Reasons to doubt the figure.
    pub diagnoses: Vec<Diagnosis>,
    /// Why it failed.
    pub error: Option<String>,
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
    let targets = record.targets.len();
    let mut rounds_by_block: Vec<Vec<&Round>> = vec![Vec::new(); record.sets.len() * targets];
    for round in &record.rounds {
        rounds_by_block[round.set * targets + round.target].push(round);
    }
    let empty_loops = empty_loops(record);
    let mut blocks = Vec::with_capacity(rounds_by_block.len());
    for (index, rounds) in rounds_by_block.iter().enumerate() {
        let (set, target) = (index / targets, index % targets);
        let mut block = analyse_block(record, set, target, rounds);
        // A set whose own rounds had too little of the empty loop shows it as it was in the whole run.
        block.floor = block.floor.or_else(|| empty_loops.get(&(record.sets[set].floor?, target)).cloned());
        blocks.push(block);
    }
    let sweeps = sweep::find_sweeps(record, &mut blocks);
    Analysis { blocks, sweeps }
}

/// By case and target: each empty loop, over every set that it ran in.
fn empty_loops(record: &Record) -> BTreeMap<(usize, usize), Row> {
    let mut found: BTreeMap<(usize, usize), (usize, Vec<&Fork>)> = BTreeMap::new();
    for round in record.rounds.iter().filter(|round| round.dropped.is_none()) {
        if let Some(fork) = record.sets[round.set].floor.and_then(|case| round.fork_of(case)) {
            found.entry((fork.case, round.target)).or_insert((round.set, Vec::new())).1.push(fork);
        }
    }
    let row = |((case, target), (set, forks)): ((usize, usize), (usize, Vec<&Fork>))| {
        let plan = Plan::parse(&record.sets[set].settings).unwrap_or_default();
        ((case, target), empty_loop_row(&Series::new(case, forks, 1.0), &plan))
    };
    found.into_iter().map(row).collect()
}

fn analyse_block(record: &Record, set_index: usize, target: usize, rounds: &[&Round]) -> Block {
    let plan = Plan::parse(&record.sets[set_index].settings).unwrap_or_default();
    let set = SetRounds::new(&record.sets[set_index], &plan, rounds, record.targets[target].read_ns());
    let compare = |candidate: &Series| {
        let baseline = set.baseline().filter(|_| !plan.test)?;
        let evidence = set.evidence(baseline, candidate);
        Some(Comparison::new(baseline.case, candidate.case, evidence, plan.level, plan.threshold))
    };
    let empty_loop = set.empty_loop.as_ref().filter(|series| series.forks.len() >= 2);
    Block {
        set: set_index,
        target,
        is_skipped: !record.runs_on(set_index, &plan, target),
        rounds: set.rounds.len(),
        spent_ns: set.rounds.iter().map(|round| round.duration_ns()).sum(),
        rows: set.series.iter().map(|series| case_row(&set, series, record, target)).collect(),
        floor: empty_loop.map(|series| empty_loop_row(series, &plan)),
        comparisons: set.candidates().filter_map(compare).collect(),
        plan: plan.clone(),
    }
}

fn empty_loop_row(series: &Series, plan: &Plan) -> Row {
    measured_row(series, Estimate::of_mean(&series.times_ns), plan)
}

fn case_row(set: &SetRounds, series: &Series, record: &Record, target: usize) -> Row {
    let error = series.error.map(str::to_owned);
    if series.forks.is_empty() {
        return Row { case: series.case, error, ..Row::default() };
    }
    let settling = series.pilot.map(|pilot| Settling::of(&pilot.warmup, set.rounds[0].step_ns));
    Row {
        error,
        diagnoses: diagnose::diagnose(set, series, record, &record.targets[target]),
        late_tier: settling.and_then(Settling::late_tier),
        calls_short_of_top_tier: diagnose::calls_short_of_top_tier(series, record),
        ..measured_row(series, set.time_ns(series), set.plan)
    }
}

fn measured_row(series: &Series, time_ns: Estimate, plan: &Plan) -> Row {
    let (forks, ops_per_call) = (&series.forks, series.ops_per_call);
    let samples = forks.iter().flat_map(|fork| &fork.samples);
    let batches: Sorted = samples.map(|sample| sample.ns_per_call() / ops_per_call).collect();
    Row {
        case: series.case,
        time_ns: (!plan.test).then(|| time_ns.interval(plan.level)),
        forks_ns: series.times_ns.clone(),
        median_ns: batches.median(),
        spread_ns: batches.interquartile_range(),
        batches: batches.values().len(),
        outliers: batches.outliers(),
        percentiles: (plan.mode() == Mode::SampleTime)
            .then(|| Percentiles::of(forks, ops_per_call))
            .flatten(),
        facts: forks[0].facts.clone(),
        ops_per_call,
        profile: forks.iter().find_map(|fork| fork.profile.clone()),
        answer: diagnose::repeatable_answer(series).cloned(),
        ..Row::default()
    }
}
