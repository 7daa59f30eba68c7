//! The rounds of one set on one target, reduced to one time for each fork. Every interval is taken
//! over those times: batches within a fork are never treated as independent.

use crate::comparison::{Comparison, Evidence, typical_ratio};
use crate::risk;
use crate::stats::{Estimate, Sorted};
use crate::stretches::{have_alike_setups, overhead_share};
use tickbench_model::plan::Inference;
use tickbench_model::record::{Case, Dropped, Fork, Role, Round, Set, Stage};

/// The rounds of one set on one target.
pub struct SetRounds<'a> {
    pub(crate) inference: Inference,
    /// The rounds that count.
    pub(crate) rounds: Vec<&'a Round>,
    pub(crate) was_hidden: bool,
    extensions: u32,
    cases: &'a [Case],
    /// One for each case of the set.
    pub(crate) series: Vec<Series<'a>>,
    pub(crate) empty_loop: Option<Series<'a>>,
}

/// One case's forks. A case that failed keeps those that it had by then.
pub(crate) struct Series<'a> {
    pub case: usize,
    pub forks: Vec<&'a Fork>,
    pub pilot: Option<&'a Fork>,
    pub error: Option<&'a str>,
    /// Each fork's total time over its total operations.
    pub times_ns: Vec<f64>,
    pub ops_per_call: f64,
    /// The most of its time that may be the cost of timing it; 0 if that is negligible.
    pub overhead: f64,
}

impl<'a> Series<'a> {
    pub fn new(case: usize, forks: Vec<&'a Fork>, ops_per_call: f64) -> Series<'a> {
        let times_ns = forks.iter().map(|fork| fork.ns_per_call() / ops_per_call).collect();
        Series { case, forks, pilot: None, error: None, times_ns, ops_per_call, overhead: 0.0 }
    }

    /// The time of a call in its fastest fork, taken low within that fork to leave interruptions out.
    pub fn best_call_ns(&self) -> f64 {
        self.forks.iter().map(|fork| per_call(fork).quantile(0.25)).fold(f64::MAX, f64::min)
    }
}

/// Each timed batch's time for one call.
pub(crate) fn per_call(fork: &Fork) -> Sorted {
    fork.batches.iter().map(|batch| batch.ns_per_call()).collect()
}

impl<'a> SetRounds<'a> {
    /// Reduces all rounds of `set` on one target, whose clock takes `read_ns` to read.
    pub fn new(set: &Set, cases: &'a [Case], all_rounds: &[&'a Round], read_ns: f64) -> SetRounds<'a> {
        let inference = set.plan.inference;
        let rounds: Vec<&Round> =
            all_rounds.iter().copied().filter(|round| round.dropped.is_none()).collect();
        let forks_of =
            |case: usize| rounds.iter().filter_map(|round| round.fork_of(case)).collect::<Vec<_>>();
        let pilot = all_rounds.iter().find(|round| round.is_finished_pilot());
        let series_of = |&case: &usize| {
            let forks = forks_of(case);
            let declared_ops = forks.first().and_then(|fork| fork.facts.ops_per_invocation);
            let series = Series::new(
                case,
                forks,
                f64::from(inference.ops_per_invocation.or(declared_ops).unwrap_or(1)),
            );
            Series {
                pilot: pilot.and_then(|round| round.fork_of(case)),
                error: all_rounds.iter().find_map(|round| round.failure_of(case)),
                overhead: overhead_share(&series.forks, read_ns),
                ..series
            }
        };
        SetRounds {
            inference,
            extensions: set.extensions,
            cases,
            was_hidden: all_rounds.iter().any(|round| round.dropped == Some(Dropped::TabHidden)),
            series: set.cases.iter().map(series_of).collect(),
            empty_loop: set.empty_loop.map(|case| Series::new(case, forks_of(case), 1.0)),
            rounds,
        }
    }

    /// The cases that have a figure.
    pub(crate) fn measured(&self) -> impl Iterator<Item = &Series<'a>> {
        self.series.iter().filter(|series| !series.forks.is_empty())
    }

    /// The first case that did not fail, or else the first that has a figure.
    pub(crate) fn baseline(&self) -> Option<&Series<'a>> {
        self.measured().min_by_key(|series| series.error.is_some())
    }

    /// Every other case that has a figure.
    pub(crate) fn candidates(&self) -> impl Iterator<Item = &Series<'a>> {
        let baseline = self.baseline().map(|series| series.case);
        self.measured().filter(move |series| Some(series.case) != baseline)
    }

    /// The mean of a case's forks.
    pub(crate) fn time_ns(&self, series: &Series) -> Estimate {
        self.allowing_for_stopping(Estimate::of_mean(&series.times_ns))
    }

    /// Both ratios, over the rounds that both cases were in.
    pub(crate) fn evidence(&self, baseline: &Series, candidate: &Series) -> Evidence {
        let both = |round: &&'a Round| round.fork_of(baseline.case).zip(round.fork_of(candidate.case));
        let pairs: Vec<(&Fork, &Fork)> = self.rounds.iter().filter_map(both).collect();
        let (baseline_ns, candidate_ns): (Vec<f64>, Vec<f64>) =
            pairs.iter().map(|(a, b)| (a.ns_per_call(), b.ns_per_call())).unzip();
        let has_neighbours = self.inference.took_turns
            && self.inference.is_steady_state()
            && self.rounds.iter().all(|round| !round.is_fork_by_fork);
        let per_op = |ratio: Estimate| {
            self.allowing_for_stopping(Estimate {
                value: ratio.value * baseline.ops_per_call / candidate.ops_per_call,
                ..ratio
            })
        };
        // Two builds of one case pay alike for alike setups, so their readings count as they are.
        let [old, new] = [baseline, candidate].map(|series| &self.cases[series.case]);
        let pay_alike = old.build != new.build && old.key.name == new.key.name && have_alike_setups(&pairs);
        let overhead = |series: &Series| if pay_alike { 0.0 } else { series.overhead };
        Evidence {
            mean: Estimate::of_paired_ratio(&baseline_ns, &candidate_ns).map(per_op),
            typical: has_neighbours.then(|| typical_ratio(&pairs)).flatten().map(per_op),
            rounds: pairs.len(),
            baseline_overhead: overhead(baseline),
            candidate_overhead: overhead(candidate),
        }
    }

    /// Widens an estimate if the figures chose the number of rounds, since a run would stop when they agree by luck.
    fn allowing_for_stopping(&self, estimate: Estimate) -> Estimate {
        let count = |stage: Stage| self.rounds.iter().filter(|round| round.stage == stage).count();
        let of_first_run = if count(Stage::Open) > 0 { risk::SHARE_OF_A_LOOK } else { 1.0 };
        let risk_share = of_first_run * risk::risk_share_after(self.extensions);
        // Two stages are exact with the first one's degrees of freedom (Stein's procedure).
        let first_stage = self.rounds.len() - count(Stage::Second);
        Estimate { freedom: estimate.freedom.min(first_stage as f64 - 1.0), risk_share, ..estimate }
    }

    pub(crate) fn compare(&self, baseline: &Series, candidate: &Series) -> Comparison {
        let (evidence, inference) = (self.evidence(baseline, candidate), self.inference);
        Comparison::new(baseline.case, candidate.case, evidence, inference.level, inference.threshold)
    }

    /// Each later case against the first that did not fail.
    pub(crate) fn against_baseline(&self) -> Vec<Comparison> {
        let Some(baseline) = self.baseline().filter(|_| !self.inference.is_smoke_test()) else {
            return Vec::new();
        };
        self.candidates().map(|candidate| self.compare(baseline, candidate)).collect()
    }

    /// The other later cases against the fastest, which is what a headline states. None if the baseline is fastest.
    pub(crate) fn against_fastest(&self, against_baseline: &[Comparison]) -> Vec<Comparison> {
        let is_rival = |series: &Series| {
            let case = &self.cases[series.case];
            case.role == Role::Case && !(case.is_named_empty() && self.is_as_fast_as_empty(series))
        };
        let ratios = self
            .candidates()
            .zip(against_baseline)
            .filter(|(series, _)| is_rival(series))
            .filter_map(|(series, comparison)| Some((series, comparison.deciding_ratio()?.estimate)));
        let Some((fastest, ratio)) = ratios.min_by(|a, b| a.1.total_cmp(&b.1)) else { return Vec::new() };
        if ratio >= 1.0 && self.baseline().is_some_and(is_rival) {
            return Vec::new();
        }
        self.candidates()
            .filter(|other| other.case != fastest.case)
            .map(|other| self.compare(fastest, other))
            .collect()
    }

    /// What the run is to pin down.
    pub fn questions(&self) -> Questions {
        let matters = |comparison: &Comparison| {
            let both = || {
                self.series
                    .iter()
                    .filter(|series| [comparison.baseline, comparison.candidate].contains(&series.case))
            };
            // Two cases that are no slower than the empty loop are not worth telling apart, unless a gate must.
            let is_idle = self.inference.allowed_slowdown.is_none()
                && both().all(|series| self.is_as_fast_as_empty(series));
            both().all(|series| series.error.is_none()) && !is_idle
        };
        let evidence = |comparisons: &[Comparison]| {
            comparisons
                .iter()
                .filter(|comparison| matters(comparison))
                .map(|comparison| comparison.evidence)
                .collect()
        };
        let against_baseline = self.against_baseline();
        Questions {
            lone_time: self
                .baseline()
                .filter(|_| against_baseline.is_empty())
                .map(|series| self.time_ns(series)),
            against_fastest: evidence(&self.against_fastest(&against_baseline)),
            against_baseline: evidence(&against_baseline),
        }
    }

    /// Whether a case lies in a band just above the empty loop. The band allows one cycle for code layout, and still
    /// excludes a body of one nanosecond.
    pub(crate) fn is_as_fast_as_empty(&self, series: &Series) -> bool {
        const BAND_FACTOR: f64 = 1.2;
        const ONE_CYCLE_NS: f64 = 0.33;
        let empty_loop = self.empty_loop.as_ref().filter(|empty_loop| !empty_loop.forks.is_empty());
        empty_loop
            .is_some_and(|empty| series.best_call_ns() < BAND_FACTOR * empty.best_call_ns() + ONE_CYCLE_NS)
    }

    /// The time of one call of the fastest case.
    pub fn fastest_call_ns(&self) -> Option<f64> {
        self.measured().map(Series::best_call_ns).reduce(f64::min)
    }
}

/// The estimates whose precision decides how many rounds a set gets.
#[derive(Default)]
pub struct Questions {
    /// If there is only one case.
    pub lone_time: Option<Estimate>,
    pub against_baseline: Vec<Evidence>,
    pub against_fastest: Vec<Evidence>,
}
