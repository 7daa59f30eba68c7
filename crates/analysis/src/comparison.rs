//! One case against another: the ratio of their means, the ratio of their typical batches, and the verdict.

use crate::stats::{Estimate, Interval, Sorted, standard_error};
use serde::{Deserialize, Serialize};
use tickbench_model::record::Fork;

/// With fewer turns in each round, the middle half is no better than the mean.
const FEWEST_TURNS: usize = 4;
/// Beyond this many rounds, the jackknife leaves out several at a time, which keeps it linear.
const JACKKNIFE_GROUPS: usize = 20;
/// An interval this share of its distance from the threshold nearly always decides.
const DECIDING_SHARE: f64 = 0.7;

/// What a comparison comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// The candidate takes less time, beyond the noise threshold.
    Faster,
    /// The candidate takes more time, beyond the noise threshold.
    Slower,
    /// The mean's whole interval lies within the noise threshold.
    Same,
    /// None of those can be said.
    #[default]
    Unsure,
}

impl Verdict {
    /// Where the whole interval of a ratio lies: above the threshold, below it, or within it.
    pub fn of(ratio: Option<Interval>, threshold: f64) -> Verdict {
        let Some((low, high)) = ratio.and_then(|ratio| ratio.bounds) else { return Verdict::Unsure };
        let (lower_edge, upper_edge) = (1.0 / (1.0 + threshold), 1.0 + threshold);
        if low > upper_edge {
            Verdict::Slower
        } else if high < lower_edge {
            Verdict::Faster
        } else if low >= lower_edge && high <= upper_edge {
            Verdict::Same
        } else {
            Verdict::Unsure
        }
    }

    /// Whether it is `faster` or `slower`.
    pub fn is_different(self) -> bool {
        matches!(self, Verdict::Faster | Verdict::Slower)
    }

    /// Its name in JSON.
    pub fn code(self) -> &'static str {
        self.into()
    }
}

/// Which ratio a verdict rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Total time over total calls, pauses included.
    #[default]
    Mean,
    /// The middle half of neighbouring batches' ratios.
    Typical,
}

/// What was measured of two cases. Each ratio is the candidate's time over the baseline's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evidence {
    /// The ratio of the means. Absent if either reads 0.
    pub mean: Option<Estimate>,
    /// The ratio of typical batches. Absent unless the cases took turns.
    pub typical: Option<Estimate>,
    /// The rounds that both cases were in.
    pub rounds: usize,
    /// The most of the baseline's time that may be the cost of timing it, if that matters.
    pub baseline_overhead: f64,
    /// The same for the candidate.
    pub candidate_overhead: f64,
}

/// One case against another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// Index into the record's cases.
    pub baseline: usize,
    /// Index into the record's cases.
    pub candidate: usize,
    /// The ratios with their standard errors, for tests at other levels.
    pub evidence: Evidence,
    /// The ratio of the means.
    pub ratio: Option<Interval>,
    /// The ratio of typical batches.
    pub typical: Option<Interval>,
    /// What it comes to.
    pub verdict: Verdict,
    /// What the verdict rests on.
    pub basis: Basis,
    /// If unsure, about how many rounds in all would decide.
    pub rounds_to_resolve: Option<usize>,
}

impl Evidence {
    /// The mean decides where it can. Typical batches may only add a difference that it leaves open.
    pub fn verdict(&self, level: f64, threshold: f64) -> (Verdict, Basis) {
        let mean = self.mean.map(|ratio| self.with_overheads(ratio.interval(level)));
        let typical = self.typical.map(|ratio| self.with_overheads(ratio.interval(level)));
        let (of_mean, of_typical) = (Verdict::of(mean, threshold), Verdict::of(typical, threshold));
        let agree = mean.zip(typical).is_some_and(|(mean, typical)| mean.overlaps(typical));
        if of_mean == Verdict::Unsure && of_typical.is_different() && agree {
            (of_typical, Basis::Typical)
        } else {
            (of_mean, Basis::Mean)
        }
    }

    /// Reaches every ratio that the cases could have without the cost of timing them.
    fn with_overheads(&self, ratio: Interval) -> Interval {
        let own_share = |overhead: f64| (1.0 - overhead).max(0.0);
        let widened = |(low, high): (f64, f64)| {
            (low * own_share(self.candidate_overhead), high / own_share(self.baseline_overhead))
        };
        Interval { bounds: ratio.bounds.map(widened), ..ratio }
    }
}

impl Comparison {
    /// Judges the evidence at a confidence level and a noise threshold.
    pub fn new(baseline: usize, candidate: usize, evidence: Evidence, level: f64, threshold: f64) -> Self {
        let ratio = evidence.mean.map(|ratio| ratio.interval(level));
        let typical = evidence.typical.map(|ratio| ratio.interval(level));
        let (verdict, basis) = evidence.verdict(level, threshold);
        let rounds_to_resolve = ratio
            .filter(|_| verdict == Verdict::Unsure)
            .and_then(|ratio| rounds_to_resolve(ratio, evidence.rounds, threshold));
        Comparison { baseline, candidate, evidence, ratio, typical, verdict, basis, rounds_to_resolve }
    }

    /// The ratio that the verdict rests on.
    pub fn deciding_ratio(&self) -> Option<Interval> {
        match self.basis {
            Basis::Mean => self.ratio,
            Basis::Typical => self.typical,
        }
    }

    /// The chance that the means of identical cases differ this much.
    pub fn p_value(&self) -> Option<f64> {
        self.evidence.mean?.p_value()
    }
}

/// An interval narrows with the square root of the rounds. Less than twice as many would hardly show.
fn rounds_to_resolve(ratio: Interval, rounds: usize, threshold: f64) -> Option<usize> {
    let beyond_threshold = ratio.estimate.ln().abs() - threshold;
    let deciding_width = DECIDING_SHARE * beyond_threshold.max(threshold).max(f64::EPSILON);
    let factor = (ratio.relative_half_width()? / deciding_width).powi(2).max(2.0);
    Some((rounds as f64 * factor).ceil() as usize)
}

/// The interquartile mean of neighbouring batches' log ratios, over the turns of all rounds at once,
/// so that a round that was disturbed throughout is trimmed too. Its error is the jackknife's, which
/// leaves out whole rounds, so the fork is still the unit.
pub(crate) fn typical_ratio(rounds: &[(&Fork, &Fork)]) -> Option<Estimate> {
    let groups = rounds.len().min(JACKKNIFE_GROUPS);
    let mut turns: Vec<(f64, usize)> = Vec::new();
    for (round, (baseline, candidate)) in rounds.iter().enumerate() {
        let neighbours = baseline.batches.iter().zip(&candidate.batches);
        let readable = neighbours.filter(|(a, b)| a.ns() > 0.0 && b.ns() > 0.0);
        turns.extend(readable.map(|(a, b)| ((b.ns_per_call() / a.ns_per_call()).ln(), round % groups)));
    }
    if turns.is_empty() || turns.len() < FEWEST_TURNS * rounds.len() {
        return None;
    }
    turns.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let without = |left_out: Option<usize>| {
        let kept = turns.iter().filter(|(_, group)| Some(*group) != left_out);
        kept.map(|(log, _)| *log).collect::<Sorted>().interquartile_mean()
    };
    let replicates: Vec<f64> = (0..groups).map(|group| without(Some(group))).collect();
    let freedom = groups as f64 - 1.0;
    Some(Estimate {
        value: without(None).exp(),
        relative_error: freedom * standard_error(&replicates),
        freedom,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(mean: (f64, f64), typical: (f64, f64), candidate_overhead: f64) -> (Verdict, Basis) {
        let estimate = |(value, half_width): (f64, f64)| {
            Some(Estimate { value, relative_error: half_width / 1.96, freedom: 1e6 })
        };
        Evidence {
            mean: estimate(mean),
            typical: estimate(typical),
            candidate_overhead,
            ..Evidence::default()
        }
        .verdict(0.95, 0.01)
    }

    #[test]
    fn the_mean_decides_wherever_it_can() {
        assert_eq!(judged((1.05, 0.01), (1.0, 0.001), 0.0), (Verdict::Slower, Basis::Mean));
        assert_eq!(judged((1.0, 0.005), (1.05, 0.001), 0.0), (Verdict::Same, Basis::Mean));
    }

    #[test]
    fn typical_batches_can_find_a_difference_that_the_mean_allows_but_never_sameness() {
        assert_eq!(judged((1.02, 0.1), (0.95, 0.01), 0.0), (Verdict::Faster, Basis::Typical));
        assert_eq!(judged((1.04, 0.05), (0.9, 0.01), 0.0), (Verdict::Unsure, Basis::Mean));
        assert_eq!(judged((1.0, 0.1), (1.0, 0.001), 0.0), (Verdict::Unsure, Basis::Mean));
    }

    #[test]
    fn a_difference_that_the_cost_of_timing_could_explain_gets_no_verdict() {
        assert_eq!(judged((16.0, 0.01), (16.0, 0.01), 1.0).0, Verdict::Unsure);
        assert_eq!(judged((1.0, 0.001), (1.0, 0.001), 0.1).0, Verdict::Unsure);
        assert_eq!(judged((3.0, 0.01), (3.0, 0.01), 0.1).0, Verdict::Slower);
    }
}
