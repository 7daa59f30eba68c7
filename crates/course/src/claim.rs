//! Whether a lesson's effect showed in a run, and how large it was.

use crate::pictures::Coverage;
use serde::Deserialize;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_analysis::{Diagnosis, Row, SetResult};
use tickbench_report::clock::repeated_share;
use tickbench_report::numbers;
use tickbench_report::results::Results;

/// A row is named by its case, by `/case` in any group, or by `*` for a baseline; then by any of `@part label` and `@param=value`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Claim {
    /// One row surely takes longer than another, by about this factor or more.
    Ratio { slow: String, fast: String, at_least: f64 },
    /// The ratio of two rows is this many times larger at one value of a param than at another.
    RatioChanges { slow: String, fast: String, from: String, to: String, at_least: f64 },
    /// A row's highest percentile is this many times its median.
    Tail { row: String, at_least: f64 },
    /// Most readings of the clock equal the one before.
    Stairs,
    /// Most of a row's batches read 0.
    Zeros { row: String },
    /// Intervals from pooled batches miss the truth more often than they promise, and than ours do.
    Coverage,
    /// A row draws this warning.
    Warning { row: String, code: Diagnosis },
}

fn find<'a>(results: &'a Results, target: usize, selector: &str) -> Option<(&'a SetResult, &'a Row)> {
    let mut pieces = selector.split('@').map(str::trim);
    let name = pieces.next()?;
    let set_results = results.analysis.set_results.iter().filter(|result| result.target == target);
    set_results.flat_map(|result| result.rows.iter().map(move |row| (result, row))).rfind(|(result, row)| {
        let case = &results.record.cases[row.case];
        let fits = |piece: &str| match piece.split_once('=') {
            Some((param, value)) => case.key.params.get(param).is_some_and(|actual| actual == value),
            None => results.record.sets[result.set].part.as_deref() == Some(piece),
        };
        let is_named = match name {
            "*" => result.rows[0].case == row.case,
            _ => case.label() == name || name.starts_with('/') && case.label().ends_with(name),
        };
        is_named && pieces.clone().all(fits)
    })
}

impl Claim {
    /// Whether it held, and the size of the effect. Nothing if the run does not settle it.
    pub(crate) fn measure(&self, results: &Results, target: usize) -> Option<(bool, String)> {
        let row = |selector: &str| find(results, target, selector).filter(|(_, row)| row.time_ns.is_some());
        let share = |share: f64| (share > 0.5, format!("{:.0}%", (100.0 * share).floor()));
        Some(match self {
            Claim::Ratio { slow, fast, at_least } => {
                let ((slow_result, slow), (fast_result, fast)) = (row(slow)?, row(fast)?);
                let ratio = match slow_result.set == fast_result.set {
                    true => Estimate::of_paired_ratio(&fast.forks_ns, &slow.forks_ns),
                    false => Estimate::of_unpaired_ratio(&fast.forks_ns, &slow.forks_ns),
                };
                // A large estimate with an interval that reaches 1 shows neither the effect nor its absence.
                let is_settled = |ratio: &Interval| {
                    ratio.estimate < *at_least || ratio.bounds.is_some_and(|(low, _)| low > 1.0)
                };
                let ratio = Some(ratio?.interval(slow_result.inference.level)).filter(is_settled)?;
                (ratio.estimate >= *at_least, format!("{}×", numbers::significant(ratio.estimate, 2)))
            }
            Claim::RatioChanges { slow, fast, from, to, at_least } => {
                let ratio_at = |param: &str| {
                    let (slow, fast) =
                        (row(&format!("{slow}@{param}"))?.1, row(&format!("{fast}@{param}"))?.1);
                    Some(Estimate::of_paired_ratio(&fast.forks_ns, &slow.forks_ns)?.value)
                };
                let (first, last) = (ratio_at(from)?, ratio_at(to)?);
                (
                    last / first >= *at_least,
                    format!(
                        "{}× at {from} and {}× at {to}",
                        numbers::significant(first, 2),
                        numbers::significant(last, 2)
                    ),
                )
            }
            Claim::Tail { row: selector, at_least } => {
                let points = &row(selector)?.1.percentiles.as_ref()?.points;
                let ((_, median_ns), (percent, tail_ns)) =
                    (points.first().filter(|median| median.1 > 0.0)?, points.last()?);
                (
                    tail_ns / median_ns >= *at_least,
                    format!("{}× at p{percent}", numbers::significant(tail_ns / median_ns, 2)),
                )
            }
            Claim::Stairs => share(repeated_share(results.record.targets[target].clock.as_ref()?)),
            Claim::Zeros { row: selector } => {
                let case = row(selector)?.1.case;
                let forks = results
                    .record
                    .rounds
                    .iter()
                    .filter(|round| round.target == target)
                    .flat_map(|round| &round.forks);
                let readings: Vec<f64> = forks
                    .filter(|fork| fork.case == case)
                    .flat_map(|fork| &fork.batches)
                    .map(|batch| batch.ns())
                    .collect();
                share(readings.iter().filter(|&&ns| ns == 0.0).count() as f64 / readings.len() as f64)
            }
            Claim::Coverage => {
                let coverage = Coverage::of(results, target)?;
                let (pooled, ours) =
                    (Coverage::missed_share(&coverage.pooled), Coverage::missed_share(&coverage.over_forks));
                (
                    pooled > 2.0 * (1.0 - coverage.level) && pooled > ours,
                    format!("{:.0}% against {:.0}%", 100.0 * pooled, 100.0 * ours),
                )
            }
            Claim::Warning { row: selector, code } => {
                (row(selector)?.1.diagnoses.contains(code), code.code().to_owned())
            }
        })
    }
}
