//! criterion's measurements. Others than [`WallTime`] compile, but wall time is what is measured.

use crate::Throughput;
use std::time::{Duration, Instant};

/// Scales values for printing. The command prints results itself, and never calls it.
#[allow(missing_docs, reason = "none is called")]
pub trait ValueFormatter {
    fn format_value(&self, value: f64) -> String {
        let mut values = [value];
        let unit = self.scale_values(value, &mut values);
        format!("{} {unit}", values[0])
    }

    fn format_throughput(&self, throughput: &Throughput, value: f64) -> String {
        let mut values = [value];
        let unit = self.scale_throughputs(value, throughput, &mut values);
        format!("{} {unit}", values[0])
    }

    fn scale_values(&self, typical_value: f64, values: &mut [f64]) -> &'static str;
    fn scale_throughputs(
        &self,
        typical_value: f64,
        throughput: &Throughput,
        values: &mut [f64],
    ) -> &'static str;
    fn scale_for_machines(&self, values: &mut [f64]) -> &'static str;
}

/// Something that can be read before and after a benchmark.
pub trait Measurement {
    /// The reading at the start.
    type Intermediate;
    /// What is measured.
    type Value;

    /// Reads at the start.
    fn start(&self) -> Self::Intermediate;
    /// Reads at the end.
    fn end(&self, start: Self::Intermediate) -> Self::Value;
    /// The sum of two values.
    fn add(&self, first: &Self::Value, second: &Self::Value) -> Self::Value;
    /// The value of nothing.
    fn zero(&self) -> Self::Value;
    /// A value as a number.
    fn to_f64(&self, value: &Self::Value) -> f64;
    /// How values are printed.
    fn formatter(&self) -> &dyn ValueFormatter;

    #[doc(hidden)]
    fn as_duration(_: Self::Value) -> Option<Duration> {
        None
    }
}

/// Elapsed time.
pub struct WallTime;

impl Measurement for WallTime {
    type Intermediate = Instant;
    type Value = Duration;

    fn start(&self) -> Instant {
        Instant::now()
    }

    fn end(&self, start: Instant) -> Duration {
        start.elapsed()
    }

    fn add(&self, first: &Duration, second: &Duration) -> Duration {
        *first + *second
    }

    fn zero(&self) -> Duration {
        Duration::ZERO
    }

    fn to_f64(&self, value: &Duration) -> f64 {
        value.as_nanos() as f64
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        &Nanoseconds
    }

    fn as_duration(value: Duration) -> Option<Duration> {
        Some(value)
    }
}

struct Nanoseconds;

impl ValueFormatter for Nanoseconds {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str {
        "ns"
    }

    fn scale_throughputs(&self, _: f64, throughput: &Throughput, values: &mut [f64]) -> &'static str {
        let (bytes, elements) = throughput.bytes_and_elements();
        values.iter_mut().for_each(|ns| *ns = bytes.or(elements).unwrap_or(0.0) * 1e9 / *ns);
        if bytes.is_some() { "B/s" } else { "elem/s" }
    }

    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str {
        "ns"
    }
}
