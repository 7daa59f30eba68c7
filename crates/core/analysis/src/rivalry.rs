//! Two rivals along a numeric param, and the sizes at which the other one becomes the faster.

use crate::comparison::{Comparison, Verdict};
use crate::diagnose::Diagnosis;
use crate::figures::{Row, SetResult};
use crate::risk::share_for_each;
use crate::series::SetRounds;
use crate::sweep::positive_number;
use std::collections::BTreeMap;
use tickbench_model::record::{Record, Role};

/// With more rivals than this, each is followed only against the baseline.
const MOST_FOR_ALL_PAIRS: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Rivalry {
    pub param: String,
    /// In ascending order of size.
    pub points: Vec<Meeting>,
    pub crossings: Vec<Crossing>,
}

/// The two at one size.
#[derive(Clone, Debug, PartialEq)]
pub struct Meeting {
    pub size: f64,
    /// Index into the analysis's results.
    pub result: usize,
    pub comparison: Comparison,
    baseline_ns: f64,
}

/// The bounds are measured sizes with opposite verdicts, so they hold whatever the curves do between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    pub low: f64,
    pub estimate: f64,
    pub high: f64,
    /// Of the candidate, above it.
    pub verdict_above: Verdict,
}

/// The pairs of a set that its baseline is not in, if it is at some size.
pub(crate) fn other_pairs(set: &SetRounds, record: &Record) -> Vec<Comparison> {
    let candidates: Vec<_> = set.candidates().collect();
    let has_size =
        |case: usize| record.cases[case].key.params.values().any(|text| positive_number(text).is_some());
    if set.inference.is_smoke_test()
        || candidates.len() >= MOST_FOR_ALL_PAIRS
        || !has_size(set.series[0].case)
    {
        return Vec::new();
    }
    let later = |at: usize| candidates[at + 1..].iter().map(move |candidate| (at, candidate));
    (0..candidates.len())
        .flat_map(later)
        .map(|(at, candidate)| set.compare(candidates[at], candidate))
        .collect()
}

pub(crate) fn find_rivalries(record: &Record, set_results: &[SetResult]) -> Vec<Rivalry> {
    let mut found: BTreeMap<_, Vec<Meeting>> = BTreeMap::new();
    for (index, result) in set_results.iter().enumerate() {
        let is_rival = |row: &&Row| {
            record.cases[row.case].role == Role::Case
                && !row.is_empty_on_purpose
                && !row.diagnoses.contains(&Diagnosis::DeadCode)
        };
        let rival_ns = |case: usize| Some(result.row(case).filter(is_rival)?.time_ns?.estimate);
        for comparison in result.comparisons.iter().chain(&result.other_pairs) {
            let Some((baseline_ns, _)) = rival_ns(comparison.baseline).zip(rival_ns(comparison.candidate))
            else {
                continue;
            };
            let [baseline, candidate] =
                [comparison.baseline, comparison.candidate].map(|case| &record.cases[case]);
            for (param, text) in baseline.key.params.iter() {
                let Some(size) = positive_number(text).filter(|_| comparison.ratio.is_some()) else {
                    continue;
                };
                let mut fixed = baseline.key.params.clone();
                fixed.remove(param);
                let place = (result.target, result.inference.mode, &record.sets[result.set].part);
                let meeting = Meeting { size, result: index, comparison: comparison.clone(), baseline_ns };
                found
                    .entry((place, baseline.label(), candidate.label(), fixed, param))
                    .or_default()
                    .push(meeting);
            }
        }
    }
    let mut rivalries = Vec::new();
    for ((.., param), mut points) in found {
        points.sort_by(|a, b| a.size.total_cmp(&b.size));
        points.dedup_by_key(|point| point.size);
        if points.len() > 1 {
            rivalries.push(Rivalry { param: param.clone(), crossings: crossings(&points), points });
        }
    }
    rivalries.sort_by_key(|rivalry| {
        let Meeting { result, comparison, .. } = &rivalry.points[0];
        (*result, comparison.baseline, comparison.candidate)
    });
    rivalries
}

/// Any size could be reversed by chance, so a crossing needs a verdict on each side that allows for their number.
fn crossings(points: &[Meeting]) -> Vec<Crossing> {
    let is_beyond_chance = |at: &usize| {
        let Comparison { evidence, level, threshold, verdict, .. } = points[*at].comparison;
        let strict_level = 1.0 - (1.0 - level) * share_for_each(1, points.len());
        verdict.is_different() && evidence.verdict(strict_level, threshold).0 == verdict
    };
    let sure: Vec<usize> = (0..points.len()).filter(is_beyond_chance).collect();
    let are_opposite =
        |ends: &&[usize]| points[ends[0]].comparison.verdict != points[ends[1]].comparison.verdict;
    sure.windows(2).filter(are_opposite).map(|ends| crossing_within(&points[ends[0]..=ends[1]])).collect()
}

/// The first and the last point have opposite verdicts.
fn crossing_within(points: &[Meeting]) -> Crossing {
    let with_verdict: Vec<&Meeting> =
        points.iter().filter(|point| point.comparison.verdict.is_different()).collect();
    let alike: Vec<&[&Meeting]> =
        with_verdict.chunk_by(|a, b| a.comparison.verdict == b.comparison.verdict).collect();
    let (low, high) = (alike[0][alike[0].len() - 1], alike[alike.len() - 1][0]);
    // Where each cost is a fixed part plus a part for each element, so is their difference.
    let extra_ns = |point: &Meeting| {
        point.baseline_ns
            * (point.comparison.deciding_ratio().map_or(1.0, |ratio| ratio.estimate) - 1.0).abs()
    };
    let estimate = low.size + (high.size - low.size) * extra_ns(low) / (extra_ns(low) + extra_ns(high));
    Crossing { low: low.size, estimate, high: high.size, verdict_above: high.comparison.verdict }
}
