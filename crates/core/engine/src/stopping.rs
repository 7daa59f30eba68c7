//! Whether a set goes on after a look at its figures. The intervals allow for those looks.

use tickbench_analysis::gate::{self, Judgement};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Basis, Evidence, FORKS_FOR_SAME, Questions, Verdict, next_look, share_for_each};
use tickbench_model::plan::{FEWEST_ROUNDS, Plan};

/// A single case gets a looser precision, since its time includes the machine's drift, which a ratio cancels.
const LONE_TIME_SLACK: f64 = 4.0;
/// Rounds that would only narrow an interval end once the run has taken about this long.
const PRECISION_NS: f64 = 5e9;
/// A larger difference is held to the same width as one of this size, as a log.
const LARGE_DIFFERENCE: f64 = 0.15;
const ROUNDS_FOR_SAME: u32 = FORKS_FOR_SAME as u32;
const MOST_ROUNDS_FOR_VERDICT: u32 = 4 * ROUNDS_FOR_SAME;
/// For a gate, or a precision that was asked for.
const MOST_ROUNDS_WHEN_ASKED: u32 = 16 * ROUNDS_FOR_SAME;
/// A difference between typical batches ends a set early only if the means show this share of it.
const BACKING_SHARE: f64 = 0.5;

/// A set's figures after some rounds.
pub struct StoppingCheck<'a> {
    pub questions: Questions,
    pub plan: &'a Plan,
    pub rounds: u32,
    /// How long the last of them took.
    pub round_ns: f64,
    /// How many comparisons the whole run has.
    pub comparisons: usize,
    /// How many sets it has, counting each once for every target.
    pub sets: usize,
    /// It is one size of a range, whose neighbours say as much of its ratio as further forks would.
    pub is_in_sweep: bool,
}

/// The most rounds that a set can get, unless a budget is set.
pub fn most_rounds(plan: &Plan) -> u32 {
    if plan.inference.allowed_slowdown.is_some() || plan.stopping.pursues_precision {
        MOST_ROUNDS_WHEN_ASKED
    } else {
        plan.stopping.preset.most_rounds.max(MOST_ROUNDS_FOR_VERDICT)
    }
}

/// The rounds that a set with no answer yet can get, however slow its calls are. Until there are enough forks for
/// `same`, a gate can pass nothing.
pub fn most_rounds_of_slow_calls(plan: &Plan) -> u32 {
    if plan.inference.allowed_slowdown.is_some() { MOST_ROUNDS_FOR_VERDICT } else { next_look(FEWEST_ROUNDS) }
}

impl StoppingCheck<'_> {
    /// Whether the set needs more rounds, if it can afford them.
    pub fn goes_on(&self) -> bool {
        let (inference, stopping) = (self.plan.inference, &self.plan.stopping);
        // The first look gives wide intervals, so only a set's own slowness ends it there.
        let sets = if self.rounds > stopping.preset.first_rounds { self.sets } else { 1 };
        let has_time = self.round_ns * f64::from(self.rounds) * (sets as f64)
            < PRECISION_NS * stopping.preset.fork_factor;
        let has_rounds_for_precision = stopping.budget_ns.is_some()
            || self.rounds < stopping.preset.most_rounds && has_time && !self.is_in_sweep;
        let seeks_precision =
            stopping.pursues_precision || inference.allowed_slowdown.is_none() && has_rounds_for_precision;
        let lacks_answer = match inference.allowed_slowdown {
            Some(limit) => self.is_gate_undecided(limit),
            None => self.ratios().any(|evidence| self.awaits_verdict(evidence)),
        };
        lacks_answer || seeks_precision && !self.is_precise()
    }

    fn ratios(&self) -> impl Iterator<Item = &Evidence> {
        self.questions.against_baseline.iter().chain(&self.questions.against_fastest)
    }

    /// Until there are enough forks for `same`, a rare slow one could still reveal a difference. After that,
    /// and wherever the cost of timing rules `same` out, more are worth their time only if they may give a verdict.
    fn awaits_verdict(&self, evidence: &Evidence) -> bool {
        let inference = self.plan.inference;
        // A difference that holds at this level survives any correction for the number of comparisons.
        let strict_level = 1.0 - (1.0 - inference.level) * share_for_each(1, self.comparisons);
        // A few forks can give a typical ratio while the mean, which counts pauses, is still wide open.
        let may_be_reversed = self.rounds < ROUNDS_FOR_SAME
            && evidence
                .mean
                .zip(evidence.typical)
                .is_some_and(|(mean, typical)| mean.value.ln() / typical.value.ln() < BACKING_SHARE);
        let is_settled = |evidence: &Evidence| {
            let (verdict, basis) = evidence.verdict(strict_level, inference.threshold);
            verdict.is_different() && (basis == Basis::Mean || !may_be_reversed)
                || evidence.verdict(inference.level, inference.threshold).0 == Verdict::Same
        };
        let is_settled_by = |rounds: u32| is_settled(&evidence.projected(rounds as usize));
        // A difference is worth more rounds than a tie is. Its estimate may grow too, so it is given room for that.
        let is_in_reach = || {
            let is_different = evidence
                .projected(2 * MOST_ROUNDS_FOR_VERDICT as usize)
                .verdict(strict_level, inference.threshold)
                .0
                .is_different();
            self.rounds < MOST_ROUNDS_FOR_VERDICT && (is_different || is_settled_by(2 * ROUNDS_FOR_SAME))
        };
        let may_be_same = evidence.can_be_judged() && self.rounds < ROUNDS_FOR_SAME;
        !is_settled(evidence) && (may_be_same || is_in_reach())
    }

    fn is_gate_undecided(&self, allowed_slowdown: f64) -> bool {
        self.questions.against_baseline.iter().any(|evidence| {
            // More rounds may yet show that the two sides' setups are alike.
            (evidence.can_be_judged() || self.rounds < ROUNDS_FOR_SAME)
                && gate::judge(evidence, allowed_slowdown, self.comparisons) == Judgement::CouldNotTell
        })
    }

    /// Whether every interval is as narrow as it is worth making.
    fn is_precise(&self) -> bool {
        let (inference, preset) = (self.plan.inference, self.plan.stopping.preset);
        let is_within = |estimate: Estimate, wanted_half_width: f64| {
            estimate.interval(inference.level).relative_half_width().unwrap_or(0.0) <= wanted_half_width
        };
        let is_narrow = |ratio: Estimate| {
            let beyond_threshold = (ratio.value.ln().abs() - inference.threshold).min(LARGE_DIFFERENCE);
            let of_preset = preset.precision.max(preset.difference_share * beyond_threshold);
            is_within(ratio, inference.asked_precision.unwrap_or(of_preset))
        };
        // Only the mean can show that two cases are the same, but either ratio can pin a difference down.
        let is_pinned_down = |evidence: &Evidence| {
            let shows_difference = |ratio: &Estimate| {
                Verdict::of(Some(ratio.interval(inference.level)), inference.threshold).is_different()
            };
            evidence.mean.is_none_or(is_narrow)
                || evidence.typical.filter(shows_difference).is_some_and(is_narrow)
        };
        let time_precision = LONE_TIME_SLACK * inference.asked_precision.unwrap_or(preset.precision);
        self.ratios().all(is_pinned_down)
            && self.questions.lone_time.is_none_or(|time| is_within(time, time_precision))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goes_on(rounds: u32, ratio: f64, half_width: f64) -> bool {
        let mean = Some(Estimate::new(ratio, half_width / 1.96, 1e6));
        let against_baseline = vec![Evidence { mean, rounds: rounds as usize, ..Evidence::default() }];
        let questions = Questions { against_baseline, ..Questions::default() };
        let plan = Plan::parse(&Default::default()).unwrap();
        StoppingCheck {
            questions,
            plan: &plan,
            rounds,
            round_ns: 0.0,
            comparisons: 1,
            sets: 1,
            is_in_sweep: false,
        }
        .goes_on()
    }

    #[test]
    fn a_lone_case_gives_up_its_precision_in_a_large_run_or_after_slow_setups() {
        let plan = Plan::parse(&Default::default()).unwrap();
        let goes_on = |(sets, round_ns): (usize, f64)| {
            let lone_time = Some(Estimate::new(1.0, 0.1, 1e6));
            let questions = Questions { lone_time, ..Questions::default() };
            StoppingCheck {
                questions,
                plan: &plan,
                rounds: 5,
                round_ns,
                comparisons: 0,
                sets,
                is_in_sweep: false,
            }
            .goes_on()
        };
        assert_eq!([(1, 20e6), (100, 20e6), (1, 3e9)].map(goes_on), [true, false, false]);
    }

    #[test]
    fn a_difference_ends_a_set_once_it_is_clear_and_roughly_known() {
        assert!(!goes_on(3, 1.2, 0.1) && !goes_on(3, 1.05, 0.03) && !goes_on(3, 10.0, 0.1));
        assert!(goes_on(3, 1.05, 0.05) && goes_on(3, 10.0, 0.5) && goes_on(13, 1.0, 0.001));
    }

    #[test]
    fn a_close_call_gets_its_last_rounds_only_if_they_may_settle_it() {
        assert!(goes_on(22, 1.02, 0.015) && goes_on(44, 1.02, 0.015) && goes_on(22, 1.0, 0.013));
        assert!(!goes_on(22, 1.0, 0.04) && !goes_on(22, 1.0, 0.005) && !goes_on(88, 1.02, 0.015));
    }
}
