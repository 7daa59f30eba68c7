//! One row of an analysis, as numbers for programs and as cells for people.

use crate::document::Bar;
use crate::numbers::{self, Unit};
use crate::summary::ResultLine;
use tickbench_analysis::stats::Interval;
use tickbench_analysis::warm_up::TOP_TIER_CALLS;
use tickbench_analysis::{Row, SetResult};
use tickbench_model::plan::Mode;
use tickbench_model::units::TIME_UNITS;

/// The one unit of a section.
pub struct Style {
    unit: Unit,
    is_rate: bool,
}

impl Style {
    pub fn for_rows<'a>(result: &SetResult, rows: impl Iterator<Item = &'a Row>) -> Style {
        let is_rate = result.inference.mode == Mode::Throughput;
        let shortest_ns =
            rows.filter_map(|row| Some(row.time_ns?.estimate)).filter(|&ns| ns > 0.0).reduce(f64::min);
        let chosen = TIME_UNITS.into_iter().find(|unit| Some(unit.1) == result.inference.time_unit_ns);
        Style {
            unit: chosen.unwrap_or(numbers::time_unit(if is_rate {
                1e9
            } else {
                shortest_ns.unwrap_or(0.0)
            })),
            is_rate,
        }
    }

    pub fn on_axis(&self, result: &SetResult, time_ns: Interval) -> Option<Interval> {
        if self.is_rate { ops_per_s(result, time_ns) } else { Some(time_ns) }
    }

    pub fn dot(&self, result: &SetResult, ns: f64) -> Option<f64> {
        Some(self.on_axis(result, Interval { estimate: ns, bounds: None })?.estimate)
    }

    fn in_unit(&self, result: &SetResult, row: &Row) -> Option<(Interval, String)> {
        let (value, (name, size_ns)) = (self.on_axis(result, row.time_ns?)?, self.unit);
        Some(if self.is_rate {
            (value.scaled(size_ns / 1e9), format!(" ops/{name}"))
        } else {
            (value.scaled(1.0 / size_ns), format!(" {name}"))
        })
    }

    pub fn value_text(&self, result: &SetResult, row: &Row) -> String {
        match self.in_unit(result, row) {
            Some((value, unit)) => numbers::with_bounds(value, &unit),
            None if row.error.is_some() => "failed".into(),
            None if row.time_ns.is_some() => "too fast to read".into(),
            None if row.batches > 0 => "ok".into(),
            None => "not run".into(),
        }
    }

    fn time(&self, ns: f64) -> String {
        let (name, size_ns) = if self.is_rate { numbers::time_unit(ns) } else { self.unit };
        format!("{} {name}", numbers::significant(ns / size_ns, 3))
    }
}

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
        ..named
    }
}

pub fn table_cells(
    bar: &Bar,
    line: &ResultLine,
    result: &SetResult,
    row: &Row,
    style: &Style,
) -> Vec<(String, String)> {
    let mut cells: Vec<(String, String)> = Vec::new();
    let mut add = |name: &str, text: Option<String>| cells.push((name.to_owned(), text.unwrap_or_default()));
    let value = style.in_unit(result, row).map(|(value, unit)| (numbers::interval(value), unit));
    add("case", Some(bar.label.clone()));
    add(
        if result.inference.is_smoke_test() {
            "test"
        } else if style.is_rate {
            "throughput"
        } else {
            "time/op"
        },
        Some(
            value
                .as_ref()
                .map_or(bar.value_text.clone(), |((estimate, _), unit)| format!("{estimate}{unit}")),
        ),
    );
    add(
        &format!("{} interval", numbers::percent(result.inference.level)),
        value.and_then(|((_, bounds), _)| bounds),
    );
    if let Some(percentiles) = &row.percentiles {
        percentiles
            .points
            .iter()
            .for_each(|(percent, ns)| add(&format!("p{percent}"), Some(style.time(*ns))));
        add("max", Some(style.time(percentiles.max_ns)));
        add("readings", Some(numbers::count(percentiles.readings as f64)));
    } else if row.time_ns.is_some() {
        let (mild, severe) = (
            row.outliers.low_mild + row.outliers.high_mild,
            row.outliers.low_severe + row.outliers.high_severe,
        );
        add("median", Some(style.time(row.median_ns)));
        add("IQR", (row.median_ns > 0.0).then(|| format!("{:.1}%", 100.0 * row.spread_ns / row.median_ns)));
        add("outliers", Some(format!("{mild}+{severe}/{}", row.batches)));
    }
    add("forks", row.time_ns.map(|_| row.forks_ns.len().to_string()));
    add("bytes/s", line.bytes_per_s.map(numbers::bytes));
    add("elements/s", line.elements_per_s.map(numbers::multiples));
    add("allocs/op", line.allocations_per_op.map(numbers::brief));
    add("bytes/op", line.allocated_bytes_per_op.map(numbers::bytes));
    add("peak", line.peak_bytes.map(|bytes| numbers::bytes(bytes as f64)));
    add("memory grew", line.memory_growth_bytes.map(|bytes| numbers::bytes(bytes as f64)));
    line.counters_per_op
        .iter()
        .for_each(|(name, per_op)| add(&format!("{name}/op"), Some(numbers::brief(*per_op))));
    add("against baseline", Some(bar.relation.clone()));
    add("p", result.comparison(row.case).and_then(|comparison| comparison.p_value()).map(numbers::p_value));
    cells
}

/// Said once for a section, if some of its JavaScript made too few calls to rule out a later tier.
pub fn tier_remark<'a>(rows: impl Iterator<Item = &'a Row>) -> Option<String> {
    let calls = rows.filter_map(|row| row.calls_short_of_top_tier).reduce(f64::min)?;
    Some(format!(
        "Warm-up was watched for as few as {} calls. An engine can take {} to reach its last tier, so a program that runs longer may get faster.",
        numbers::count(calls),
        numbers::count(TOP_TIER_CALLS)
    ))
}

/// What qualifies one row, such as what the platform did in place of what was asked.
pub fn remarks(label: &str, result: &SetResult, row: &Row) -> Vec<String> {
    let grouped =
        row.percentiles.as_ref().filter(|percentiles| percentiles.calls_per_reading > 1).map(|percentiles| {
            let cause = if result.inference.is_batch_size_given {
                "as asked"
            } else {
                "the clock is too coarse to time one call"
            };
            format!(
                "{cause}, so each reading is the mean of {} calls, which flattens the tail.",
                numbers::count(percentiles.calls_per_reading.into())
            )
        });
    let uncounted = row
        .profile
        .as_ref()
        .filter(|profile| result.inference.shows_allocations && profile.allocations.is_none());
    let uncounted = uncounted
        .map(|_| "allocations are counted only for Rust suites under tickbench's allocator.".to_owned());
    let late_tier = row.late_tier.map(|tier| {
        format!(
            "a call took {} for the first {} calls ({}), and then {}. The later speed is the one measured.",
            numbers::time(tier.early_ns),
            numbers::significant(tier.after_calls, 2),
            numbers::time(tier.after_ns),
            numbers::time(tier.late_ns)
        )
    });
    [grouped, uncounted, late_tier, row.facts.note.clone()]
        .into_iter()
        .flatten()
        .map(|remark| format!("{label}: {remark}"))
        .collect()
}
