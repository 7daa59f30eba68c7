//! One row of an analysis, as numbers for programs.

use crate::summary::ResultLine;
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Row, SetResult};

fn ops_per_s(result: &SetResult, time_ns: Interval) -> Option<Interval> {
    time_ns.dividing(1e9 * f64::from(result.inference.threads))
}

pub fn fill_line(named: ResultLine, result: &SetResult, row: &Row) -> ResultLine {
    let is_timed = row.time_ns.is_some();
    let rate = row.time_ns.and_then(|time| ops_per_s(result, time));
    let per_s = |per_op: Option<f64>| Some(per_op? * rate?.estimate);
    let profile = row.profile.clone().unwrap_or_default();
    let per_op = |total: u64| total as f64 / (f64::from(profile.ops) * row.ops_per_call);
    let asked = |count: Option<u64>| count.filter(|_| result.inference.shows_allocations);
    let outliers = row.outliers;
    let outliers = [
        ("low_severe", outliers.low_severe),
        ("low_mild", outliers.low_mild),
        ("high_mild", outliers.high_mild),
        ("high_severe", outliers.high_severe),
    ];
    ResultLine {
        mode: result.inference.mode,
        ns_per_op: row.time_ns.into(),
        forks_ns: if is_timed { row.forks_ns.clone() } else { Vec::new() },
        late_tier: row.late_tier,
        warnings: row.diagnoses.clone(),
        error: row.error.clone(),
        level: Some(result.inference.level),
        forks: Some(row.forks_ns.len()),
        threads: Some(result.inference.threads),
        median_ns: is_timed.then_some(row.median_ns),
        spread_ns: is_timed.then_some(row.spread_ns),
        outliers: is_timed
            .then(|| outliers.into_iter().map(|(kind, count)| (kind.to_owned(), count)).collect()),
        ops_per_s: rate.into(),
        bytes_per_s: per_s(row.facts.bytes),
        elements_per_s: per_s(row.facts.elements),
        percentiles_ns: row.percentiles.as_ref().map(|percentiles| {
            let points = percentiles.points.iter().map(|(percent, ns)| (format!("p{percent}"), *ns));
            points.chain([("max".to_owned(), percentiles.max_ns)]).collect()
        }),
        calls_per_reading: row.percentiles.as_ref().map(|percentiles| percentiles.calls_per_reading),
        allocations_per_op: asked(profile.allocations).map(per_op),
        allocated_bytes_per_op: asked(profile.allocated_bytes).map(per_op),
        peak_bytes: asked(profile.peak_bytes),
        memory_growth_bytes: asked(profile.memory_growth_bytes),
        counters_per_op: profile
            .counters
            .iter()
            .map(|(name, &total)| (name.clone(), per_op(total)))
            .collect(),
        events: row.events.iter().map(|(name, &count)| (name.clone(), Some(count).into())).collect(),
        ..named
    }
}
