//! How many digits a figure keeps.

use tickbench_analysis::stats::Interval;

/// Five digits are more than any interval supports, and keep a link short.
pub(super) fn five_digits(number: f64) -> f64 {
    format!("{number:.4e}").parse().unwrap_or(0.0)
}

/// To five digits, and no larger than a link's reader accepts.
pub fn rounded(number: f64) -> f64 {
    five_digits(number.min(1e15))
}

pub fn rounded_interval(interval: Interval) -> Interval {
    let bounds = interval.bounds.map(|(low, high)| (rounded(low), rounded(high)));
    Interval { estimate: rounded(interval.estimate), bounds }
}
