//! What analysis makes of a set and of each of its cases.

use crate::cold_start::{ColdStart, Payback};
use crate::comparison::Comparison;
use crate::diagnose::Diagnosis;
use crate::percentiles::Percentiles;
use crate::stats::Interval;
use crate::warm_up::LateTier;
use tickbench_abi::protocol::{Answer, Facts, Profile};
use tickbench_model::plan::Inference;

/// One set on one target.
#[derive(Clone, Debug, PartialEq)]
pub struct SetResult {
    /// Index into the record's sets.
    pub set: usize,
    /// Index into the record's targets.
    pub target: usize,
    /// How its figures are to be read.
    pub inference: Inference,
    /// The set is not meant for this target.
    pub is_skipped: bool,
    /// The rounds that count.
    pub rounds: usize,
    /// The time that they took.
    pub spent_ns: f64,
    /// One for each case of the set.
    pub rows: Vec<Row>,
    /// The empty loop. It is shown, never subtracted.
    pub empty_loop: Option<Row>,
    /// Each later case against the first that did not fail.
    pub comparisons: Vec<Comparison>,
    /// The other later cases against the fastest, where that is not the baseline.
    pub against_fastest: Vec<Comparison>,
    /// At a size of a sweep: the pairs that the baseline is not in.
    pub other_pairs: Vec<Comparison>,
    /// In cold mode: each rival that overtakes the baseline or the first to start, or is overtaken by it.
    pub paybacks: Vec<Payback>,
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
    /// Batches beyond Tukey's fences, by [`crate::stats::OUTLIER_KINDS`]. They are counted in the time.
    pub outliers: [usize; 4],
    /// In sample-time mode, the distribution.
    pub percentiles: Option<Percentiles>,
    /// In cold mode, the parts of its time.
    pub cold: Option<ColdStart>,
    /// What the case says about itself.
    pub facts: Facts,
    /// Operations in one call of the body.
    pub ops_per_call: f64,
    /// Allocations and counters.
    pub profile: Option<Profile>,
    /// Counts per operation, by name.
    pub events: std::collections::BTreeMap<String, Interval>,
    /// What it returned, if every fork that was asked returned the same.
    pub answer: Option<Answer>,
    /// What it returned and what the baseline did, in a round where they differ.
    pub differing_answers: Option<(Answer, Answer)>,
    /// A large speed-up that its pilot met late.
    pub late_tier: Option<LateTier>,
    /// For JavaScript, the calls that its pilot made, if they were too few to rule out a later tier.
    pub calls_short_of_top_tier: Option<f64>,
    /// It is as fast as the empty loop, and its name says that it should be. So it is left out of rankings.
    pub is_empty_on_purpose: bool,
    /// Reasons to doubt the figure.
    pub diagnoses: Vec<Diagnosis>,
    /// Why it failed.
    pub error: Option<String>,
}

impl SetResult {
    /// The row of one case.
    pub fn row(&self, case: usize) -> Option<&Row> {
        self.rows.iter().find(|row| row.case == case)
    }

    /// The comparison in which a case is the candidate.
    pub fn comparison(&self, case: usize) -> Option<&Comparison> {
        self.comparisons.iter().find(|comparison| comparison.candidate == case)
    }
}
