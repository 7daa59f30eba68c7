//! How many rounds a set gets. After a fixed first stage, Stein's rule adds as many as the precision needs. Only
//! undecided comparisons get a few later checks, since checking after every round would inflate false alarms.

use tickbench_analysis::gate::{self, Judgement};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Evidence, FORKS_FOR_SAME, Questions, Verdict, share_for_each};
use tickbench_model::plan::Plan;

/// A single case gets a looser precision, since its time includes the machine's drift, which a ratio cancels.
const LONE_TIME_SLACK: f64 = 4.0;
/// A larger difference is held to the same width as one of this size, as a log.
const LARGE_DIFFERENCE: f64 = 0.2;
const ROUNDS_FOR_SAME: u32 = FORKS_FOR_SAME as u32;

/// A set's figures after some rounds.
pub struct StoppingCheck<'a> {
    pub questions: Questions,
    pub plan: &'a Plan,
    pub rounds: u32,
    /// The most rounds in all that its budget allows.
    pub affordable_rounds: u32,
    /// How many comparisons the whole run has.
    pub comparisons: usize,
}

/// The most rounds that a set can get, unless a budget is set.
pub fn most_rounds(plan: &Plan) -> u32 {
    if plan.inference.allowed_slowdown.is_some() || plan.stopping.pursues_precision {
        gate::MOST_FORKS as u32
    } else {
        plan.stopping.preset.most_rounds.max(ROUNDS_FOR_SAME)
    }
}

impl StoppingCheck<'_> {
    /// How many rounds the set should have before the next check. If it already has that many, it is finished.
    pub fn rounds_needed(&self) -> u32 {
        let (inference, stopping) = (self.plan.inference, &self.plan.stopping);
        let for_precision = if stopping.pursues_precision {
            self.for_precision()
        } else if inference.allowed_slowdown.is_some() || self.rounds > stopping.preset.first_rounds {
            0
        } else if stopping.budget_ns.is_some() {
            self.for_precision()
        } else {
            self.for_precision().min(stopping.preset.most_rounds)
        };
        let for_answer =
            inference.allowed_slowdown.map_or_else(|| self.for_verdicts(), |limit| self.for_gate(limit));
        for_precision.max(for_answer).min(self.affordable_rounds)
    }

    fn ratios(&self) -> impl Iterator<Item = &Evidence> {
        self.questions.against_baseline.iter().chain(&self.questions.against_fastest)
    }

    /// More rounds if no difference shows yet, since a rare slow fork could still reveal one.
    fn for_verdicts(&self) -> u32 {
        let inference = self.plan.inference;
        // A difference that holds at this level survives any correction for the number of comparisons.
        let strict_level = 1.0 - (1.0 - inference.level) * share_for_each(1, self.comparisons);
        let is_open = |evidence: &Evidence| {
            let verdict = |level: f64| evidence.verdict(level, inference.threshold).0;
            evidence.can_be_judged()
                && !verdict(strict_level).is_different()
                && verdict(inference.level) != Verdict::Same
        };
        let can_be_closed = self.affordable_rounds >= ROUNDS_FOR_SAME;
        if can_be_closed && self.ratios().any(is_open) { ROUNDS_FOR_SAME } else { 0 }
    }

    fn for_gate(&self, allowed_slowdown: f64) -> u32 {
        let is_undecided = |evidence: &Evidence| {
            evidence.can_be_judged()
                && gate::judge(evidence, allowed_slowdown, self.comparisons) == Judgement::CouldNotTell
        };
        let next_look =
            gate::LATER_LOOKS.into_iter().map(|forks| forks as u32).find(|&forks| forks > self.rounds);
        next_look.filter(|_| self.questions.against_baseline.iter().any(is_undecided)).unwrap_or(0)
    }

    /// The rounds that would make every interval narrow enough.
    fn for_precision(&self) -> u32 {
        let (inference, preset) = (self.plan.inference, self.plan.stopping.preset);
        let needed = |estimate: Estimate, wanted_half_width: f64| {
            let half_width = estimate.interval(inference.level).relative_half_width().unwrap_or(0.0);
            (f64::from(self.rounds) * (half_width / wanted_half_width).powi(2)).ceil() as u32
        };
        let for_ratio = |ratio: Estimate| {
            let beyond_threshold = (ratio.value.ln().abs() - inference.threshold).min(LARGE_DIFFERENCE);
            let of_preset = preset.precision.max(preset.difference_share * beyond_threshold);
            needed(ratio, inference.asked_precision.unwrap_or(of_preset))
        };
        // Only the mean can show that two cases are the same, but either ratio can pin a difference down.
        let for_evidence = |evidence: &Evidence| {
            let shows_difference = |ratio: &Estimate| {
                Verdict::of(Some(ratio.interval(inference.level)), inference.threshold).is_different()
            };
            evidence.mean.into_iter().chain(evidence.typical.filter(shows_difference)).map(for_ratio).min()
        };
        let time_precision = LONE_TIME_SLACK * inference.asked_precision.unwrap_or(preset.precision);
        let for_time = self.questions.lone_time.map(|time| needed(time, time_precision));
        self.ratios().filter_map(for_evidence).chain(for_time).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twice_too_wide_takes_four_times_the_rounds_and_a_large_difference_needs_less_precision() {
        let plan = Plan::parse(&Default::default()).unwrap();
        let needed = |value: f64| {
            let ratio = Estimate {
                value,
                relative_error: 1.99 * plan.stopping.preset.precision / 1.96,
                freedom: 1e6,
            };
            let against_baseline = vec![Evidence { mean: Some(ratio), ..Evidence::default() }];
            let questions = Questions { against_baseline, ..Questions::default() };
            StoppingCheck { questions, plan: &plan, rounds: 10, affordable_rounds: 100, comparisons: 1 }
                .for_precision()
        };
        assert_eq!([1.0, 0.995, 1.0305, 1.0 / 1.0305].map(needed), [40, 40, 10, 10]);
    }
}
