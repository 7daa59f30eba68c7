//! The one wording of a comparison. A factor is always above 1: "3× as fast", never "0.33× as long".

use crate::figures::Against;
use crate::numbers;
use crate::sentence::{Sentence, sentence};
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Interval;

/// Beyond this, "within" says too little, and the interval itself is given.
const FAR: f64 = 0.25;

/// Factors that are closer than this share are given as one, since rounding could turn them round.
const LEAST_RANGE: f64 = 0.02;

/// How far from 1 a ratio may be, as a fraction.
pub fn reach(ratio: Interval) -> Option<f64> {
    ratio.bounds.map(|(low, high)| high.max(1.0 / low) - 1.0).filter(|reach| *reach < FAR)
}

/// For "within", so it is rounded up.
pub fn percent(fraction: f64) -> String {
    let step = 10_f64.powf(fraction.max(1e-9).log10().floor() - 1.0);
    format!("{}%", numbers::significant(100.0 * step * (fraction / step).ceil(), 2))
}

/// The inverse of a ratio of times, if that is above 1.
fn speedup(ratio: Interval) -> Option<Interval> {
    ratio.dividing(1.0).filter(|_| ratio.estimate < 1.0)
}

/// As "1.9× as long" or "1.9× as fast", and its bounds as " (1.8 to 2.0)". It was judged by `threshold`.
pub fn factor(ratio: Interval, threshold: f64) -> (String, String) {
    let inverse = speedup(ratio);
    let (times, bounds) = numbers::judged_interval(inverse.unwrap_or(ratio), threshold);
    let bounds = bounds.map(|bounds| format!(" ({bounds})")).unwrap_or_default();
    (format!("{times}× as {}", if inverse.is_some() { "fast" } else { "long" }), bounds)
}

/// The same for ratios that all lie on one side of 1. Several read "1.4× to 6× as fast", and have no bounds.
pub fn factors(ratios: &[Interval]) -> Option<(String, String)> {
    let by_distance = |a: &&Interval, b: &&Interval| a.estimate.ln().abs().total_cmp(&b.estimate.ln().abs());
    let ends = [*ratios.iter().min_by(by_distance)?, *ratios.iter().max_by(by_distance)?];
    let are_apart = (ends[0].estimate / ends[1].estimate).ln().abs() > LEAST_RANGE;
    let [least, most] = ends.map(|ratio| factor(ratio, 0.0));
    Some(match least.0.split_once(' ') {
        _ if ratios.len() == 1 => most,
        Some((times, _)) if are_apart && least.0 != most.0 => {
            (format!("{times} to {}", most.0), String::new())
        }
        _ => (least.0, String::new()),
    })
}

/// As "takes 1.9× as long as `a` (1.8 to 2.0)".
pub fn predicate(ratio: Interval, threshold: f64, other: Sentence) -> Sentence {
    let (factor, bounds) = factor(ratio, threshold);
    sentence![if speedup(ratio).is_some() { "is " } else { "takes " }, factor, " as ", other, bounds]
}

/// What qualifies a difference that only typical batches show. It follows a full stop.
pub fn caveat(against: &Against) -> String {
    let oriented = if against.verdict == Verdict::Faster { against.inverted() } else { against.clone() };
    let bounds =
        oriented.mean_behind_typical().and_then(|mean| numbers::judged_interval(mean, against.threshold).1);
    bounds
        .map(|bounds| format!(" That is in typical calls; with pauses, it could be {bounds}."))
        .unwrap_or_default()
}

/// A fork in many can be slow, and a few forks may not have met it.
pub fn sameness(against: &Against) -> String {
    let forks =
        if against.forks > 0 { format!(", in {} forks of each", against.forks) } else { String::new() };
    format!("within {}{forks}", numbers::percent(against.threshold))
}

pub fn sentence(against: &Against, candidate: Sentence, baseline: Sentence) -> Sentence {
    match (against.verdict, against.deciding_ratio()) {
        (Verdict::Same, _) => {
            sentence![candidate, " takes the same time as ", baseline, ", ", sameness(against), "."]
        }
        (Verdict::Faster | Verdict::Slower, Some(ratio)) => {
            sentence![candidate, " ", predicate(ratio, against.threshold, baseline), ".", caveat(against)]
        }
        _ => sentence!["Can't tell ", candidate, " from ", baseline, ": ", what_is_known(against), "."],
    }
}

/// The mean ratio, if its interval is the one that the verdict was made from. A stored link may hold a narrower one,
/// and so may a ratio that was derived from two others.
pub fn judged_mean(against: &Against) -> Option<Interval> {
    let mean = against.ratio.filter(|&mean| !numbers::says_nothing(mean));
    mean.filter(|_| Verdict::of(mean, against.threshold) == against.verdict)
}

/// Names a level that is not the run's.
fn own_level(against: &Against) -> String {
    against.level.map(|level| format!(", at {} confidence", numbers::level(level))).unwrap_or_default()
}

fn what_is_known(against: &Against) -> String {
    if against.ratio.is_none() {
        return "one of them took too little time to read".into();
    } else if against.has_overhead {
        return "the cost of timing them is too large a part of their times".into();
    }
    let Some(mean) = judged_mean(against) else { return "that takes more forks".into() };
    let Some(bounds) = numbers::judged_interval(mean, against.threshold).1 else {
        return format!("it was {}, but it takes two forks to tell", factor(mean, against.threshold).0);
    };
    let known = match (reach(mean), against.typical.and_then(reach)) {
        _ if against.allows_for_slow_fork => format!(
            "{} forks of each agree, but may have missed a slow one, so it may take {bounds} times as long",
            against.forks
        ),
        (Some(mean), Some(typical)) if typical <= against.threshold && mean > 2.0 * typical => format!(
            "typical calls are within {}, but pauses of up to {} could not be told from the machine's",
            percent(typical),
            percent(mean)
        ),
        (Some(reach), _) => format!("they are within {} of each other", percent(reach)),
        (None, _) => format!("it may take {bounds} times as long"),
    };
    known + &own_level(against)
}

/// Short enough for a row.
pub fn relation(against: &Against) -> String {
    let ratio =
        if against.verdict == Verdict::Unsure { judged_mean(against) } else { against.deciding_ratio() };
    let Some(ratio) = ratio else { return "can't tell".into() };
    let (factor, bounds) = factor(ratio, against.threshold);
    match (against.verdict, numbers::judged_interval(ratio, against.threshold).1) {
        (Verdict::Same, _) => format!("same, within {}", numbers::percent(against.threshold)),
        (Verdict::Unsure, Some(bounds)) => format!("can't tell ({bounds}{})", own_level(against)),
        (Verdict::Unsure, None) => format!("{factor}, in one fork"),
        _ => match against.mean_behind_typical() {
            // The times beside it are means.
            Some(mean) => {
                format!("typically {factor}{bounds}; on average {}", self::factor(mean, against.threshold).0)
            }
            None => format!("{factor}{bounds}"),
        },
    }
}
