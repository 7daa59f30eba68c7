//! How a case's time grows with a numeric param.

use crate::diagnose::Diagnosis;
use crate::figures::SetResult;
use crate::stats::{Interval, linear_fit};
use std::collections::BTreeMap;
use tickbench_abi::protocol::Params;
use tickbench_model::record::{Record, Role};

/// This many times the declared work must take longer, by at least the next factor.
const MUCH_MORE_WORK: f64 = 8.0;
const HARDLY_MORE_TIME: f64 = 1.25;

/// One case at several values of one param, all else being equal.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    /// The case's label.
    pub label: String,
    /// The param that varies.
    pub param: String,
    /// The params that do not.
    pub fixed: Params,
    /// The result of its first point, which gives target, mode and group.
    pub result: usize,
    /// Each value, ascending, with its time per operation.
    pub points: Vec<(f64, Interval)>,
    /// The `k` of the best fit of time to `value^k`.
    pub exponent: f64,
    /// Its confidence interval, from three points on. It is wide if no one power fits them.
    pub exponent_bounds: Option<(f64, f64)>,
}

/// Finds the sweeps, and flags those whose declared work grows while their time does not.
pub(crate) fn find_sweeps(record: &Record, set_results: &mut [SetResult]) -> Vec<Sweep> {
    let mut found: BTreeMap<_, Vec<(f64, usize, usize)>> = BTreeMap::new();
    for (result_index, result) in set_results.iter().enumerate() {
        for (row_index, row) in result.rows.iter().enumerate() {
            let case = &record.cases[row.case];
            if case.role != Role::Case || !row.time_ns.is_some_and(|time| time.estimate > 0.0) {
                continue;
            }
            for (param, text) in case.key.params.iter() {
                let Some(value) = text.parse::<f64>().ok().filter(|value| value.is_finite() && *value > 0.0)
                else {
                    continue;
                };
                let mut fixed = case.key.params.clone();
                fixed.remove(param);
                let key = (
                    result.target,
                    result.inference.mode,
                    &record.sets[result.set].part,
                    case.label(),
                    param,
                    fixed,
                );
                found.entry(key).or_default().push((value, result_index, row_index));
            }
        }
    }
    let mut sweeps = Vec::new();
    for ((.., label, param, fixed), mut members) in found {
        members.sort_by(|a, b| a.0.total_cmp(&b.0));
        members.dedup_by_key(|member| member.0);
        let row = |member: &(f64, usize, usize)| &set_results[member.1].rows[member.2];
        let points: Vec<(f64, Interval)> =
            members.iter().filter_map(|member| Some((member.0, row(member).time_ns?))).collect();
        let logs: Vec<(f64, f64)> =
            points.iter().map(|(value, time)| (value.ln(), time.estimate.ln())).collect();
        let Some(fit) = linear_fit(&logs) else { continue };
        let (exponent, exponent_bounds) =
            (fit.slope, fit.slope_bounds(set_results[members[0].1].inference.level));

        let (first, last) = (members[0], members[members.len() - 1]);
        let work = |member| row(member).facts.bytes.or(row(member).facts.elements);
        let work_grows = work(&first)
            .zip(work(&last))
            .is_some_and(|(least, most)| most >= MUCH_MORE_WORK * least && most > 0.0);
        if work_grows && row(&last).median_ns < HARDLY_MORE_TIME * row(&first).median_ns {
            for &(_, result, row) in &members {
                let diagnoses = &mut set_results[result].rows[row].diagnoses;
                if !diagnoses.contains(&Diagnosis::NotScaling) {
                    diagnoses.push(Diagnosis::NotScaling);
                }
            }
        }
        sweeps.push((
            (first.1, first.2),
            Sweep {
                label,
                param: param.to_owned(),
                fixed,
                result: first.1,
                points,
                exponent,
                exponent_bounds,
            },
        ));
    }
    sweeps.sort_by_key(|(first_row, _)| *first_row);
    sweeps.into_iter().map(|(_, sweep)| sweep).collect()
}
