//! Results for programs: what `--format json` prints. Fields are only ever added.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_core::analysis::{Comparison, Diagnosis, Verdict};
use tickbench_core::host::plan::Mode;
use tickbench_core::protocol::Params;
use tickbench_core::stats::{Estimate, Interval};

/// A report in both of its forms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub document: crate::document::Document,
    pub summary: Summary,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub title: String,
    /// Each target's description, by its name.
    pub environments: BTreeMap<String, String>,
    pub results: Vec<ResultLine>,
    pub comparisons: Vec<ComparisonLine>,
    /// The empty loop on each target.
    pub floors: Vec<ResultLine>,
    /// Each case on each later target, against the first target.
    pub target_ratios: Vec<TargetRatio>,
    pub sweeps: Vec<SweepLine>,
    pub notes: Vec<String>,
    /// For a lesson, what it concludes on each target.
    pub findings: BTreeMap<String, crate::course::Finding>,
}

/// A number that is not known is `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub estimate: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl From<Option<Interval>> for Figure {
    fn from(value: Option<Interval>) -> Figure {
        let (low, high) = value.and_then(|value| value.bounds).unzip();
        Figure { estimate: value.map(|value| value.estimate), low, high }
    }
}

impl Figure {
    pub fn interval(self) -> Option<Interval> {
        Some(Interval { estimate: self.estimate?, bounds: self.low.zip(self.high) })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultLine {
    pub name: String,
    pub params: Params,
    pub target: String,
    pub mode: Mode,
    /// The part of a lesson.
    pub part: Option<String>,
    pub ns_per_op: Figure,
    pub warnings: Vec<Diagnosis>,
    pub error: Option<String>,
    pub level: Option<f64>,
    pub forks: Option<usize>,
    pub threads: Option<u32>,
    pub median_ns: Option<f64>,
    pub spread_ns: Option<f64>,
    pub outliers: Option<BTreeMap<String, usize>>,
    /// Over all threads.
    pub ops_per_s: Figure,
    pub bytes_per_s: Option<f64>,
    pub elements_per_s: Option<f64>,
    pub percentiles_ns: Option<BTreeMap<String, f64>>,
    pub calls_per_reading: Option<u32>,
    pub allocations_per_op: Option<f64>,
    pub allocated_bytes_per_op: Option<f64>,
    pub peak_bytes: Option<u64>,
    pub memory_growth_bytes: Option<u64>,
    pub counters_per_op: BTreeMap<String, f64>,
    /// For an imported result, what the other tool printed.
    pub imported: Option<Imported>,
}

/// Another tool's figure, in its own unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub unit: String,
    pub score: Figure,
    pub score_error: Option<f64>,
    /// The score and its error by that tool's method, worked out again from the raw data.
    pub recomputed_score: Option<f64>,
    pub recomputed_error: Option<f64>,
    /// Our 95% interval over forks.
    pub over_forks: Figure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparisonLine {
    pub baseline: String,
    pub candidate: String,
    pub params: Params,
    pub target: String,
    pub mode: Mode,
    pub part: Option<String>,
    pub ratio: Figure,
    pub verdict: Verdict,
    pub p_value: Option<f64>,
    /// If unsure, about how many forks of each case would decide.
    pub forks_to_resolve: Option<usize>,
    #[serde(skip)]
    pub estimate: Option<Estimate>,
}

impl ComparisonLine {
    pub fn new(baseline: String, candidate: &ResultLine, comparison: &Comparison) -> ComparisonLine {
        ComparisonLine {
            baseline,
            candidate: candidate.name.clone(),
            params: candidate.params.clone(),
            target: candidate.target.clone(),
            mode: candidate.mode,
            part: candidate.part.clone(),
            ratio: comparison.ratio.into(),
            verdict: comparison.verdict,
            p_value: comparison.p_value,
            forks_to_resolve: comparison.rounds_to_resolve,
            estimate: comparison.estimate,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetRatio {
    pub name: String,
    pub params: Params,
    pub mode: Mode,
    pub target: String,
    pub against: String,
    pub ratio: Figure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepLine {
    pub name: String,
    pub param: String,
    pub params: Params,
    pub target: String,
    pub exponent: f64,
}

/// The chance that a gate trips on a suite in which nothing changed is at most this. It is below
/// one in 20 to leave room for timings, whose tails are heavier than Student's t expects.
const GATE_RISK: f64 = 0.02;

impl Summary {
    /// The comparisons that are surely more than `fraction` slower. The risk is divided among all
    /// comparisons (Bonferroni), so a large suite trips no more often than a small one.
    pub fn slower_than(&self, fraction: f64) -> Vec<&ComparisonLine> {
        let risk_each = GATE_RISK / self.comparisons.len().max(1) as f64;
        let is_slower = |line: &&ComparisonLine| {
            line.estimate.and_then(|ratio| ratio.p_above(1.0 + fraction)).is_some_and(|p| p < risk_each)
        };
        self.comparisons.iter().filter(is_slower).collect()
    }
}
