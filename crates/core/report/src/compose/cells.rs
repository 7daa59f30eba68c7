//! A line's numbers other than its time, as text.

use crate::figures::{Cells, Line, Payback};
use crate::numbers;
use tickbench_analysis::stats::Interval;

pub const LOAD_COLUMN: &str = "load";

fn known<const COUNT: usize>(cells: [(&str, Option<String>); COUNT]) -> Vec<(String, String)> {
    cells.into_iter().filter_map(|(column, text)| Some((column.to_owned(), text?))).collect()
}

pub fn of(line: &Line) -> Cells {
    if let Some(given) = &line.given_cells {
        return given.clone();
    }
    let extras = &line.extras;
    let percentiles = extras.percentiles_ns.iter().flatten();
    let mut percentiles: Vec<_> = percentiles.map(|(name, &ns)| (name.clone(), numbers::time(ns))).collect();
    percentiles.sort_by_key(|(name, _)| name == "max");
    let rates = known([
        ("bytes/s", extras.bytes_per_s.map(numbers::bytes)),
        ("elements/s", extras.elements_per_s.map(numbers::multiples)),
    ]);
    let allocated = known([
        ("allocs/op", extras.allocations_per_op.map(numbers::brief)),
        ("bytes/op", extras.allocated_bytes_per_op.map(numbers::bytes)),
    ]);
    let memory = known([
        ("peak", extras.peak_bytes.map(|bytes| numbers::bytes(bytes as f64))),
        ("memory grew", extras.memory_growth_bytes.map(|bytes| numbers::bytes(bytes as f64))),
    ]);
    let counters = extras.counters_per_op.iter().map(|(name, &count)| (name, numbers::brief(count)));
    let events = line.events.iter().map(|(name, &count)| (name, event(count)));
    let counts: Vec<_> = counters.chain(events).map(|(name, text)| (format!("{name}/op"), text)).collect();
    let given = extras.counters.iter().map(|(name, &value)| (format!("#{name}"), counter(value)));
    let cold = line.cold.iter().flat_map(|cold| {
        known([
            (LOAD_COLUMN, cold.load_ns.map(|ns| numbers::time(ns.estimate))),
            ("first call", cold.first_call_ns.map(|ns| numbers::time(ns.estimate))),
            ("size", Some(numbers::bytes(cold.bytes.into()))),
            ("gzipped", Some(numbers::bytes(cold.gzipped_bytes.into()))),
            ("download, calculated", cold.download_ns.map(numbers::time)),
            ("calls to overtake", line.against.as_ref().and_then(|against| overtaking(against.payback?))),
        ])
    });
    Cells {
        per_op: [allocated.clone(), counts.clone()].concat(),
        asked: [cold.collect(), percentiles, rates, allocated, memory, counts, given.collect()].concat(),
        details: details(line),
    }
}

/// A whole number is given exactly, and no other is made to look whole.
fn counter(value: f64) -> String {
    match value.abs() {
        size if size.fract() == 0.0 && size < 1e15 => numbers::count(value),
        size if size >= 1e3 && value > 0.0 => numbers::multiples(value),
        _ => numbers::significant(value, 4),
    }
}

fn overtaking(payback: Payback) -> Option<String> {
    let calls = numbers::count(payback.calls?.estimate);
    Some(if payback.is_baselines { format!("overtaken at {calls}") } else { calls })
}

fn event(count: Interval) -> String {
    match count.bounds {
        Some((low, high)) if low < high => {
            format!("{} ± {}", numbers::brief(count.estimate), numbers::significant(high - count.estimate, 2))
        }
        _ if count.estimate >= 1000.0 => numbers::count(count.estimate),
        _ => numbers::brief(count.estimate),
    }
}

fn details(line: &Line) -> Vec<(String, String)> {
    let Some(batches) = line.batches else { return Vec::new() };
    let [low_severe, low_mild, high_mild, high_severe] = batches.outliers;
    let (mild, severe) = (low_mild.saturating_add(high_mild), low_severe.saturating_add(high_severe));
    let spread_percent = 100.0 * batches.spread_ns / batches.median_ns;
    // In sample mode, the percentiles say more.
    let shows_spread = batches.readings.is_none();
    known([
        ("forks", Some(line.forks_ns.len().to_string())),
        ("readings", batches.readings.map(|readings| numbers::count(readings as f64))),
        ("median", shows_spread.then(|| numbers::time(batches.median_ns))),
        ("IQR", (shows_spread && batches.median_ns > 0.0).then(|| format!("{spread_percent:.1}%"))),
        ("outliers", shows_spread.then(|| format!("{mild}+{severe}/{}", batches.count))),
        ("p", line.against.as_ref().and_then(|against| against.p_value).map(numbers::p_value)),
    ])
}
