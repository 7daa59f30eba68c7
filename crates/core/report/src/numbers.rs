//! Numbers as text, with no digit that is noise.

use tickbench_abi::protocol::Params;
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Interval;
use tickbench_model::plan::Mode;
use tickbench_model::units::TIME_UNITS;

/// In place of a time whose every reading was 0.
pub const TOO_FAST: &str = "too fast to read";

/// A name, and how many base units it stands for.
pub type Unit = (&'static str, f64);

/// The largest unit up to seconds in which `ns` is at least 1.
pub fn time_unit(ns: f64) -> Unit {
    TIME_UNITS[..4].iter().rev().copied().find(|unit| ns >= unit.1).unwrap_or(TIME_UNITS[0])
}

/// Rounded to `decimals` places, which may be negative, with thousands separated.
fn rounded(value: f64, decimals: i32) -> String {
    let step = 10_f64.powi(-decimals.min(0));
    let magnitude = if decimals < 0 { (value / step).round() * step } else { value }.abs();
    let text = format!("{magnitude:.*}", decimals.max(0) as usize);
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let mut grouped = String::from(if value < 0.0 { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped + fraction
}

fn decimals_for(value: f64, digits: i32) -> i32 {
    if value == 0.0 { 0 } else { (digits - 1 - value.abs().log10().floor() as i32).clamp(-30, 12) }
}

/// To so many significant digits.
pub fn significant(value: f64, digits: i32) -> String {
    // Rounding may carry into the next power of ten, which then needs a decimal less.
    let carried = format!("{value:.*e}", digits.max(1) as usize - 1).parse().unwrap_or(value);
    rounded(value, decimals_for(carried, digits))
}

/// To at most three significant digits, without trailing zeros.
pub fn brief(value: f64) -> String {
    let text = significant(value, 3);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text }
}

/// A whole number with thousands separated.
pub fn count(value: f64) -> String {
    rounded(value, 0)
}

/// A count and its noun, as "1 fork" or "2 forks".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number as f64), if number == 1 { "" } else { "s" })
}

/// A time in the unit that suits it.
pub fn time(ns: f64) -> String {
    let (name, size) = time_unit(ns);
    format!("{} {name}", brief(ns / size))
}

/// A change of time, with its sign.
pub fn signed_time(ns: f64) -> String {
    format!("{}{}", if ns < 0.0 { '−' } else { '+' }, time(ns.abs()))
}

/// A size in binary multiples.
pub fn bytes(amount: f64) -> String {
    let power = (amount.max(1.0).log2() / 10.0).floor().min(4.0);
    format!("{} {}", brief(amount / 1024_f64.powf(power)), ["B", "KiB", "MiB", "GiB", "TiB"][power as usize])
}

/// A number in decimal multiples, as "2.5M".
pub fn multiples(amount: f64) -> String {
    let (prefix, size) = multiple(amount);
    format!("{}{prefix}", brief(amount / size))
}

/// A fraction as a percentage.
pub fn percent(fraction: f64) -> String {
    format!("{}%", (fraction * 1e6).round() / 1e4)
}

/// A confidence level, down to two digits of its risk.
pub fn level(fraction: f64) -> String {
    format!("{}%", rounded(100.0 * fraction, decimals_for(100.0 * (1.0 - fraction), 2)))
}

/// The estimate, and its bounds as "a to b", down to the first digit that the interval leaves open.
pub fn interval(value: Interval) -> (String, Option<String>) {
    interval_resolving(value, None)
}

/// The same for a ratio, with as many more digits as keep each bound on its own side of the threshold.
pub fn judged_interval(ratio: Interval, threshold: f64) -> (String, Option<String>) {
    const MOST_DECIMALS: i32 = 6;
    let Some((low, high)) = ratio.bounds else { return interval(ratio) };
    let reads_true = |&decimals: &i32| {
        let as_read = |bound: f64| rounded(bound, decimals).replace(',', "").parse().unwrap_or(bound);
        let read = Interval { bounds: Some((as_read(low), as_read(high))), ..ratio };
        Verdict::of(Some(read), threshold) == Verdict::of(Some(ratio), threshold)
    };
    let usual = open_decimals(ratio.estimate, low, high);
    let decimals = (usual..=MOST_DECIMALS).find(reads_true).unwrap_or(usual);
    (rounded(ratio.estimate, decimals), Some(range(ratio.estimate, low, high, decimals)))
}

/// The same as [`interval`], with enough digits that two such figures reproduce a ratio known to this fraction.
pub fn interval_resolving(value: Interval, resolution: Option<f64>) -> (String, Option<String>) {
    let Some((low, high)) = value.bounds else { return (significant(value.estimate, 3), None) };
    let decimals = open_decimals(value.estimate, low, high);
    let needed = resolution.map_or(decimals, |fraction| decimals_for(fraction * value.estimate, 1));
    let estimate = rounded(value.estimate, decimals.max(needed.min(decimals_for(value.estimate, 5))));
    (estimate, Some(range(value.estimate, low, high, decimals)))
}

fn open_decimals(estimate: f64, low: f64, high: f64) -> i32 {
    let (fewest, most) = (decimals_for(estimate, 2), decimals_for(estimate, 4));
    if high > low { decimals_for((high - low) / 3.0, 1).clamp(fewest, most) } else { most.min(fewest + 1) }
}

/// An upper bound this many times its estimate is as good as none.
const BOUNDLESS: f64 = 1e5;

/// Whether it would be printed as "0 or more", or nearly so.
pub fn says_nothing(value: Interval) -> bool {
    value.bounds.is_some_and(|(low, high)| low < value.estimate / 20.0 && high > BOUNDLESS * value.estimate)
}

fn range(estimate: f64, low: f64, high: f64, decimals: i32) -> String {
    if estimate > 0.0 && high > BOUNDLESS * estimate {
        format!("{} or more", rounded(low, decimals))
    } else {
        format!("{} to {}", rounded(low, decimals), rounded(high, decimals))
    }
}

/// As "12.1 ns (12.0 to 12.2)", where `suffix` is " ns".
pub fn with_bounds(value: Interval, suffix: &str) -> String {
    match interval(value) {
        (estimate, Some(bounds)) => format!("{estimate}{suffix} ({bounds})"),
        (estimate, None) => format!("{estimate}{suffix}"),
    }
}

/// A time and its bounds in the unit that suits it.
pub fn time_with_bounds(ns: Interval) -> String {
    if ns.estimate == 0.0 {
        return TOO_FAST.into();
    }
    let (name, size) = time_unit(ns.estimate);
    with_bounds(ns.scaled(1.0 / size), &format!(" {name}"))
}

/// The prefix that suits a number, as "M", and what it stands for.
pub fn multiple(amount: f64) -> Unit {
    let power = (amount.max(1.0).log10() / 3.0).floor().min(4.0);
    (["", "k", "M", "G", "T"][power as usize], 1000_f64.powf(power))
}

/// A p-value, to the digits that mean something.
pub fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { significant(p, 2) }
}

pub use tickbench_model::params::{printed as params, with_params};

/// A row's label where no heading gives its part and mode.
pub fn row_label(part: Option<&str>, name: &str, values: &Params, mode: Mode) -> String {
    let (name, mode) = (with_params(name, values), (mode != Mode::AverageTime).then(|| mode.code()));
    [part, Some(&name), mode].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// The UTC date, as 2026-01-31. A calendar library would cost the page more than these lines.
pub fn date(unix_ms: u64) -> String {
    let is_leap =
        |year: u64| year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let (mut days, mut year, mut month) = ((unix_ms / 86_400_000).min(2_900_000), 1970, 0);
    loop {
        let length = [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if days < length {
            return format!("{year}-{:02}-{:02}", month + 1, days + 1);
        }
        (days, year, month) = (days - length, year + u64::from(month == 11), (month + 1) % 12);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_end_where_the_interval_begins() {
        let text = |estimate, low, high| with_bounds(Interval { estimate, bounds: Some((low, high)) }, "");
        assert_eq!(text(1.90123, 1.8712, 1.9313), "1.90 (1.87 to 1.93)");
        assert_eq!(text(1.02012, 1.0171, 1.0232), "1.020 (1.017 to 1.023)");
        assert_eq!(text(123456.0, 110000.0, 139000.0), "123,000 (110,000 to 139,000)");
        assert_eq!(text(95.0, 90.0, 1e8), "95 (90 or more)");
        assert_eq!(text(5.0, 5.0, 5.0), "5.00 (5.00 to 5.00)");
    }

    #[test]
    fn rounding_moves_no_bound_across_the_threshold() {
        let bounds = |ratio: [f64; 3], threshold| judged_interval(ratio.into(), threshold).1.unwrap();
        assert_eq!(bounds([2.0, 1.03, 3.9], 0.01), "1.03 to 3.90");
        assert_eq!(bounds([2.0, 1.06, 3.9], 0.07), "1.06 to 3.90");
        assert_eq!(bounds([2.0, 1.06, 3.9], 0.01), "1.1 to 3.9");
    }

    #[test]
    fn rounding_up_to_a_power_of_ten_adds_no_digit() {
        assert_eq!(
            [significant(0.997, 2), significant(9.996, 3), significant(0.994, 2)],
            ["1.0", "10.0", "0.99"]
        );
    }

    #[test]
    fn units_and_dates() {
        assert_eq!(
            [time(0.25), time(1500.0), time(2e9), bytes(1536.0)],
            ["0.25 ns", "1.5 µs", "2 s", "1.5 KiB"]
        );
        assert_eq!(
            [date(0), date(1_709_164_800_000), date(1_798_761_599_000)],
            ["1970-01-01", "2024-02-29", "2026-12-31"]
        );
    }
}
