//! The one wording of a comparison. A factor is always above 1: "3× as fast", never "0.33× as long".

use crate::figures::Against;
use crate::numbers;
use crate::sentence::{Sentence, sentence};
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Basis, FORKS_FOR_SAME, Verdict};

/// Beyond this, "within" says too little, and the interval itself is given.
const FAR: f64 = 0.25;

/// How far from 1 a ratio may be, as a fraction.
pub fn reach(ratio: Interval) -> Option<f64> {
    ratio.bounds.map(|(low, high)| high.max(1.0 / low) - 1.0).filter(|reach| *reach < FAR)
}

pub fn percent(fraction: f64) -> String {
    format!("{}%", numbers::significant(100.0 * fraction, 2))
}

/// As "1.9× as long" or "1.9× as fast", and its bounds as " (1.8 to 2.0)".
pub fn factor(ratio: Interval) -> (String, String) {
    let inverse = ratio.dividing(1.0).filter(|_| ratio.estimate < 1.0);
    let (times, bounds) = numbers::interval(inverse.unwrap_or(ratio));
    let bounds = bounds.map(|bounds| format!(" ({bounds})")).unwrap_or_default();
    (format!("{times}× as {}", if inverse.is_some() { "fast" } else { "long" }), bounds)
}

/// As "takes 1.9× as long as `a` (1.8 to 2.0)".
pub fn predicate(ratio: Interval, other: Sentence) -> Sentence {
    let (factor, bounds) = factor(ratio);
    sentence![if factor.ends_with("fast") { "is " } else { "takes " }, factor, " as ", other, bounds]
}

/// What qualifies a difference that only typical batches show. It follows a full stop.
pub fn caveat(against: &Against) -> String {
    let mean = against.ratio.get().filter(|_| against.basis == Basis::Typical);
    let oriented = mean
        .and_then(|mean| if against.verdict == Verdict::Faster { mean.dividing(1.0) } else { Some(mean) });
    let bounds = oriented.and_then(|mean| numbers::interval(mean).1);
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
            sentence![candidate, " ", predicate(ratio, baseline), ".", caveat(against)]
        }
        _ => sentence!["Can't tell ", candidate, " from ", baseline, ": ", what_is_known(against), "."],
    }
}

fn what_is_known(against: &Against) -> String {
    let Some(mean) = against.ratio.get() else { return "one of them took too little time to read".into() };
    match (reach(mean), against.typical.get().and_then(reach)) {
        _ if against.has_overhead => "the cost of timing them is too large a part of their times".into(),
        (Some(mean), Some(typical)) if typical <= against.threshold && mean > 2.0 * typical => format!(
            "typical calls are within {}, but pauses of up to {} could not be told from the machine's",
            percent(typical),
            percent(mean)
        ),
        (Some(reach), _) if reach <= against.threshold && (1..FORKS_FOR_SAME).contains(&against.forks) => {
            format!(
                "they are within {} of each other, but {} forks of each may have missed a slow one",
                percent(reach),
                against.forks
            )
        }
        (Some(reach), _) => format!("they are within {} of each other", percent(reach)),
        (None, _) => match numbers::interval(mean).1 {
            Some(bounds) => format!("it may take {bounds} times as long"),
            None => format!("it was {}, but it takes two forks to tell", factor(mean).0),
        },
    }
}

/// Short enough for a row.
pub fn relation(against: &Against) -> String {
    let Some(ratio) = against.deciding_ratio() else { return "can't tell".into() };
    let (factor, bounds) = factor(ratio);
    match (against.verdict, numbers::interval(ratio).1) {
        (Verdict::Same, _) => format!("same, within {}", numbers::percent(against.threshold)),
        (Verdict::Unsure, Some(bounds)) => format!("can't tell ({bounds})"),
        (Verdict::Unsure, None) => format!("{factor}, in one fork"),
        // The times beside it are means.
        _ if against.basis == Basis::Typical => {
            let mean = against.ratio.get().map(|mean| format!("; on average {}", self::factor(mean).0));
            format!("typically {factor}{bounds}{}", mean.unwrap_or_default())
        }
        _ => format!("{factor}{bounds}"),
    }
}
