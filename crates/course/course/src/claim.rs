//! Whether a lesson's effect showed in a run, and how large it was.

use crate::coverage::{Coverage, USUAL_FORKS_PER_DRAW};
use crate::selector::timed_row;
use serde::Deserialize;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_analysis::{Comparison, Diagnosis, Verdict, risk_share_after};
use tickbench_report::clock::repeated_share;
use tickbench_report::compose::quotient;
use tickbench_report::figures::rounded;
use tickbench_report::numbers;
use tickbench_report::results::Results;

/// Its rows are named by [selectors](crate::selector).
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Claim {
    /// One row surely takes longer than another, by about this factor or more.
    Ratio { slow: String, fast: String, at_least: f64 },
    /// The ratio of two rows is this many times larger at one value of a param than at another.
    RatioChanges { slow: String, fast: String, from: String, to: String, at_least: f64 },
    /// A row's highest percentile is this many times its median.
    Tail { row: String, at_least: f64 },
    /// Most readings of the clock that times benchmarks equal the one before. The run must have one of
    /// these rows, which read that clock.
    Stairs { rows: Vec<String> },
    /// Most of a row's batches read 0.
    Zeros { row: String },
    /// Intervals from pooled batches miss the truth more often than they promise, and than ours do.
    Coverage,
    /// A row draws this warning.
    Warning { row: String, code: Diagnosis },
}

/// What a run makes of a claim.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Support {
    Shown,
    Absent,
    /// There is a large effect, but the other way round.
    Reversed,
}

impl From<bool> for Support {
    fn from(is_shown: bool) -> Support {
        if is_shown { Support::Shown } else { Support::Absent }
    }
}

/// A ratio's interval, and whether it was judged to be other than 1.
#[derive(Clone, Copy)]
struct JudgedRatio {
    ratio: Interval,
    is_different: bool,
}

impl JudgedRatio {
    fn of(ratio: Interval, threshold: f64) -> JudgedRatio {
        JudgedRatio { ratio, is_different: Verdict::of(Some(ratio), threshold).is_different() }
    }

    /// `None` if the interval is too wide to show either the effect or its absence.
    fn support(self, at_least: f64) -> Option<Support> {
        /// However large the claim, a gap of this size the other way is more than its absence.
        const LARGE_GAP: f64 = 1.25;
        let (estimate, (_, high)) = (self.ratio.estimate, self.ratio.bounds?);
        if estimate >= at_least {
            self.is_different.then_some(Support::Shown)
        } else if estimate <= 1.0 / at_least.min(LARGE_GAP) && self.is_different {
            Some(Support::Reversed)
        } else {
            (estimate > 1.0 / at_least && high < at_least).then_some(Support::Absent)
        }
    }
}

fn times(ratio: f64) -> String {
    format!("{}×", numbers::significant(ratio, 2))
}

fn of_majority(share: f64) -> (Support, String) {
    ((share > 0.5).into(), format!("{:.0}%", (100.0 * share).floor()))
}

/// `None` if the count of misses could be chance, whether it is high or low.
fn of_coverage(coverage: &Coverage) -> Option<(Support, String)> {
    const SURE_DEVIATIONS: f64 = 3.0;
    const FEWEST_INTERVALS: usize = 30;
    const NEARLY: f64 = 1.25;
    let (pooled, ours) =
        (Coverage::missed_share(&coverage.pooled), Coverage::missed_share(&coverage.over_forks));
    let promised = 1.0 - coverage.level;
    let deviation = (promised * coverage.level / coverage.pooled.len().max(1) as f64).sqrt();
    let is_shown = pooled > (2.0 * promised).max(promised + SURE_DEVIATIONS * deviation).max(ours);
    let is_absent = pooled <= NEARLY * promised && coverage.pooled.len() >= FEWEST_INTERVALS;
    (is_shown || is_absent)
        .then(|| (is_shown.into(), format!("{:.0}% against {:.0}%", 100.0 * pooled, 100.0 * ours)))
}

fn share_of_zeros(results: &Results, target: usize, case: usize) -> f64 {
    let rounds = results.record.rounds.iter().filter(|round| round.target == target);
    let batches: Vec<_> =
        rounds.filter_map(|round| round.fork_of(case)).flat_map(|fork| &fork.batches).collect();
    batches.iter().filter(|batch| batch.ns() == 0.0).count() as f64 / batches.len() as f64
}

/// Where the report compares the two rows, its own ratio and verdict are used, so that the lesson agrees with it.
fn ratio_of_rows(results: &Results, target: usize, slow: &str, fast: &str) -> Option<JudgedRatio> {
    let (slow_result, slow) = timed_row(results, target, slow)?;
    let (fast_result, fast) = timed_row(results, target, fast)?;
    let mut shown = slow_result.comparisons.iter().chain(&slow_result.against_fastest);
    let is_of_both = |comparison: &&Comparison| {
        [(fast.case, slow.case), (slow.case, fast.case)]
            .contains(&(comparison.baseline, comparison.candidate))
    };
    if let Some(comparison) = shown.find(is_of_both) {
        let ratio = comparison.deciding_ratio()?;
        let ratio = if comparison.candidate == slow.case { ratio } else { ratio.dividing(1.0)? };
        return Some(JudgedRatio { ratio, is_different: comparison.verdict.is_different() });
    }
    let estimate = match slow_result.set == fast_result.set {
        true => Estimate::of_paired_ratio(&fast.forks_ns, &slow.forks_ns),
        false => Estimate::of_unpaired_ratio(&fast.forks_ns, &slow.forks_ns),
    };
    let [slow_set, fast_set] = [slow_result, fast_result].map(|result| &results.record.sets[result.set]);
    let risk_share = risk_share_after(slow_set.extensions.max(fast_set.extensions));
    let inference = slow_result.inference;
    Some(JudgedRatio::of(Estimate { risk_share, ..estimate? }.interval(inference.level), inference.threshold))
}

impl Claim {
    /// The two rows of the one ratio that it is about, in a reader's words.
    pub fn ratio_of(&self) -> Option<(String, String)> {
        let Claim::Ratio { slow, fast, .. } = self else { return None };
        let in_words = |selector: &str| {
            let pieces: Vec<&str> =
                selector.split('@').map(|piece| piece.trim().trim_start_matches(['/', '*'])).collect();
            match &pieces[..] {
                [name, rest @ ..] if !name.is_empty() && !rest.is_empty() => {
                    format!("{name} ({})", rest.join(", "))
                }
                _ => pieces.concat(),
            }
        };
        Some((in_words(slow), in_words(fast)))
    }

    /// The estimate, low and high of the one ratio that it is about, if there is one.
    pub fn ratio(&self, results: &Results, target: usize) -> Option<[f64; 3]> {
        let Claim::Ratio { slow, fast, .. } = self else { return None };
        let ratio = ratio_of_rows(results, target, slow, fast)?.ratio;
        ratio.bounds.map(|(low, high)| [ratio.estimate, low, high].map(rounded))
    }

    /// With the size of the effect. Nothing if the run does not settle it.
    pub(crate) fn measure(&self, results: &Results, target: usize) -> Option<(Support, String)> {
        let row = |selector: &str| timed_row(results, target, selector);
        let ratio_of = |slow: &str, fast: &str| ratio_of_rows(results, target, slow, fast);
        match self {
            Claim::Ratio { slow, fast, at_least } => {
                let judged = ratio_of(slow, fast)?;
                let (ratio, support) = (judged.ratio, judged.support(*at_least)?);
                let factor = if support == Support::Reversed { 1.0 / ratio.estimate } else { ratio.estimate };
                Some((support, times(factor)))
            }
            Claim::RatioChanges { slow, fast, from, to, at_least } => {
                let ratio_at = |param: &str| ratio_of(&format!("{slow}@{param}"), &format!("{fast}@{param}"));
                let (first, last) = (ratio_at(from)?.ratio, ratio_at(to)?.ratio);
                let change = quotient(last, first)?;
                let effect =
                    format!("{} at {from} and {} at {to}", times(first.estimate), times(last.estimate));
                Some((JudgedRatio::of(change, 0.0).support(*at_least)?, effect))
            }
            Claim::Tail { row: selector, at_least } => {
                let points = &row(selector)?.1.percentiles.as_ref()?.points;
                let ((_, median_ns), (percent, tail_ns)) =
                    (points.first().filter(|median| median.1 > 0.0)?, points.last()?);
                let factor = tail_ns / median_ns;
                Some(((factor >= *at_least).into(), format!("{} at p{percent}", times(factor))))
            }
            Claim::Stairs { rows } => {
                rows.iter().find_map(|selector| row(selector))?;
                Some(of_majority(repeated_share(&results.record.targets[target].clock.as_ref()?.ticks)))
            }
            Claim::Zeros { row: selector } => {
                Some(of_majority(share_of_zeros(results, target, row(selector)?.1.case)))
            }
            Claim::Coverage => {
                let (result, _) = row("*")?;
                of_coverage(&Coverage::of(results, result, result.inference.level, USUAL_FORKS_PER_DRAW)?)
            }
            Claim::Warning { row: selector, code } => {
                let (result, row) = row(selector)?;
                let is_checked = *code != Diagnosis::ResultsDiffer
                    || row.answer.is_some() && result.rows[0].answer.is_some();
                let is_raised = row.diagnoses.contains(code);
                let effect = if is_raised { code.code() } else { "no warning" };
                (is_raised || is_checked).then(|| (is_raised.into(), effect.to_owned()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_promise_is_kept_only_by_many_intervals_that_seldom_miss() {
        let support = |missed: usize, count: usize, level: f64| {
            let low = |number| if number < missed { 1.1 } else { 0.9 };
            let pooled =
                (0..count).map(|number| Interval { estimate: 1.2, bounds: Some((low(number), 1.3)) });
            of_coverage(&Coverage { level, pooled: pooled.collect(), over_forks: Vec::new() })
                .map(|found| found.0)
        };
        assert!(support(0, 7, 0.95).is_none() && support(18, 58, 0.8).is_none());
        assert!(
            support(3, 60, 0.95) == Some(Support::Absent) && support(20, 60, 0.95) == Some(Support::Shown)
        );
    }

    #[test]
    fn a_ratio_supports_only_what_its_interval_allows() {
        let support = |low, estimate, high| JudgedRatio::of([estimate, low, high].into(), 0.01).support(1.25);
        assert!(
            support(1.1, 1.5, 2.0) == Some(Support::Shown) && support(0.9, 1.0, 1.1) == Some(Support::Absent)
        );
        assert!(support(0.3, 0.47, 0.7) == Some(Support::Reversed));
        assert!(
            [support(0.9, 1.5, 2.5), support(0.7, 1.1, 1.7), support(0.2, 0.47, 1.1)]
                .iter()
                .all(Option::is_none)
        );
    }
}
