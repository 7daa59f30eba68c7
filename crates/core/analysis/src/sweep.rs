//! How a case's time grows with a numeric param.

use crate::diagnose::Diagnosis;
use crate::figures::{Row, SetResult};
use crate::growth::{self, Cost, Timing};
use crate::stats::{Estimate, Interval};
use std::collections::BTreeMap;
use tickbench_abi::protocol::Params;
use tickbench_model::record::{Record, Role};

/// A case is not scaling if this many times the declared work takes less than `HARDLY_MORE_TIME` times as long.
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
    /// If the points support one.
    pub cost: Option<Cost>,
}

/// One value of a sweep, and where its row is.
struct Point {
    value: f64,
    time_ns: Interval,
    result: usize,
    row: usize,
}

/// Finds the sweeps, and flags those whose declared work grows while their time does not.
pub(crate) fn find_sweeps(record: &Record, set_results: &mut [SetResult]) -> Vec<Sweep> {
    let mut found: BTreeMap<_, Vec<Point>> = BTreeMap::new();
    for (result_index, result) in set_results.iter().enumerate() {
        let part = &record.sets[result.set].part;
        for (row_index, row) in result.rows.iter().enumerate() {
            let case = &record.cases[row.case];
            let time_ns = row.time_ns.filter(|time| case.role == Role::Case && time.estimate > 0.0);
            let Some(time_ns) = time_ns else { continue };
            for (param, text) in case.key.params.iter() {
                let Some(value) = positive_number(text) else { continue };
                let mut fixed = case.key.params.clone();
                fixed.remove(param);
                let key = (result.target, result.inference.mode, part, case.label(), param.clone(), fixed);
                let point = Point { value, time_ns, result: result_index, row: row_index };
                found.entry(key).or_default().push(point);
            }
        }
    }
    let mut sweeps = Vec::new();
    for ((.., label, param, fixed), mut points) in found {
        points.sort_by(|a, b| a.value.total_cmp(&b.value));
        points.dedup_by_key(|point| point.value);
        if points.len() < 2 {
            continue;
        }
        // A first call is mostly loading and compiling, whatever its size.
        if !set_results[points[0].result].inference.shape.is_cold() {
            flag_if_not_scaling(&points, set_results);
        }
        let timing = |point: &Point| Timing {
            size: point.value,
            ns: point.time_ns.estimate,
            error: Estimate::of_mean(&set_results[point.result].rows[point.row].forks_ns).relative_error,
        };
        let Point { result, row, .. } = points[0];
        let cost =
            growth::cost(&points.iter().map(timing).collect::<Vec<_>>(), set_results[result].inference.level);
        let points = points.iter().map(|point| (point.value, point.time_ns)).collect();
        sweeps.push((row, Sweep { label, param, fixed, result, points, cost }));
    }
    sweeps.sort_by_key(|(first_row, sweep)| (sweep.result, *first_row));
    sweeps.into_iter().map(|(_, sweep)| sweep).collect()
}

pub(crate) fn positive_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && *value > 0.0)
}

fn flag_if_not_scaling(points: &[Point], set_results: &mut [SetResult]) {
    let row = |point: &Point| &set_results[point.result].rows[point.row];
    let (first, last) = (row(&points[0]), row(&points[points.len() - 1]));
    let work = |row: &Row| row.facts.bytes.or(row.facts.elements);
    let (Some(least), Some(most)) = (work(first), work(last)) else { return };
    if most >= MUCH_MORE_WORK * least && most > 0.0 && last.median_ns < HARDLY_MORE_TIME * first.median_ns {
        for point in points {
            let diagnoses = &mut set_results[point.result].rows[point.row].diagnoses;
            if !diagnoses.contains(&Diagnosis::NotScaling) {
                diagnoses.push(Diagnosis::NotScaling);
            }
        }
    }
}
