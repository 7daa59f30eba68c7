//! Whether rivals return the same thing. Those of one round share its input, so their answers are compared there.

use crate::series::{Series, SetRounds};
use tickbench_abi::protocol::{Answer, Language};
use tickbench_model::record::{Record, Repeatability, Round};

/// Whether two cases' answers can be compared, and are not the same.
pub fn disagree((a_language, a): (Language, &Answer), (b_language, b): (Language, &Answer)) -> bool {
    // Languages spell text and lists each in their own way.
    let is_number = |answer: &Answer| answer.preview.parse::<f64>().is_ok();
    (a_language.of_setup() == b_language.of_setup() || is_number(a) && is_number(b)) && differ(a, b)
}

/// A case's answer and then the baseline's, from the first round in which they differ other than by chance.
pub(crate) fn differing<'a>(
    set: &SetRounds<'a>,
    series: &Series,
    record: &Record,
) -> Option<(&'a Answer, &'a Answer)> {
    let baseline = set.baseline()?;
    let language = |series: &Series| record.cases[series.case].key.language;
    // Each language draws other numbers from the round's seed.
    let shares_input = language(baseline).of_setup() == language(series).of_setup();
    let is_repeatable = |series: &Series| match repeatability(series) {
        Some(Repeatability::EveryFork) => true,
        Some(Repeatability::EveryCall) if shares_input => true,
        _ => constant(series).is_some(),
    };
    if !is_repeatable(baseline) || !is_repeatable(series) {
        return None;
    }
    let answer = |round: &'a Round, series: &Series| round.fork_of(series.case)?.answer.as_ref();
    let mut pairs = set.rounds.iter().filter_map(|round| answer(round, series).zip(answer(round, baseline)));
    pairs.find(|(found, expected)| disagree((language(series), found), (language(baseline), expected)))
}

/// What a case returned, if two rounds or more were asked and agree, and not by luck.
pub(crate) fn constant<'a>(series: &Series<'a>) -> Option<&'a Answer> {
    let answers: Vec<&Answer> = series.forks.iter().filter_map(|fork| fork.answer.as_ref()).collect();
    let do_agree = answers.len() >= 2 && answers.iter().all(|answer| *answer == answers[0]);
    (do_agree && repeatability(series) != Some(Repeatability::Random)).then(|| answers[0])
}

fn repeatability(series: &Series) -> Option<Repeatability> {
    series.forks.iter().find_map(|fork| fork.repeatability)
}

/// Fractions may differ in their last digits, as sums in another order do.
fn differ(a: &Answer, b: &Answer) -> bool {
    const ROUNDING_SHARE: f64 = 1e-6;
    let (Ok(x), Ok(y)) = (a.preview.parse::<f64>(), b.preview.parse::<f64>()) else { return a != b };
    if !x.is_finite() || !y.is_finite() {
        x != y && !(x.is_nan() && y.is_nan())
    } else if x.fract() != 0.0 || y.fract() != 0.0 || a.preview.contains('e') || b.preview.contains('e') {
        (x - y).abs() > ROUNDING_SHARE * x.abs().max(y.abs())
    } else {
        // As text, since large integers are not exact as floats.
        a.preview.trim_end_matches(".0") != b.preview.trim_end_matches(".0")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_differ_unless_only_by_rounding_or_spelling() {
        let answer = |text: &str| Answer { preview: text.into(), digest: 0 };
        let differing = [("1.5", "NaN"), ("3", "Infinity"), ("inf", "-inf"), ("NaN", "inf"), ("1.5", "1.6")];
        let equal = [
            ("NaN", "NaN"),
            ("Infinity", "inf"),
            ("2", "2.0"),
            ("0.3", "0.30000000000000004"),
            ("1e21", "1e+21"),
        ];
        for (a, b) in differing.into_iter().chain([("9007199254740993", "9007199254740992")]) {
            assert!(differ(&answer(a), &answer(b)) && differ(&answer(b), &answer(a)), "{a} and {b}");
        }
        for (a, b) in equal {
            assert!(!differ(&answer(a), &answer(b)), "{a} and {b}");
        }
    }
}
