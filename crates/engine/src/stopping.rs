//! How many rounds a set gets, by Stein's two stages: a fixed number, and then as many more as their
//! scatter says that the precision needs. Looking after every round would inflate false alarms.

use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Evidence, Questions, Verdict};
use tickbench_model::plan::Plan;

/// A lone time keeps the machine's drift, which a ratio cancels, so less is asked of it.
const LONE_TIME_SLACK: f64 = 4.0;
/// A larger difference is held to the same width as one of this size, as a log.
const LARGE_DIFFERENCE: f64 = 0.2;

/// The rounds in all that would make every interval narrow enough, judging by the first `rounds`.
pub fn rounds_needed(questions: &Questions, rounds: u32, plan: &Plan) -> u32 {
    let needed = |estimate: Estimate, wanted_half_width: f64| {
        let half_width = estimate.interval(plan.inference.level).relative_half_width().unwrap_or(0.0);
        (f64::from(rounds) * (half_width / wanted_half_width).powi(2)).ceil() as u32
    };
    let for_ratio = |ratio: Estimate| {
        let beyond_threshold = (ratio.value.ln().abs() - plan.inference.threshold).min(LARGE_DIFFERENCE);
        needed(
            ratio,
            plan.stopping.preset.precision.max(plan.stopping.preset.difference_share * beyond_threshold),
        )
    };
    // Only the mean can show that two cases are the same, but either ratio can pin a difference down.
    let of_ratio = |evidence: &Evidence| {
        let shows_difference = |ratio: &Estimate| {
            Verdict::of(Some(ratio.interval(plan.inference.level)), plan.inference.threshold).is_different()
        };
        evidence
            .mean
            .into_iter()
            .chain(evidence.typical.filter(shows_difference))
            .map(for_ratio)
            .min()
            .unwrap_or(0)
    };
    match questions {
        Questions::Time(time) => needed(*time, LONE_TIME_SLACK * plan.stopping.preset.precision),
        Questions::Ratios(ratios) => ratios.iter().map(of_ratio).max().unwrap_or(0),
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
            rounds_needed(
                &Questions::Ratios(vec![Evidence { mean: Some(ratio), ..Evidence::default() }]),
                10,
                &plan,
            )
        };
        assert_eq!([1.0, 0.995, 1.0305, 1.0 / 1.0305].map(needed), [40, 40, 10, 10]);
    }
}
