//! One case against another: the ratio of their means, the ratio of their typical batches, and the verdict.

use crate::stats::{Estimate, Interval, Sorted, standard_error};
use serde::{Deserialize, Serialize};
use tickbench_model::record::Fork;

/// With fewer turns in each round, the middle half is no better than the mean.
const FEWEST_TURNS: usize = 4;
/// Beyond this many rounds, the jackknife leaves out several at a time, which keeps it linear.
const JACKKNIFE_GROUPS: usize = 20;
/// An interval nearly always gives a verdict once it is narrower than this share of its distance from the threshold.
const DECIDING_SHARE: f64 = 0.7;

/// One fork in seven may be slow, because of its memory layout or the JIT's choices. This many forks include such a
/// fork 97 times in 100.
pub const FORKS_FOR_SAME: usize = 22;
/// How much slower such a fork is taken to be.
const SLOW_FORK_SHARE: f64 = 0.35;
/// A time may be nothing but the cost of timing it. This stands in for 0 then, so that bounds stay finite.
const LEAST_OWN_SHARE: f64 = 1e-6;

/// What a comparison comes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    /// The candidate takes less time, beyond the noise threshold.
    Faster,
    /// The candidate takes more time, beyond the noise threshold.
    Slower,
    /// The mean's whole interval lies within the noise threshold, and rests on enough forks.
    Same,
    /// None of those can be said.
    #[default]
    Unsure,
}

impl Verdict {
    /// Where the whole interval of a ratio lies: above the threshold, below it, or within it. There is a threshold
    /// because forks of identical code do differ by a fraction of 1%.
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The ratio of the means, so that it equals the ratio of the times shown. A mean of log ratios would underrate a
    /// cost that falls in few forks. Absent if either reads 0.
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

/// One case against another. It holds the intervals that it was judged by, so no renderer can show others.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// Index into the record's cases.
    pub baseline: usize,
    /// Index into the record's cases.
    pub candidate: usize,
    /// The ratios with their standard errors, for tests at other levels.
    pub evidence: Evidence,
    /// The ratio of the means, with the interval that it was judged by.
    pub ratio: Option<Interval>,
    /// The same for typical batches.
    pub typical: Option<Interval>,
    /// What it comes to.
    pub verdict: Verdict,
    /// What the verdict rests on.
    pub basis: Basis,
    /// Among the run's many comparisons, chance could give as large a difference. So its level was raised.
    pub may_be_chance: bool,
    /// Its forks agree, but are too few to rule out a slow one. So its interval was widened for that.
    pub allows_for_slow_fork: bool,
    /// The confidence level that it was judged at.
    pub level: f64,
    /// The noise threshold that it was judged by.
    pub threshold: f64,
    /// If unsure, about how many rounds in all would decide.
    pub rounds_to_resolve: Option<usize>,
}

/// A verdict, and the intervals that it was read from.
struct Judged {
    mean: Option<Interval>,
    typical: Option<Interval>,
    verdict: Verdict,
    basis: Basis,
    allows_for_slow_fork: bool,
}

impl Evidence {
    /// The geometric mean over comparisons that have no fork in common.
    pub fn overall(all: &[Evidence]) -> Evidence {
        let mean_of = |ratio: fn(&Evidence) -> Option<Estimate>| {
            Estimate::mean_of_independent(&all.iter().map(ratio).collect::<Option<Vec<_>>>()?)
        };
        Evidence {
            mean: mean_of(|evidence| evidence.mean),
            typical: mean_of(|evidence| evidence.typical.or(evidence.mean)),
            rounds: all.iter().map(|evidence| evidence.rounds).min().unwrap_or(0),
            ..Evidence::default()
        }
    }

    /// One candidate against another, from their separate comparisons with one baseline.
    pub fn over(&self, below: &Evidence) -> Evidence {
        let ratio = |of: fn(&Evidence) -> Option<Estimate>| of(self)?.over(of(below)?);
        Evidence {
            mean: ratio(|evidence| evidence.mean),
            typical: ratio(|evidence| evidence.typical),
            rounds: self.rounds.min(below.rounds),
            ..Evidence::default()
        }
    }

    /// What it comes to at a confidence level and a noise threshold, and by which ratio.
    pub fn verdict(&self, level: f64, threshold: f64) -> (Verdict, Basis) {
        let judged = self.judge(level, threshold);
        (judged.verdict, judged.basis)
    }

    /// The ratio to show with a verdict. That is the one that found the difference, or else the narrower.
    pub fn deciding_ratio(&self, level: f64, threshold: f64) -> Option<Estimate> {
        match self.verdict(level, threshold) {
            (verdict, Basis::Mean) if verdict.is_different() => self.mean,
            _ => self.narrower_ratio(level),
        }
    }

    /// The typical ratio is the narrower, but it leaves pauses out. So the mean stands where the two disagree.
    pub fn narrower_ratio(&self, level: f64) -> Option<Estimate> {
        let mean = self.mean?;
        let agrees = |typical: &Estimate| mean.interval(level).overlaps(typical.interval(level));
        Some(self.typical.filter(agrees).unwrap_or(mean))
    }

    /// The mean ratio gives the verdict if it can. If it is unsure, the typical ratio may still say faster or slower.
    fn judge(&self, level: f64, threshold: f64) -> Judged {
        let mut mean = self.mean_interval(level);
        let allows_for_slow_fork =
            self.rounds < FORKS_FOR_SAME && Verdict::of(mean, threshold) == Verdict::Same;
        let typical = self.typical.map(|ratio| self.with_overheads(ratio.interval(level)));
        let of_typical = Verdict::of(typical, threshold);
        let agree = mean.zip(typical).is_some_and(|(mean, typical)| mean.overlaps(typical));
        if allows_for_slow_fork {
            mean = mean.map(|mean| Interval { bounds: self.possible_mean(level), ..mean });
        }
        let (verdict, basis) = match Verdict::of(mean, threshold) {
            Verdict::Unsure if of_typical.is_different() && agree => (of_typical, Basis::Typical),
            verdict => (verdict, Basis::Mean),
        };
        Judged { mean, typical, verdict, basis, allows_for_slow_fork }
    }

    pub(crate) fn mean_interval(&self, level: f64) -> Option<Interval> {
        Some(self.with_overheads(self.mean?.interval(level)))
    }

    /// Whether enough rounds could show that the two are the same.
    pub fn can_be_judged(&self) -> bool {
        self.mean.is_some() && self.baseline_overhead + self.candidate_overhead == 0.0
    }

    /// The mean's bounds, widened for slow forks that were missed. By the rule of three, an event not seen in `n`
    /// tries may still have a chance of 3 in `n`.
    pub(crate) fn possible_mean(&self, level: f64) -> Option<(f64, f64)> {
        let (low, high) = self.mean_interval(level)?.bounds?;
        let unseen_share =
            if self.rounds < FORKS_FOR_SAME { (3.0 / self.rounds as f64).min(1.0) } else { 0.0 };
        let factor = 1.0 + unseen_share * SLOW_FORK_SHARE;
        Some((low / factor, high * factor))
    }

    /// What it would be after so many rounds in all, if its ratios and their scatter stayed as they are.
    pub fn projected(&self, rounds: usize) -> Evidence {
        let narrowed = |ratio: Estimate| Estimate {
            relative_error: ratio.relative_error * (self.rounds as f64 / rounds as f64).sqrt(),
            freedom: rounds as f64 - 1.0,
            ..ratio
        };
        Evidence { mean: self.mean.map(narrowed), typical: self.typical.map(narrowed), rounds, ..*self }
    }

    /// Widens a ratio to cover every value that it could have without the cost of timing.
    fn with_overheads(&self, ratio: Interval) -> Interval {
        let own_share = |overhead: f64| (1.0 - overhead).max(LEAST_OWN_SHARE);
        let widened = |(low, high): (f64, f64)| {
            (low * own_share(self.candidate_overhead), high / own_share(self.baseline_overhead))
        };
        Interval { bounds: ratio.bounds.map(widened), ..ratio }
    }
}

impl Comparison {
    /// Judges the evidence at a confidence level and a noise threshold.
    pub fn new(baseline: usize, candidate: usize, evidence: Evidence, level: f64, threshold: f64) -> Self {
        let Judged { mean, typical, verdict, basis, allows_for_slow_fork } = evidence.judge(level, threshold);
        let rounds_to_resolve = evidence
            .mean
            .filter(|_| verdict == Verdict::Unsure)
            .and_then(|mean| rounds_to_resolve(mean.interval(level), evidence.rounds, threshold));
        Comparison {
            baseline,
            candidate,
            evidence,
            ratio: mean,
            typical,
            verdict,
            basis,
            may_be_chance: false,
            allows_for_slow_fork,
            level,
            threshold,
            rounds_to_resolve,
        }
    }

    /// For a difference: its two-sided p-value against the threshold, over the risk that the level allows.
    pub(crate) fn share_of_risk(&self) -> f64 {
        let (evidence, edge) = (self.evidence, 1.0 + self.threshold);
        let p_value = |ratio: Estimate| match self.verdict {
            Verdict::Faster => Estimate { value: 1.0 / ratio.value, ..ratio }.p_above(edge),
            _ => ratio.p_above(edge),
        };
        let least = evidence.mean.into_iter().chain(evidence.typical).filter_map(p_value).fold(1.0, f64::min);
        2.0 * least / (1.0 - self.level)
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
    Some(((rounds as f64 * factor).ceil() as usize).max(FORKS_FOR_SAME))
}

/// The interquartile mean of the log ratios of neighbouring batches. It is taken over all rounds at once, since a busy
/// neighbour lasts longer than a round. The error comes from a jackknife over whole rounds, so the fork is
/// still the unit.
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
    Some(Estimate::new(without(None).exp(), freedom * standard_error(&replicates), freedom))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(mean: (f64, f64), typical: (f64, f64), candidate_overhead: f64) -> (Verdict, Basis) {
        let estimate = |(value, half_width): (f64, f64)| Some(Estimate::new(value, half_width / 1.96, 1e6));
        Evidence {
            mean: estimate(mean),
            typical: estimate(typical),
            candidate_overhead,
            rounds: FORKS_FOR_SAME,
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
    fn few_forks_show_sameness_only_under_a_threshold_that_a_slow_fork_could_not_cross() {
        let mean = Some(Estimate::new(1.0, 0.001, 5.0));
        let verdict =
            |(rounds, threshold)| Evidence { mean, rounds, ..Evidence::default() }.verdict(0.95, threshold).0;
        assert_eq!([(6, 0.01), (21, 0.01), (6, 0.15)].map(verdict), [Verdict::Unsure; 3]);
        assert_eq!([(22, 0.01), (6, 0.2)].map(verdict), [Verdict::Same; 2]);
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
