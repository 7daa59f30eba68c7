//! The numbers behind a line's cells of text, so that CSV and JSON from a link hold what the page shows.

use crate::summary::{Figure, ResultLine};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Each number by a short name, since they travel in links. Those of a kind that has several begin with a mark.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exact(BTreeMap<String, f64>);

const PERCENTILE: &str = "%";
const COUNTER: &str = "#";
const EVENT: &str = "!";
const OUTLIERS: &str = "~";
const OUTLIER_KINDS: [&str; 4] = ["low_severe", "low_mild", "high_mild", "high_severe"];

/// Five digits are more than any interval supports, and keep a link short.
pub fn rounded(number: f64) -> f64 {
    format!("{:.4e}", number.min(1e15)).parse().unwrap_or(0.0)
}

impl Exact {
    pub fn of(line: &ResultLine) -> Exact {
        let measured = [
            ("median", line.median_ns),
            ("spread", line.spread_ns),
            ("bytes/s", line.bytes_per_s),
            ("elements/s", line.elements_per_s),
        ];
        let counted = [
            ("allocations", line.allocations_per_op),
            ("allocated", line.allocated_bytes_per_op),
            ("peak", line.peak_bytes.map(|bytes| bytes as f64)),
            ("growth", line.memory_growth_bytes.map(|bytes| bytes as f64)),
            ("grouped", line.calls_per_reading.map(f64::from)),
        ];
        let known = measured.map(|(name, number)| (name, number.map(rounded))).into_iter().chain(counted);
        let mut all: BTreeMap<String, f64> =
            known.filter_map(|(name, number)| Some((name.to_owned(), number?))).collect();
        let marked = |mark: &str, name: &String, number: f64| (format!("{mark}{name}"), number);
        let outliers = line.outliers.iter().flatten().filter(|(_, count)| **count > 0);
        all.extend(outliers.map(|(kind, &count)| marked(OUTLIERS, kind, count as f64)));
        all.extend(
            line.percentiles_ns.iter().flatten().map(|(name, &ns)| marked(PERCENTILE, name, rounded(ns))),
        );
        all.extend(line.counters_per_op.iter().map(|(name, &count)| marked(COUNTER, name, count)));
        all.extend(line.events.iter().filter_map(|(name, count)| Some(marked(EVENT, name, count.estimate?))));
        all.retain(|_, number| number.is_finite());
        Exact(all)
    }

    fn marked(&self, mark: &'static str) -> impl Iterator<Item = (String, f64)> {
        self.0.iter().filter_map(move |(name, &number)| Some((name.strip_prefix(mark)?.to_owned(), number)))
    }

    /// The line with these numbers put back.
    pub fn fill(&self, line: ResultLine) -> ResultLine {
        let get = |name: &str| self.0.get(name).copied();
        let outliers = OUTLIER_KINDS
            .map(|kind| (kind.into(), get(&format!("{OUTLIERS}{kind}")).unwrap_or(0.0) as usize));
        let figure = |(name, count)| (name, Figure { estimate: Some(count), ..Figure::default() });
        ResultLine {
            median_ns: get("median"),
            spread_ns: get("spread"),
            outliers: get("median").map(|_| outliers.into()),
            bytes_per_s: get("bytes/s"),
            elements_per_s: get("elements/s"),
            allocations_per_op: get("allocations"),
            allocated_bytes_per_op: get("allocated"),
            peak_bytes: get("peak").map(|bytes| bytes as u64),
            memory_growth_bytes: get("growth").map(|bytes| bytes as u64),
            calls_per_reading: get("grouped").map(|calls| calls as u32),
            percentiles_ns: get("grouped").map(|_| self.marked(PERCENTILE).collect()),
            counters_per_op: self.marked(COUNTER).collect(),
            events: self.marked(EVENT).map(figure).collect(),
            ..line
        }
    }
}
