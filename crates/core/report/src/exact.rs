//! A row's numbers other than its time. Its cells of text, its CSV and its JSON are all made from these,
//! whether it comes from a record or from a link.

use crate::summary::{Figure, ResultLine};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_analysis::{Row, SetResult};

/// Each number by a short name, since they travel in links. Those of a kind that has several begin with a mark.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exact(BTreeMap<String, f64>);

pub(crate) const BYTES_PER_S: &str = "bytes/s";
pub(crate) const ELEMENTS_PER_S: &str = "elements/s";
pub(crate) const ALLOCATIONS: &str = "allocations";
pub(crate) const ALLOCATED_BYTES: &str = "allocated";
pub(crate) const PEAK_BYTES: &str = "peak";
pub(crate) const GROWTH_BYTES: &str = "growth";
const MEDIAN_NS: &str = "median";
const SPREAD_NS: &str = "spread";
const CALLS_PER_READING: &str = "grouped";

const PERCENTILE: &str = "%";
pub(crate) const COUNTER: &str = "#";
const EVENT: &str = "!";
const OUTLIERS: &str = "~";
const OUTLIER_KINDS: [&str; 4] = ["low_severe", "low_mild", "high_mild", "high_severe"];

/// Five digits are more than any interval supports, and keep a link short.
pub fn rounded(number: f64) -> f64 {
    format!("{:.4e}", number.min(1e15)).parse().unwrap_or(0.0)
}

impl Exact {
    pub fn of(result: &SetResult, row: &Row) -> Exact {
        let ops_per_s = row.time_ns.and_then(|time| time.dividing(1e9 * f64::from(result.inference.threads)));
        let per_s = |per_op: Option<f64>| Some(per_op? * ops_per_s?.estimate);
        let profile = row.profile.clone().unwrap_or_default();
        let per_op = |total: f64| total / (f64::from(profile.ops) * row.ops_per_call);
        let if_asked =
            |count: Option<u64>| Some(count.filter(|_| result.inference.shows_allocations)? as f64);
        let named = [
            (MEDIAN_NS, row.time_ns.map(|_| row.median_ns)),
            (SPREAD_NS, row.time_ns.map(|_| row.spread_ns)),
            (BYTES_PER_S, per_s(row.facts.bytes)),
            (ELEMENTS_PER_S, per_s(row.facts.elements)),
            (ALLOCATIONS, if_asked(profile.allocations).map(per_op)),
            (ALLOCATED_BYTES, if_asked(profile.allocated_bytes).map(per_op)),
            (PEAK_BYTES, if_asked(profile.peak_bytes)),
            (GROWTH_BYTES, if_asked(profile.memory_growth_bytes)),
            (CALLS_PER_READING, row.percentiles.as_ref().map(|all| f64::from(all.calls_per_reading))),
        ];
        let mut all: BTreeMap<String, f64> =
            named.into_iter().filter_map(|(name, number)| Some((name.to_owned(), number?))).collect();

        let found = row.outliers;
        let counts = [found.low_severe, found.low_mild, found.high_mild, found.high_severe];
        for (kind, count) in OUTLIER_KINDS.into_iter().zip(counts) {
            if count > 0 && row.time_ns.is_some() {
                all.insert(format!("{OUTLIERS}{kind}"), count as f64);
            }
        }
        if let Some(percentiles) = &row.percentiles {
            all.extend(
                percentiles.points.iter().map(|(percent, ns)| (format!("{PERCENTILE}p{percent}"), *ns)),
            );
            all.insert(format!("{PERCENTILE}max"), percentiles.max_ns);
        }
        all.extend(
            profile.counters.iter().map(|(name, &total)| (format!("{COUNTER}{name}"), per_op(total as f64))),
        );
        all.extend(row.events.iter().map(|(name, count)| (format!("{EVENT}{name}"), count.estimate)));
        all.retain(|_, number| number.is_finite());
        Exact(all)
    }

    /// With its times and rates rounded, for a link. Counts stay whole.
    pub fn rounded(mut self) -> Exact {
        for (name, number) in &mut self.0 {
            if name.starts_with(PERCENTILE)
                || [MEDIAN_NS, SPREAD_NS, BYTES_PER_S, ELEMENTS_PER_S].contains(&name.as_str())
            {
                *number = rounded(*number);
            }
        }
        self
    }

    pub(crate) fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    pub(crate) fn marked(&self, mark: &'static str) -> impl Iterator<Item = (String, f64)> {
        self.0.iter().filter_map(move |(name, &number)| Some((name.strip_prefix(mark)?.to_owned(), number)))
    }

    /// The line with these numbers put back.
    pub fn fill(&self, line: ResultLine) -> ResultLine {
        let get = |name: &str| self.get(name);
        let outliers = OUTLIER_KINDS
            .map(|kind| (kind.into(), get(&format!("{OUTLIERS}{kind}")).unwrap_or(0.0) as usize));
        let figure = |(name, count)| (name, Figure { estimate: Some(count), ..Figure::default() });
        ResultLine {
            median_ns: get(MEDIAN_NS),
            spread_ns: get(SPREAD_NS),
            outliers: get(MEDIAN_NS).map(|_| outliers.into()),
            bytes_per_s: get(BYTES_PER_S),
            elements_per_s: get(ELEMENTS_PER_S),
            allocations_per_op: get(ALLOCATIONS),
            allocated_bytes_per_op: get(ALLOCATED_BYTES),
            peak_bytes: get(PEAK_BYTES).map(|bytes| bytes as u64),
            memory_growth_bytes: get(GROWTH_BYTES).map(|bytes| bytes as u64),
            calls_per_reading: get(CALLS_PER_READING).map(|calls| calls as u32),
            percentiles_ns: get(CALLS_PER_READING).map(|_| self.marked(PERCENTILE).collect()),
            counters_per_op: self.marked(COUNTER).collect(),
            events: self.marked(EVENT).map(figure).collect(),
            ..line
        }
    }
}
