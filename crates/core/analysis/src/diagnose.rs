//! Reasons to doubt a figure. They add warnings, and never change the figure.

use crate::answers;
use crate::series::{Series, SetRounds, per_call};
use crate::shape::{self, Trend};
use crate::stats::{Sorted, median};
use crate::warm_up::{TIER_FACTOR, TOP_TIER_CALLS};
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::{Facts, Language, MAX_BATCH_OPS};
use tickbench_model::plan::Mode;
use tickbench_model::record::{Environment, Fork, Record};

/// A step of the clock that is more than this share of a batch makes the batch too short.
const COARSE_SHARE: f64 = 0.1;
/// The machine is noisy if it takes this share of the forks' time, or of the empty loop's batches.
const NOISY_SHARE: f64 = 0.15;

/// A reason to doubt a figure. The kebab-case names are stable codes in JSON.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Diagnosis {
    DeadCode,
    NotScaling,
    ResultsDiffer,
    StateChanges,
    UnfinishedWork,
    StillWarming,
    EarlyTier,
    Drifting,
    ForksDisagree,
    Multimodal,
    NoisyMachine,
    CoarseClock,
    ShortStretches,
    DebugBuild,
    TabHidden,
    SlowEngine,
}

impl Diagnosis {
    /// Whether it is about the machine or the build, and not about one case.
    pub fn is_of_the_run(self) -> bool {
        matches!(
            self,
            Diagnosis::NoisyMachine | Diagnosis::DebugBuild | Diagnosis::TabHidden | Diagnosis::SlowEngine
        )
    }

    /// Its name in JSON.
    pub fn code(self) -> &'static str {
        self.into()
    }
}

/// The diagnoses of a case that has forks.
pub(crate) fn diagnose(
    set: &SetRounds,
    series: &Series,
    record: &Record,
    target: &Environment,
) -> Vec<Diagnosis> {
    let language = |series: &Series| record.cases[series.case].key.language;
    let (first_fork, step_ns, inference) = (series.forks[0], set.rounds[0].step_ns, set.inference);
    let batch_ns = median(series.forks.iter().flat_map(|fork| &fork.batches).map(|batch| batch.ns()));
    let resolution = step_ns / batch_ns.max(1.0);
    let is_not_scaling = inference.is_steady_state() && is_not_scaling(first_fork, step_ns);
    let is_coarse = resolution > COARSE_SHARE && !is_not_scaling && !inference.is_smoke_test();
    // The shape of the timings says nothing while they are a few steps of the clock.
    let has_shape = inference.is_steady_state() && !is_coarse && !is_not_scaling;
    let trend = if has_shape { shape::trend(series, resolution) } else { Trend::Flat };
    let is_noisy = has_shape && is_noisy(set);
    // No language has a quicker empty loop than a compiled one, so any case may be compared with that.
    let can_judge = |empty: &Series| language(empty) == language(series) || language(empty).is_compiled();
    let has_own_empty_loop = set.empty_loop.as_ref().is_some_and(can_judge);
    let has_much_faster_rival =
        set.fastest_call_ns().is_some_and(|fastest_ns| series.best_call_ns() > TIER_FACTOR * fastest_ns);
    let in_most_forks = |is_said: fn(&Facts) -> bool| {
        2 * series.forks.iter().filter(|fork| is_said(&fork.facts)).count() >= series.forks.len()
    };
    let found = [
        (Diagnosis::DeadCode, has_own_empty_loop && set.is_as_fast_as_empty(series)),
        (Diagnosis::NotScaling, is_not_scaling),
        (Diagnosis::ResultsDiffer, answers::differing(set, series, record).is_some()),
        (
            Diagnosis::StateChanges,
            state_changes(first_fork, step_ns) || in_most_forks(|facts| facts.state_change.is_some()),
        ),
        (Diagnosis::UnfinishedWork, in_most_forks(|facts| facts.drops_promises)),
        (
            Diagnosis::StillWarming,
            trend == Trend::Falling || series.pilot.is_some_and(|pilot| pilot.unsettled),
        ),
        (Diagnosis::EarlyTier, has_much_faster_rival && calls_short_of_top_tier(series, record).is_some()),
        (Diagnosis::Drifting, trend == Trend::Rising),
        (Diagnosis::ForksDisagree, has_shape && shape::forks_disagree(set, series, resolution)),
        (
            Diagnosis::Multimodal,
            has_shape && trend == Trend::Flat && !is_noisy && shape::is_multimodal(set, series, resolution),
        ),
        (Diagnosis::NoisyMachine, is_noisy),
        (Diagnosis::CoarseClock, is_coarse && inference.mode != Mode::SampleTime && series.overhead < 1.0),
        (Diagnosis::ShortStretches, series.overhead > 0.0 && !is_not_scaling),
        (Diagnosis::DebugBuild, first_fork.facts.debug_build),
        (Diagnosis::TabHidden, set.was_hidden),
        (Diagnosis::SlowEngine, target.is_unoptimised),
    ];
    found.into_iter().filter_map(|(diagnosis, is_found)| is_found.then_some(diagnosis)).collect()
}

/// How many calls a JavaScript case's pilot made, if they were too few to rule out a later tier.
pub(crate) fn calls_short_of_top_tier(series: &Series, record: &Record) -> Option<f64> {
    let calls: f64 = series.pilot?.warmup.iter().map(|batch| batch.calls()).sum();
    (record.cases[series.case].key.language == Language::Js && calls < TOP_TIER_CALLS).then_some(calls)
}

/// Whether even the largest batch takes no time, or a quarter of a batch takes about as long as a whole one.
fn is_not_scaling(fork: &Fork, step_ns: f64) -> bool {
    const NO_TIME_NS: f64 = 1e5;
    const ABOUT_AS_LONG: f64 = 0.8;
    let quarter_calls = fork.short_batches.first().map_or(0.0, |batch| batch.calls());
    // Batches are resized as the machine's speed changes, so some were never four times as large.
    let whole_batches = fork.batches.iter().filter(|batch| batch.calls() >= 4.0 * quarter_calls);
    let whole_ns = whole_batches.map(|batch| batch.ns()).collect::<Sorted>().quantile(0.25);
    let is_largest = fork.batches.iter().all(|batch| batch.calls() > f64::from(MAX_BATCH_OPS) / 2.0);
    let quarter_ns = fork.short_batches.iter().map(|batch| batch.ns()).reduce(f64::min);
    is_largest && whole_ns < NO_TIME_NS
        || quarter_ns.is_some_and(|ns| ns > ABOUT_AS_LONG * whole_ns + step_ns)
}

/// Whether the first call on fresh state differs too much from the third. The code is warm by then, and cold caches
/// cannot explain so large a difference.
fn state_changes(fork: &Fork, step_ns: f64) -> bool {
    const COLD_CACHE_FACTOR: f64 = 4.0;
    const COLD_CACHE_NS: f64 = 10e3;
    const FEWEST_SETUPS: usize = 3;
    let (first_ns, third_ns): (Vec<f64>, Vec<f64>) =
        fork.fresh_calls_ns.iter().map(|&(first, third)| (first as f64, third as f64)).unzip();
    let later_ns = median(third_ns).max(per_call(fork).median());
    let explicable_ns = COLD_CACHE_FACTOR * later_ns + COLD_CACHE_NS + step_ns;
    first_ns.len() >= FEWEST_SETUPS && first_ns.iter().all(|&ns| ns > explicable_ns)
}

/// Whether the machine interrupted the run. A case's own pauses look like interruptions, so its timings are not used.
/// We use the kernel's count of time spent waiting for a core, or else the empty loop, which never pauses by itself.
fn is_noisy(set: &SetRounds) -> bool {
    let waited_share = |series: &Series| {
        let waited_ns: f64 =
            series.forks.iter().map(|fork| Some(fork.waited_ns? as f64)).sum::<Option<f64>>()?;
        Some(waited_ns / series.forks.iter().map(|fork| fork.timed_ns()).sum::<f64>())
    };
    if let Some(shares) = set.measured().map(waited_share).collect::<Option<Vec<f64>>>() {
        return set.inference.threads == 1 && shares.iter().all(|&share| share > NOISY_SHARE);
    }
    let (mut batches, mut interrupted) = (0, 0);
    for fork in set.empty_loop.iter().flat_map(|empty_loop| &empty_loop.forks) {
        let times_ns = per_call(fork);
        batches += times_ns.values().len();
        interrupted += times_ns.values().iter().filter(|&&ns| ns > TIER_FACTOR * times_ns.median()).count();
    }
    // One long interruption says little about the rest of the run.
    interrupted > 1 && interrupted as f64 > NOISY_SHARE * batches as f64
}
