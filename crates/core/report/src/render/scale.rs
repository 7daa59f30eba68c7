//! From values to percentages along an axis. Charts are laid out in percent, so they are drawn at
//! the real width, with text at its real size, on any screen.

use crate::document::Quantity;
use crate::numbers;
use std::cmp::Ordering;

const MAX_TICKS: usize = 5;

pub struct Scale {
    low: f64,
    high: f64,
    is_log: bool,
    quantity: Quantity,
}

impl Scale {
    /// A scale that holds all the values. On a log scale, zeros sit at the low end.
    pub fn over(values: impl Iterator<Item = f64>, is_log: bool, quantity: Quantity) -> Scale {
        let usable = values
            .filter(|value| value.is_finite() && (!is_log || *value > 0.0))
            .map(|value| if is_log { value.log10() } else { value });
        let range = usable.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = range.unwrap_or((0.0, 1.0));
        let margin = if high > low { (high - low) * 0.04 } else { (high.abs() * 0.1).max(0.1) };
        Scale { low: low - margin, high: high + margin, is_log, quantity }
    }

    /// From 0 to 100, to two decimals.
    pub fn percent(&self, value: f64) -> f64 {
        (((self.position(value) - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * 1e4).round() / 100.0
    }

    /// Whether a value lies below the scale, within it or above it.
    pub fn side(&self, value: f64) -> Ordering {
        match self.position(value) {
            position if position < self.low => Ordering::Less,
            position if position > self.high => Ordering::Greater,
            _ => Ordering::Equal,
        }
    }

    fn position(&self, value: f64) -> f64 {
        if self.is_log { value.max(f64::MIN_POSITIVE).log10() } else { value }
    }

    pub fn is_log(&self) -> bool {
        self.is_log
    }

    /// Round values, each with its position and its label.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let mut values = if self.is_log { self.log_ticks() } else { Vec::new() };
        if values.len() < 2 {
            values = self.even_ticks();
        }
        values.into_iter().map(|value| (self.percent(value), self.label(value))).collect()
    }

    /// The values at its two ends.
    fn ends(&self) -> (f64, f64) {
        if self.is_log { (10_f64.powf(self.low), 10_f64.powf(self.high)) } else { (self.low, self.high) }
    }

    fn log_ticks(&self) -> Vec<f64> {
        let (low, high) = self.ends();
        let decades = (self.low.floor() as i32..=self.high.ceil() as i32).map(|power| 10_f64.powi(power));
        let multiples: &[f64] = if self.high - self.low > 1.7 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let all = decades.flat_map(|decade| multiples.iter().map(move |multiple| multiple * decade));
        let values: Vec<f64> = all.filter(|value| (low..=high).contains(value)).collect();
        let stride = values.len().div_ceil(MAX_TICKS).max(1);
        // Factors read outwards from 1, so that tick stays.
        let one = values.iter().position(|&value| value == 1.0).filter(|_| self.quantity == Quantity::Factor);
        values.into_iter().skip(one.unwrap_or(0) % stride).step_by(stride).collect()
    }

    fn even_ticks(&self) -> Vec<f64> {
        let (low, high) = self.ends();
        let least_step = if self.quantity == Quantity::Nines { 1.0 } else { 1e-12 };
        let rough = ((high - low) / MAX_TICKS as f64).max(least_step);
        let power = 10_f64.powf(rough.log10().floor());
        let round_steps = [1.0, 2.0, 5.0, 10.0].map(|multiple| multiple * power);
        let step = round_steps.into_iter().find(|&step| step >= rough).unwrap_or(rough);
        let steps = (0..=MAX_TICKS).map(|index| index as f64);
        let mut values: Vec<f64> = if self.quantity == Quantity::Factor {
            let factors = steps.map(|steps| 1.0 + steps * step);
            factors.clone().skip(1).map(f64::recip).chain(factors).filter(|&value| value >= low).collect()
        } else {
            steps.map(|steps| ((low / step).ceil() + steps) * step).collect()
        };
        values.retain(|&value| value <= high);
        values
    }

    fn label(&self, value: f64) -> String {
        let exact = |value: f64| format!("{}", (value * 1e4).round() / 1e4 + 0.0);
        match self.quantity {
            _ if value == 0.0 => "0".into(),
            Quantity::TimeNs => {
                let (name, size) = numbers::time_unit(value);
                format!("{} {name}", exact(value / size))
            }
            Quantity::PerSecond => format!("{}/s", numbers::multiples(value)),
            Quantity::Ratio => format!("{}×", exact(value)),
            Quantity::Factor => format!("{}×", exact(value.max(1.0 / value))),
            Quantity::Number => numbers::multiples(value),
            Quantity::Nines => format!("p{}", exact(100.0 - 100.0 * 0.1_f64.powf(value))),
        }
    }
}
