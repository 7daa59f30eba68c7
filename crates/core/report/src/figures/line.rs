//! The result of one case. Its `case`, `group`, warnings and `given_cells` are stored and restored by `tb1`.

use super::cold::{Cold, Payback};
use super::packed;
use super::rounding::{five_digits, rounded, rounded_interval};
use crate::numbers;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::{Params, is_plausible};
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Basis, Comparison, Diagnosis, Evidence, Verdict};
use tickbench_model::plan::Mode;
use tickbench_model::record::CONTROL_SUFFIX;
use tickbench_model::side::Side;

/// The default confidence level, which reports do not state on each row.
pub const USUAL_LEVEL: f64 = 0.95;

/// One case on one target. Times are per operation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    /// As readers see it, such as `sort/quick (control) [simd128]`.
    pub name: String,
    /// The name that its author gave it, such as `sort/quick`.
    #[serde(skip)]
    pub case: String,
    #[serde(skip)]
    pub group: String,
    pub params: Params,
    pub mode: Mode,
    pub part: Option<String>,
    pub build: Option<String>,
    pub side: Option<Side>,
    #[serde(skip_serializing_if = "is_default")]
    pub purpose: Purpose,
    #[serde(with = "packed")]
    pub ns: Option<Interval>,
    pub forks_ns: Vec<f64>,
    pub against: Option<Against>,
    /// Against the fastest rival, where neither is the baseline.
    pub behind: Option<Against>,
    #[serde(skip)]
    pub warnings: Vec<Diagnosis>,
    /// The codes of warnings that only a later release knows.
    #[serde(skip)]
    pub unknown_warnings: Vec<String>,
    pub error: Option<String>,
    /// Its result and then the baseline's, if they differ.
    pub returned: Option<(String, String)>,
    /// Absent if it is the usual one.
    pub level: Option<f64>,
    /// Absent if there is one.
    pub threads: Option<u32>,
    pub time_unit_ns: Option<f64>,
    pub batches: Option<Batches>,
    pub extras: Extras,
    /// With `--counters`: counts per operation, by name.
    pub events: BTreeMap<String, Interval>,
    /// In sample mode: the number of nines, and the time.
    pub curve: Vec<(f64, f64)>,
    pub cold: Option<Cold>,
    pub remarks: Vec<String>,
    /// For Rust in wasm: the target that it was built for.
    pub wasm_target: Option<String>,
    /// For JavaScript: how few calls its warm-up was watched for, if a later tier may still come.
    pub watched_calls: Option<f64>,
    /// Shown in place of its own numbers, if it came as text.
    #[serde(skip)]
    pub given_cells: Option<Cells>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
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

/// How the timed batches are spread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Batches {
    pub count: usize,
    pub median_ns: f64,
    /// The interquartile range.
    pub spread_ns: f64,
    /// In the order of [`tickbench_analysis::stats::OUTLIER_KINDS`].
    pub outliers: [usize; 4],
    /// In sample mode: how many single readings they hold.
    pub readings: Option<u64>,
}

/// What the case declares, or the run was asked for. `--format json` prints these fields as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// If the case declares its bytes.
    pub bytes_per_s: Option<f64>,
    /// If the case declares its elements.
    pub elements_per_s: Option<f64>,
    /// In sample mode: `p50` and so on, and `max`.
    pub percentiles_ns: Option<BTreeMap<String, f64>>,
    /// In sample mode: 1, unless the clock cannot time one call.
    pub calls_per_reading: Option<u32>,
    /// With `--allocations`, as are the next three.
    pub allocations_per_op: Option<f64>,
    /// Bytes asked of the allocator.
    pub allocated_bytes_per_op: Option<f64>,
    /// The most that was live at once.
    pub peak_bytes: Option<u64>,
    /// How far wasm's memory grew.
    pub memory_growth_bytes: Option<u64>,
    /// The case's own counters.
    pub counters_per_op: BTreeMap<String, f64>,
    /// Google Benchmark's counters, each as its flags say. The name of a rate ends in `/s`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub counters: BTreeMap<String, f64>,
}

/// A line's other numbers as text, each under the name of its column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cells {
    /// Its extras and events.
    pub asked: Vec<(String, String)>,
    /// Those of them that are counts per operation.
    pub per_op: Vec<(String, String)>,
    /// The median, the outliers and the like.
    pub details: Vec<(String, String)>,
}

/// One case's time over another's. It holds the intervals that it was judged by, so no renderer can show others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Against {
    /// The other line's `name`.
    pub baseline: String,
    #[serde(with = "packed")]
    pub ratio: Option<Interval>,
    pub verdict: Verdict,
    pub threshold: f64,
    /// The ratio of typical batches, as `ratio` is that of the means.
    #[serde(with = "packed")]
    pub typical: Option<Interval>,
    #[serde(skip_serializing_if = "is_default")]
    pub basis: Basis,
    /// The forks of each case; 0 if that is not known.
    pub forks: usize,
    /// If it is unsure and more forks could help, how many are worth waiting for.
    pub more_forks: Option<usize>,
    /// The cost of timing is a good part of either time.
    pub has_overhead: bool,
    /// Its intervals' confidence level, if the number of comparisons raised it above its line's.
    pub level: Option<f64>,
    /// Its interval was widened for a slow fork that its few forks may have missed.
    pub allows_for_slow_fork: bool,
    pub p_value: Option<f64>,
    /// In cold mode, if either overtakes the other.
    pub payback: Option<Payback>,
    /// These two are for JSON and the gate. A link has neither.
    #[serde(skip)]
    pub forks_to_resolve: Option<usize>,
    #[serde(skip)]
    pub evidence: Evidence,
}

/// A count may be known to many more than five digits, so its bounds keep four digits of their distance from it.
fn rounded_count(count: Interval) -> Interval {
    let Some((low, high)) = count.bounds.filter(|(_, high)| *high > count.estimate) else { return count };
    let decimals = (3.0 - (high - count.estimate).log10().floor()) as usize;
    let round = |bound: f64| format!("{bound:.decimals$}").parse().unwrap_or(bound);
    Interval { bounds: Some((round(low), round(high))), ..count }
}

impl Line {
    /// Its name without its group's.
    pub fn short_name(&self) -> &str {
        self.in_group(&self.name)
    }

    /// Any name without this line's group.
    pub fn in_group<'a>(&self, name: &'a str) -> &'a str {
        let after_group = name.strip_prefix(&self.group).filter(|_| !self.group.is_empty());
        after_group.and_then(|rest| rest.strip_prefix('/')).unwrap_or(name)
    }

    /// Its name without its build's.
    pub fn case_name(&self) -> String {
        self.case.clone() + if self.purpose == Purpose::Control { CONTROL_SUFFIX } else { "" }
    }

    /// What tells it from every other line of its run.
    pub fn label(&self) -> String {
        numbers::row_label(self.part.as_deref(), &self.name, &self.params, self.mode)
    }

    pub fn params_without(&self, param: &str) -> Params {
        self.params.clone().into_iter().filter(|(name, _)| name != param).collect()
    }

    pub fn level(&self) -> f64 {
        self.level.unwrap_or(USUAL_LEVEL)
    }

    /// A time as operations per second, over all its threads.
    pub fn rate(&self, ns: Interval) -> Option<Interval> {
        ns.dividing(1e9 * f64::from(self.threads.unwrap_or(1)))
    }

    /// Against the baseline, and against the fastest.
    pub fn comparisons(&self) -> impl Iterator<Item = &Against> {
        self.against.iter().chain(&self.behind)
    }

    /// As a link holds it. Documents are made from this too, so that a link reads exactly as its run did.
    pub fn rounded(mut self) -> Line {
        let extras = &mut self.extras;
        let times = (self.forks_ns.iter_mut())
            .chain(self.curve.iter_mut().map(|(_, ns)| ns))
            .chain(self.batches.iter_mut().flat_map(|all| [&mut all.median_ns, &mut all.spread_ns]))
            .chain(extras.percentiles_ns.iter_mut().flat_map(BTreeMap::values_mut));
        times.for_each(|ns| *ns = rounded(*ns));
        extras.bytes_per_s = extras.bytes_per_s.map(five_digits);
        extras.elements_per_s = extras.elements_per_s.map(five_digits);
        Line {
            ns: self.ns.map(rounded_interval),
            level: self.level.map(rounded),
            cold: self.cold.map(Cold::rounded),
            against: self.against.map(Against::rounded),
            behind: self.behind.map(Against::rounded),
            events: self.events.into_iter().map(|(name, count)| (name, rounded_count(count))).collect(),
            ..self
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        let ratios = self.comparisons().flat_map(|against| [against.ratio, against.typical]);
        let mut numbers = (ratios.chain([self.ns]).flat_map(packed::numbers))
            .chain(self.comparisons().map(|against| against.threshold))
            .chain(self.forks_ns.iter().copied())
            .chain(self.curve.iter().flat_map(|&(nines, ns)| [nines, ns]))
            .chain(self.cold.iter().flat_map(Cold::numbers))
            .chain(
                self.comparisons()
                    .filter_map(|against| against.payback)
                    .flat_map(|payback| packed::numbers(payback.calls)),
            )
            .chain(self.watched_calls);
        let mut levels = self.comparisons().filter_map(|against| against.level).chain(self.level);
        numbers.all(is_plausible) && levels.all(|level| (0.5..1.0).contains(&level))
    }
}

impl Against {
    pub fn of(comparison: &Comparison, baseline: String) -> Against {
        let evidence = comparison.evidence;
        Against {
            baseline,
            ratio: comparison.ratio,
            verdict: comparison.verdict,
            threshold: comparison.threshold,
            typical: comparison.typical,
            basis: comparison.basis,
            forks: evidence.rounds,
            more_forks: None,
            has_overhead: evidence.baseline_overhead + evidence.candidate_overhead > 0.0,
            level: comparison.may_be_chance.then_some(comparison.level),
            allows_for_slow_fork: comparison.allows_for_slow_fork,
            p_value: comparison.p_value(),
            payback: None,
            forks_to_resolve: comparison.rounds_to_resolve,
            evidence,
        }
    }

    fn rounded(self) -> Against {
        // No other verdict's wording uses the typical ratio.
        let needs_typical = self.mean_behind_typical().is_some() || self.verdict == Verdict::Unsure;
        Against {
            ratio: self.ratio.map(rounded_interval),
            typical: self.typical.filter(|_| needs_typical).map(rounded_interval),
            level: self.level.map(|level| 1.0 - rounded(1.0 - level)),
            p_value: self.p_value.map(rounded),
            forks_to_resolve: None,
            evidence: Evidence::default(),
            ..self
        }
    }

    /// The ratio that the verdict rests on, and the mean ratio if that is another. Nothing else reads `basis`.
    fn ratios(&self) -> (Option<Interval>, Option<Interval>) {
        match self.basis {
            Basis::Mean => (self.ratio, None),
            Basis::Typical => (self.typical, self.ratio),
        }
    }

    pub fn deciding_ratio(&self) -> Option<Interval> {
        self.ratios().0
    }

    /// The mean ratio, if only typical batches showed the difference.
    pub fn mean_behind_typical(&self) -> Option<Interval> {
        self.ratios().1
    }

    /// The same from the other side.
    pub fn inverted(&self) -> Against {
        let inverse = |ratio: Option<Interval>| ratio?.dividing(1.0);
        let verdict = match self.verdict {
            Verdict::Faster => Verdict::Slower,
            Verdict::Slower => Verdict::Faster,
            other => other,
        };
        Against { ratio: inverse(self.ratio), typical: inverse(self.typical), verdict, ..self.clone() }
    }
}
