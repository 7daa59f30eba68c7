//! A run without its raw batches: all that its document is made from, and what a link carries.
//! Users keep links, so fields are only ever added, with a default.

use crate::exact::Exact;
pub use crate::exact::rounded;
use crate::numbers;
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::{Params, is_plausible};
use tickbench_abi::settings::Settings;
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Basis, Comparison, Verdict};
use tickbench_model::plan::Mode;
use tickbench_model::record::Finding;
use tickbench_model::side::Side;
use tickbench_model::tuning::Tuning;

/// The default confidence level, which reports do not state on each row.
pub const USUAL_LEVEL: f64 = 0.95;

/// Its name among a line's `asked`.
pub const ALLOCATIONS_COLUMN: &str = "allocs/op";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One run on one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub target: String,
    pub environment: String,
    pub unix_ms: u64,
    pub rows: Vec<Line>,
    /// Each has the group, part and mode of the rows that it is shown with.
    #[serde(skip_serializing_if = "is_default")]
    pub empty_loops: Vec<Line>,
    #[serde(skip_serializing_if = "is_default")]
    pub seed: Option<u32>,
    /// It was stopped, or is still going on.
    #[serde(skip_serializing_if = "is_default")]
    pub is_partial: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub builds: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub sweeps: Vec<Growth>,
    #[serde(skip_serializing_if = "is_default")]
    pub finding: Option<Finding>,
    #[serde(skip_serializing_if = "is_default")]
    pub tuning: Option<Tuning>,
    /// The chosen settings that bear on its times. The first release left that to the link.
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Option<Settings>,
}

/// One case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    /// Its name. Where builds are compared, ` [build]` follows it.
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub params: Params,
    pub mode: Mode,
    #[serde(skip_serializing_if = "is_default")]
    pub part: Option<String>,
    /// Its group, if that is not the part of its name before the first slash.
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub build: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub side: Option<Side>,
    #[serde(skip_serializing_if = "is_default")]
    pub purpose: Purpose,
    pub ns: Packed,
    #[serde(skip_serializing_if = "is_default")]
    pub forks_ns: Vec<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub against: Option<Against>,
    /// Against the fastest rival, where neither is the baseline.
    #[serde(skip_serializing_if = "is_default")]
    pub behind: Option<Against>,
    #[serde(skip_serializing_if = "is_default")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub error: Option<String>,
    /// Its result and then the baseline's, if they differ.
    #[serde(skip_serializing_if = "is_default")]
    pub returned: Option<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub level: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub threads: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub time_unit_ns: Option<f64>,
    /// By column: what the case declares or the run was asked for, such as throughput or percentiles.
    #[serde(skip_serializing_if = "is_default")]
    pub asked: Vec<(String, String)>,
    /// By column: the median, the outliers and the like.
    #[serde(skip_serializing_if = "is_default")]
    pub details: Vec<(String, String)>,
    /// The numbers that `asked` and `details` show as text.
    #[serde(skip_serializing_if = "is_default")]
    pub exact: Exact,
    /// In sample mode: the number of nines, and the time.
    #[serde(skip_serializing_if = "is_default")]
    pub curve: Vec<(f64, f64)>,
    #[serde(skip_serializing_if = "is_default")]
    pub remarks: Vec<String>,
    /// For Rust in wasm: the target that it was built for.
    #[serde(skip_serializing_if = "is_default")]
    pub wasm_target: Option<String>,
    /// For JavaScript: how few calls its warm-up was watched for, if a later tier may still come.
    #[serde(skip_serializing_if = "is_default")]
    pub watched_calls: Option<f64>,
}

/// Why a line is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// A second copy of the baseline.
    Control,
    /// A case that is meant to do nothing, and does.
    Empty,
    /// A case that was only called once, to see that it runs.
    Test,
    #[default]
    #[serde(other)]
    Rival,
}

/// One case's time over another's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Against {
    pub baseline: String,
    pub ratio: Packed,
    pub verdict: Verdict,
    pub threshold: f64,
    /// The ratio of typical batches, as `ratio` is that of the means.
    #[serde(skip_serializing_if = "is_default")]
    pub typical: Packed,
    #[serde(skip_serializing_if = "is_default")]
    pub basis: Basis,
    /// The forks of each case; 0 in links of the first release.
    pub forks: usize,
    /// If it is unsure and more forks could help, how many are worth waiting for.
    #[serde(skip_serializing_if = "is_default")]
    pub more_forks: Option<usize>,
    /// The cost of timing is a good part of either time.
    #[serde(skip_serializing_if = "is_default")]
    pub has_overhead: bool,
    /// Its intervals' confidence level, if the number of comparisons raised it above its line's.
    #[serde(skip_serializing_if = "is_default")]
    pub level: Option<f64>,
    /// Its interval was widened for a slow fork that its few forks may have missed.
    #[serde(skip_serializing_if = "is_default")]
    pub allows_for_slow_fork: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub p_value: Option<f64>,
}

/// How the time of the lines with this name grows with a param.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Growth {
    /// Its first line, among the run's.
    pub row: usize,
    pub param: String,
    pub points: Vec<(f64, f64)>,
    pub exponent: Packed,
}

/// An estimate, and then its bounds if it has them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Packed(Vec<f64>);

impl From<Option<Interval>> for Packed {
    fn from(value: Option<Interval>) -> Packed {
        let bounds = value.and_then(|value| value.bounds).into_iter().flat_map(<[f64; 2]>::from);
        Packed(value.map(|value| value.estimate).into_iter().chain(bounds).map(rounded).collect())
    }
}

impl Packed {
    pub fn get(&self) -> Option<Interval> {
        Some(Interval {
            estimate: *self.0.first()?,
            bounds: self.0.get(1).copied().zip(self.0.get(2).copied()),
        })
    }
}

/// Gives each of several targets a name of its own, as `chromium` and `chromium 2`.
pub fn tell_apart<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let mut taken = std::collections::BTreeSet::new();
    for name in names {
        if taken.contains(name) {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(' ').unwrap_or(name);
            let mut numbered = (2..).map(|number| format!("{stem} {number}"));
            *name = numbered.find(|other| !taken.contains(other)).unwrap_or_default();
        }
        taken.insert(name.clone());
    }
}

impl Run {
    /// Whether both are one run, of which one may have been given more rounds later.
    pub fn is_same_as(&self, other: &Run) -> bool {
        let identity = |run: &Run| (run.unix_ms, run.seed, run.target.clone(), run.environment.clone());
        self == other || self.seed.is_some() && self.unix_ms > 0 && identity(self) == identity(other)
    }

    pub fn forks(&self) -> usize {
        self.rows.iter().map(|line| line.forks_ns.len()).sum()
    }

    /// Whether its numbers can be drawn, since a link may come from anywhere.
    pub fn is_sound(&self) -> bool {
        let is_sound = |line: &Line| {
            let ratios = line.comparisons().flat_map(|against| {
                against.ratio.0.iter().chain(&against.typical.0).chain([&against.threshold])
            });
            let curve = line.curve.iter().flat_map(|(nines, ns)| [nines, ns]);
            let numbers =
                line.ns.0.iter().chain(&line.forks_ns).chain(&line.watched_calls).chain(ratios).chain(curve);
            let mut levels = line.comparisons().filter_map(|against| against.level).chain(line.level);
            numbers.copied().all(is_plausible) && levels.all(|level| (0.5..1.0).contains(&level))
        };
        let has_points = |sweep: &Growth| {
            let numbers = sweep.points.iter().flat_map(|(value, ns)| [value, ns]).chain(&sweep.exponent.0);
            sweep.row < self.rows.len() && numbers.map(|number| number.abs()).all(is_plausible)
        };
        self.rows.iter().chain(&self.empty_loops).all(is_sound)
            && self.sweeps.iter().all(has_points)
            && self.tuning.as_ref().is_none_or(Tuning::is_sound)
            && self.finding.iter().flat_map(|finding| finding.ratio).flatten().all(is_plausible)
    }
}

impl Line {
    pub fn group(&self) -> &str {
        self.group.as_deref().unwrap_or(self.name.split_once('/').map_or("", |(group, _)| group))
    }

    /// Its name without its group's.
    pub fn short_name(&self) -> &str {
        self.name.strip_prefix(self.group()).and_then(|rest| rest.strip_prefix('/')).unwrap_or(&self.name)
    }

    /// Its name without its build's.
    pub fn case_name(&self) -> &str {
        let suffix = self.build.as_ref().map(|build| format!(" [{build}]")).unwrap_or_default();
        self.name.strip_suffix(&suffix).unwrap_or(&self.name)
    }

    /// What tells it from every other line of its run.
    pub fn label(&self) -> String {
        numbers::row_label(self.part.as_deref(), &self.name, &self.params, self.mode)
    }

    pub fn level(&self) -> f64 {
        self.level.unwrap_or(USUAL_LEVEL)
    }

    /// Against the baseline, and against the fastest.
    pub fn comparisons(&self) -> impl Iterator<Item = &Against> {
        self.against.iter().chain(&self.behind)
    }
}

impl Against {
    pub fn of(comparison: &Comparison, baseline: String, threshold: f64) -> Against {
        let evidence = comparison.evidence;
        Against {
            baseline,
            ratio: comparison.ratio.into(),
            verdict: comparison.verdict,
            threshold,
            // No other verdict's wording uses the typical ratio, so links leave it out.
            typical: comparison
                .typical
                .filter(|_| comparison.basis == Basis::Typical || comparison.verdict == Verdict::Unsure)
                .into(),
            basis: comparison.basis,
            forks: evidence.rounds,
            more_forks: None,
            level: comparison.may_be_chance.then(|| 1.0 - rounded(1.0 - comparison.level)),
            allows_for_slow_fork: comparison.allows_for_slow_fork,
            p_value: comparison.p_value().map(rounded),
            has_overhead: evidence.baseline_overhead + evidence.candidate_overhead > 0.0,
        }
    }

    /// The ratio that the verdict rests on.
    pub fn deciding_ratio(&self) -> Option<Interval> {
        if self.basis == Basis::Typical { self.typical.get() } else { self.ratio.get() }
    }

    /// The same from the other side.
    pub fn inverted(&self) -> Against {
        let inverse = |ratio: &Packed| ratio.get().and_then(|ratio| ratio.dividing(1.0)).into();
        let verdict = match self.verdict {
            Verdict::Faster => Verdict::Slower,
            Verdict::Slower => Verdict::Faster,
            other => other,
        };
        Against { ratio: inverse(&self.ratio), typical: inverse(&self.typical), verdict, ..self.clone() }
    }
}
