//! A small bar for each row of a table.

use crate::document::{Bar, Quantity, Section};

/// The longest bar of a factor stands for at least this one, so that a small change looks small.
const LEAST_FULL_FACTOR: f64 = 1.5;

#[derive(Clone, Copy)]
pub enum Length {
    Absent,
    /// From 0 to 1.
    FromLeft(f64),
    /// From -1, which is faster, to 1.
    FromMiddle(f64),
}

/// One for each row, or none if there is nothing to compare.
pub fn of(section: &Section) -> Vec<Length> {
    let Section { bars, table, .. } = section;
    let is_of_row =
        |(bar, row): (&Bar, &Vec<String>)| row.first().is_some_and(|name| bar.label.starts_with(name));
    if bars.len() != table.rows.len() || !bars.iter().zip(&table.rows).all(is_of_row) {
        return Vec::new();
    }
    match (section.axis, bars.iter().filter_map(value).count()) {
        (Quantity::Factor, 1..) => of_factors(bars),
        // Each set of rivals has a scale of its own, or the smallest size of a sweep would have no bars.
        (Quantity::TimeNs | Quantity::PerSecond, 2..) => {
            bars.chunk_by(|_, next| next.relation != "baseline").flat_map(of_rivals).collect()
        }
        _ => Vec::new(),
    }
}

fn value(bar: &Bar) -> Option<f64> {
    Some(bar.value?.estimate).filter(|value| *value > 0.0 && !bar.is_reference)
}

fn of_rivals(bars: &[Bar]) -> Vec<Length> {
    let longest = bars.iter().filter_map(value).fold(0.0, f64::max);
    bars.iter().map(|bar| value(bar).map_or(Length::Absent, |own| Length::FromLeft(own / longest))).collect()
}

/// A change that may be none gets no length.
fn of_factors(bars: &[Bar]) -> Vec<Length> {
    let is_sure = |bar: &Bar| {
        bar.value.and_then(|ratio| ratio.bounds).is_some_and(|(low, high)| low > 1.0 || high < 1.0)
    };
    let logs = bars.iter().map(|bar| value(bar).map(|ratio| if is_sure(bar) { ratio.ln() } else { 0.0 }));
    let longest = logs.clone().flatten().map(f64::abs).fold(LEAST_FULL_FACTOR.ln(), f64::max);
    logs.map(|log| log.map_or(Length::Absent, |log| Length::FromMiddle(log / longest))).collect()
}

impl Length {
    /// In at most so many columns.
    pub fn drawn(self, columns: usize) -> String {
        match self {
            Length::Absent => String::new(),
            Length::FromLeft(share) => {
                let halves = ((share * 2.0 * columns as f64).round() as usize).max(1);
                "━".repeat(halves / 2) + &"╸".repeat(halves % 2)
            }
            Length::FromMiddle(share) => {
                let side = (columns - 1) / 2;
                let bar = "━".repeat((share.abs() * side as f64).round() as usize);
                if share < 0.0 { format!("{bar:>side$}│") } else { format!("{:side$}│{bar}", "") }
            }
        }
    }
}
