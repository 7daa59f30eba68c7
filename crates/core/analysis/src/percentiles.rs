//! The distribution of single readings in sample-time mode.

use hdrhistogram::Histogram;
use tickbench_model::record::Fork;

const PERCENTS: [f64; 8] = [50.0, 90.0, 95.0, 99.0, 99.9, 99.99, 99.999, 99.9999];
/// A percentile is given only if at least this many readings lie beyond it.
const READINGS_BEYOND: f64 = 2.0;
/// The histogram holds whole numbers; this keeps three digits of a call of one nanosecond.
const UNITS_PER_NS: f64 = 1_000.0;

/// Percentiles of the time per operation.
#[derive(Clone, Debug, PartialEq)]
pub struct Percentiles {
    /// How many readings there were.
    pub readings: u64,
    /// The most calls in one reading: 1, unless the clock is too coarse to time a single call.
    pub calls_per_reading: u32,
    /// The usual percents that this many readings support, each with its time in nanoseconds.
    pub points: Vec<(f64, f64)>,
    /// The same at close intervals, for plotting: the number of nines, and the time.
    pub curve: Vec<(f64, f64)>,
    /// The longest reading.
    pub max_ns: f64,
}

impl Percentiles {
    pub(crate) fn of(forks: &[&Fork], ops_per_call: f64) -> Option<Percentiles> {
        let mut histogram = Histogram::<u64>::new(3).ok()?;
        let (mut calls_per_reading, mut max_ns) = (1, 0.0_f64);
        for readings in forks.iter().filter_map(|fork| fork.readings.as_ref()) {
            calls_per_reading = calls_per_reading.max(readings.calls_per_reading);
            for &(ns, count) in &readings.histogram {
                let op_ns = ns as f64 / f64::from(readings.calls_per_reading) / ops_per_call;
                histogram.record_n((op_ns * UNITS_PER_NS).round() as u64, count).ok()?;
                max_ns = max_ns.max(op_ns);
            }
        }
        let readings = histogram.len();
        let at = |fraction: f64| {
            let supported = readings as f64 * (1.0 - fraction) >= READINGS_BEYOND - 1e-6;
            supported.then(|| (histogram.value_at_quantile(fraction) as f64 / UNITS_PER_NS).min(max_ns))
        };
        let points =
            PERCENTS.into_iter().filter_map(|percent| Some((percent, at(percent / 100.0)?))).collect();
        let nines = (3..=60).map(|tenths| f64::from(tenths) / 10.0);
        let curve = nines.filter_map(|nines| Some((nines, at(1.0 - 0.1_f64.powf(nines))?))).collect();
        (readings > 0).then_some(Percentiles { readings, calls_per_reading, points, curve, max_ns })
    }
}
