//! One set on one target, reduced to one time for each case in each round. Every interval is taken
//! over those values: batches within a fork are never treated as independent.

use super::diagnose::is_at_floor;
use super::spikes::{self, Pairing, Spikes, per_call, plain_ns};
use super::{Comparison, DECIDING_SHARE, Percentiles, Row};
use crate::host::plan::{Mode, Plan};
use crate::record::{Dropped, Fork, Round, Set};
use crate::stats::{Estimate, Sorted};

/// A lone time keeps the machine's drift, which a ratio cancels, so less is asked of it.
const LONE_TIME_SLACK: f64 = 2.5;
/// A large difference is known well enough once its interval is this share of it.
const LARGE_EFFECT_SHARE: f64 = 0.1;
/// Fewer rounds can agree by luck, and to stop just then leaves the interval too narrow.
const TRUSTED_ROUNDS: f64 = 12.0;

/// The rounds of one set on one target.
pub struct Lane<'a> {
    pub(super) set: &'a Set,
    pub(super) plan: &'a Plan,
    pub(super) rounds: Vec<&'a Round>,
    pub(super) was_hidden: bool,
    /// The cases that did not fail. The first is the reference.
    pub(super) series: Vec<Series<'a>>,
    errors: Vec<(usize, &'a str)>,
}

pub(super) struct Series<'a> {
    pub case: usize,
    pub forks: Vec<&'a Fork>,
    pub pairing: Pairing,
    ops_per_call: f64,
    /// Time per operation in each round.
    times_ns: Vec<f64>,
}

impl<'a> Lane<'a> {
    /// Reduces the rounds of `set` on one target.
    pub fn new(set: &'a Set, plan: &'a Plan, all_rounds: impl Iterator<Item = &'a Round>) -> Lane<'a> {
        let mut lane = Lane { set, plan, rounds: vec![], was_hidden: false, series: vec![], errors: vec![] };
        for round in all_rounds {
            match &round.dropped {
                None => lane.rounds.push(round),
                Some(Dropped::Failed { case, message }) => lane.errors.push((*case, message)),
                Some(Dropped::TabHidden) => lane.was_hidden = true,
                Some(Dropped::WarmUp) => {}
            }
        }
        for &case in &set.cases {
            let forks = lane.forks_of(case);
            if forks.is_empty() || forks.len() < lane.rounds.len() || lane.error_of(case).is_some() {
                continue;
            }
            let pairing = match lane.series.first() {
                None => Pairing { typical_ratios: vec![1.0; forks.len()], spikes: Spikes::Shared },
                Some(reference) if plan.interleave && plan.is_steady_state() => {
                    spikes::pair(&reference.forks, &forks)
                }
                Some(_) => Pairing { typical_ratios: vec![], spikes: Spikes::Own },
            };
            let ops_per_call = ops_per_call(forks[0], plan);
            let times_ns = forks.iter().map(|fork| plain_ns(&fork.samples) / ops_per_call).collect();
            lane.series.push(Series { case, forks, pairing, ops_per_call, times_ns });
        }
        lane.share_delays();
        lane
    }

    pub(super) fn forks_of(&self, case: usize) -> Vec<&'a Fork> {
        self.rounds.iter().filter_map(|round| round.forks.iter().find(|fork| fork.case == case)).collect()
    }

    fn error_of(&self, case: usize) -> Option<&str> {
        self.errors.iter().find(|error| error.0 == case).map(|error| error.1)
    }

    /// Keeps the typical ratios between the cases that share their delays, and their total time.
    fn share_delays(&mut self) {
        let mut sharing: Vec<&mut Series> =
            self.series.iter_mut().filter(|series| series.pairing.spikes == Spikes::Shared).collect();
        for round in 0..self.rounds.len() {
            let as_reference = |series: &&mut Series| {
                series.times_ns[round] * series.ops_per_call / series.pairing.typical_ratios[round]
            };
            let level_ns = sharing.iter().map(as_reference).sum::<f64>() / sharing.len() as f64;
            for series in &mut sharing {
                series.times_ns[round] =
                    level_ns * series.pairing.typical_ratios[round] / series.ops_per_call;
            }
        }
    }

    fn ratio(&self, candidate: &Series) -> Option<Estimate> {
        let reference = &self.series[0];
        let mut estimate = Estimate::of_paired_ratio(&reference.times_ns, &candidate.times_ns)?;
        if candidate.pairing.spikes == Spikes::Suspect {
            // The slow batches may yet be chance, so the interval must reach the ratio without them.
            let typical = Estimate::of_mean(&candidate.pairing.typical_ratios);
            let typical_value = typical.value * reference.ops_per_call / candidate.ops_per_call;
            let reach = (estimate.value / typical_value).ln().abs() / 2.0 + typical.relative_error;
            estimate.relative_error = estimate.relative_error.max(reach);
        }
        Some(estimate)
    }

    pub(super) fn comparisons(&self) -> Vec<Comparison> {
        let compare = |candidate: &Series| {
            Comparison::new(
                self.series[0].case,
                candidate.case,
                self.ratio(candidate),
                self.rounds.len(),
                self.plan,
            )
        };
        self.series.iter().skip(1).filter(|_| !self.plan.test).map(compare).collect()
    }

    /// The widest interval as a multiple of the width wanted. At most 1 when the set is resolved.
    ///
    /// With time to spare, a precision that is meant to tell `same` is narrowed until it can. Doing so
    /// only when the verdict is `unsure` would be looking twice, and takes coverage down to 90%.
    pub fn shortfall(&self, has_time_to_spare: bool) -> f64 {
        let width =
            |estimate: Estimate| estimate.interval(self.plan.level).relative_half_width().unwrap_or(1.0);
        if let [lone] = &self.series[..] {
            return width(Estimate::of_mean(&lone.times_ns)) / (LONE_TIME_SLACK * self.plan.precision);
        }
        // Two cases that are no slower than the empty loop are not worth telling apart.
        let floor = self.set.floor.map(|floor| self.forks_of(floor)).unwrap_or_default();
        let matters = |candidate: &&Series| {
            ![candidate, &self.series[0]].iter().all(|series| is_at_floor(&series.forks, &floor))
        };
        let ratios = self.series.iter().skip(1).filter(matters).filter_map(|candidate| self.ratio(candidate));
        let mut precision = self.plan.precision;
        if has_time_to_spare && precision <= self.plan.threshold {
            let trust = (self.rounds.len() as f64 / TRUSTED_ROUNDS).min(1.0);
            precision = precision.min(trust * DECIDING_SHARE * self.plan.threshold);
        }
        let wanted = |ratio: Estimate| precision.max(LARGE_EFFECT_SHARE * ratio.value.ln().abs().min(1.0));
        ratios.map(|ratio| width(ratio) / wanted(ratio)).fold(0.0, f64::max)
    }

    /// Whether slow batches add a twentieth or more to a case, and are not known to be the machine's.
    pub fn has_rare_cost(&self) -> bool {
        let is_shared =
            self.series.len() > 1 && self.series.iter().all(|series| series.pairing.spikes == Spikes::Shared);
        let is_spiky = |fork: &&Fork| plain_ns(&fork.samples) > 1.05 * per_call(&fork.samples).median();
        !is_shared && self.series.iter().any(|series| series.forks.iter().any(is_spiky))
    }

    /// The time of one call of the fastest case.
    pub fn fastest_call_ns(&self) -> Option<f64> {
        let of_case = |series: &Series| {
            series
                .forks
                .iter()
                .flat_map(|fork| &fork.samples)
                .map(|sample| sample.ns_per_call())
                .fold(f64::MAX, f64::min)
        };
        self.series.iter().map(of_case).reduce(f64::min)
    }

    pub(super) fn spent_ns(&self) -> f64 {
        self.rounds.iter().map(|round| round.duration_us as f64 * 1e3).sum()
    }

    pub(super) fn rows(&self) -> Vec<Row> {
        let row = |&case: &usize| match self.series.iter().find(|series| series.case == case) {
            Some(series) => describe(&series.forks, series.times_ns.clone(), series.ops_per_call, self.plan),
            None => Row { case, error: self.error_of(case).map(str::to_owned), ..Row::default() },
        };
        self.set.cases.iter().map(row).collect()
    }

    pub(super) fn floor_row(&self) -> Option<Row> {
        let forks = self.forks_of(self.set.floor?);
        (forks.len() >= 2).then(|| plain_row(&forks, self.plan))
    }
}

fn ops_per_call(fork: &Fork, plan: &Plan) -> f64 {
    f64::from(plan.ops_per_invocation.or(fork.facts.ops_per_invocation).unwrap_or(1))
}

/// A row for forks that are compared with nothing.
pub(super) fn plain_row(forks: &[&Fork], plan: &Plan) -> Row {
    describe(forks, forks.iter().map(|fork| plain_ns(&fork.samples)).collect(), 1.0, plan)
}

fn describe(forks: &[&Fork], forks_ns: Vec<f64>, ops_per_call: f64, plan: &Plan) -> Row {
    let batches: Sorted = forks
        .iter()
        .flat_map(|fork| &fork.samples)
        .map(|sample| sample.ns_per_call() / ops_per_call)
        .collect();
    let answers: Vec<_> = forks.iter().filter_map(|fork| fork.answer.as_ref()).collect();
    let is_repeatable = answers.len() >= 2 && answers.windows(2).all(|pair| pair[0] == pair[1]);
    Row {
        case: forks[0].case,
        time_ns: (!plan.test).then(|| Estimate::of_mean(&forks_ns).interval(plan.level)),
        forks_ns,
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
        answer: answers.first().filter(|_| is_repeatable).map(|&answer| answer.clone()),
        diagnoses: Vec::new(),
        error: None,
    }
}
