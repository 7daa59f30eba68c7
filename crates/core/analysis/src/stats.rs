//! Statistics on plain numbers. Nothing here returns NaN or infinity for finite input.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// An estimate and, from two forks on, its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The best guess.
    pub estimate: f64,
    /// The lower and upper bound.
    pub bounds: Option<(f64, f64)>,
}

impl From<[f64; 3]> for Interval {
    fn from([estimate, low, high]: [f64; 3]) -> Interval {
        Interval { estimate, bounds: Some((low, high)) }
    }
}

impl Interval {
    /// The same interval in another unit.
    pub fn scaled(self, factor: f64) -> Interval {
        Interval {
            estimate: self.estimate * factor,
            bounds: self.bounds.map(|(low, high)| (low * factor, high * factor)),
        }
    }

    /// The interval of `numerator / self`, unless that would divide by zero.
    pub fn dividing(self, numerator: f64) -> Option<Interval> {
        let bounds = self
            .bounds
            .filter(|bounds| bounds.0 > 0.0)
            .map(|(low, high)| (numerator / high, numerator / low));
        (self.estimate > 0.0).then(|| Interval { estimate: numerator / self.estimate, bounds })
    }

    /// Whether some value lies in both.
    pub fn overlaps(self, other: Interval) -> bool {
        self.bounds.zip(other.bounds).is_some_and(|(own, other)| own.0 <= other.1 && other.0 <= own.1)
    }

    /// Half the width as a fraction of the estimate, measured on a log scale.
    pub fn relative_half_width(self) -> Option<f64> {
        self.bounds.map(|(low, high)| if low > 0.0 { (high / low).ln() / 2.0 } else { 0.0 })
    }
}

/// A positive quantity with the standard error of its logarithm, so that its bounds stay positive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The best guess.
    pub value: f64,
    /// The standard error as a fraction of the value.
    pub relative_error: f64,
    /// Degrees of freedom; below 1 there is no interval.
    pub freedom: f64,
    /// The share of a level's risk that its interval may take. It is below 1 if a run could stop on seeing it.
    pub risk_share: f64,
}

impl Estimate {
    /// An estimate that is looked at only once, and so may take all of the risk.
    pub fn new(value: f64, relative_error: f64, freedom: f64) -> Estimate {
        Estimate { value, relative_error, freedom, risk_share: 1.0 }
    }

    /// The mean of independent values.
    pub fn of_mean(values: &[f64]) -> Estimate {
        let value = mean(values);
        let relative_error = if value > 0.0 { standard_error(values) / value } else { 0.0 };
        Estimate::new(value, relative_error, values.len() as f64 - 1.0)
    }

    /// The geometric mean of independent values, given as their logarithms.
    pub fn of_logs(logs: &[f64]) -> Estimate {
        Estimate::new(mean(logs).exp(), standard_error(logs), logs.len() as f64 - 1.0)
    }

    /// The geometric mean of estimates that were measured side by side. Their errors may all lean one way,
    /// so they are averaged and do not cancel.
    pub fn geometric_mean(estimates: &[Estimate]) -> Option<Estimate> {
        let mean_of = |part: fn(&Estimate) -> f64| mean(&estimates.iter().map(part).collect::<Vec<_>>());
        Some(Estimate {
            freedom: estimates.iter().map(|estimate| estimate.freedom).reduce(f64::min)?,
            value: mean_of(|estimate| estimate.value.ln()).exp(),
            relative_error: mean_of(|estimate| estimate.relative_error),
            risk_share: estimates.iter().map(|estimate| estimate.risk_share).fold(1.0, f64::min),
        })
    }

    /// The geometric mean of estimates whose errors are independent, with Satterthwaite's degrees of freedom.
    pub fn mean_of_independent(estimates: &[Estimate]) -> Option<Estimate> {
        let side_by_side = Estimate::geometric_mean(estimates)?;
        let variance: f64 = estimates.iter().map(|it| it.relative_error.powi(2)).sum();
        let doubt: f64 = estimates.iter().map(|it| it.relative_error.powi(4) / it.freedom).sum();
        let has_freedom = side_by_side.freedom >= 1.0 && doubt > 0.0;
        Some(Estimate {
            relative_error: variance.sqrt() / estimates.len() as f64,
            freedom: if has_freedom { variance.powi(2) / doubt } else { side_by_side.freedom },
            ..side_by_side
        })
    }

    /// Its reciprocal.
    pub fn inverse(self) -> Estimate {
        Estimate { value: 1.0 / self.value, ..self }
    }

    /// The ratio of two means whose values come in pairs. What a pair has in common cancels.
    ///
    /// It equals the ratio of the times shown. A mean of log ratios would not, and would also underrate a cost that
    /// falls in few forks, which `same` must cover.
    pub fn of_paired_ratio(baseline: &[f64], candidate: &[f64]) -> Option<Estimate> {
        let (below, above) = (mean(baseline), mean(candidate));
        if below <= 0.0 || above <= 0.0 {
            return None;
        }
        let residuals: Vec<f64> =
            baseline.iter().zip(candidate).map(|(a, b)| b / above - a / below).collect();
        let freedom = residuals.len() as f64 - 1.0;
        Some(Estimate::new(above / below, standard_error(&residuals), freedom))
    }

    /// The ratio of two means that were measured apart, by Welch's method.
    pub fn of_unpaired_ratio(baseline: &[f64], candidate: &[f64]) -> Option<Estimate> {
        Estimate::of_mean(candidate).over(Estimate::of_mean(baseline))
    }

    /// Its ratio to an estimate that is independent of it.
    pub fn over(self, below: Estimate) -> Option<Estimate> {
        let above = self;
        if below.value <= 0.0 || above.value <= 0.0 {
            return None;
        }
        let (a, b) = (below.relative_error.powi(2), above.relative_error.powi(2));
        let fewer = below.freedom.min(above.freedom);
        let freedom = match fewer >= 1.0 && a + b > 1e-30 {
            true => (a + b).powi(2) / (a * a / below.freedom + b * b / above.freedom),
            false => fewer,
        };
        Some(Estimate::new(above.value / below.value, (a + b).sqrt(), freedom))
    }

    /// The interval at a confidence level such as 0.95.
    pub fn interval(self, level: f64) -> Interval {
        let bounds = t_quantile(1.0 - self.risk_share * (1.0 - level) / 2.0, self.freedom).map(|t| {
            let factor = (t * self.relative_error).min(20.0).exp();
            (self.value / factor, self.value * factor)
        });
        Interval { estimate: self.value, bounds }
    }

    /// The chance of an estimate at least this high, at any of its looks, if the truth were `reference`.
    pub fn p_above(self, reference: f64) -> Option<f64> {
        let distance = (self.value / reference).ln();
        let t = (distance / self.relative_error.max(1e-12)).clamp(-1e6, 1e6);
        Some((students_t(self.freedom)?.sf(t) / self.risk_share).min(1.0))
    }

    /// The two-sided p-value against a ratio of 1.
    pub fn p_value(self) -> Option<f64> {
        let above_one = Estimate { value: self.value.max(1.0 / self.value), ..self };
        above_one.p_above(1.0).map(|p| (2.0 * p).min(1.0))
    }
}

/// statrs's quantile solver has no iteration limit, so it only ever sees finite, sane freedom.
fn students_t(freedom: f64) -> Option<StudentsT> {
    if freedom >= 1.0 { StudentsT::new(0.0, 1.0, freedom.min(1e6)).ok() } else { None }
}

/// The quantile of Student's t.
pub fn t_quantile(probability: f64, freedom: f64) -> Option<f64> {
    students_t(freedom).map(|distribution| distribution.inverse_cdf(probability))
}

/// The arithmetic mean, or 0 if there are no values.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The sample standard deviation, or 0 for fewer than two values.
pub fn standard_deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / (values.len().max(2) - 1) as f64).sqrt()
}

/// The standard error of the mean of independent values.
pub fn standard_error(values: &[f64]) -> f64 {
    standard_deviation(values) / (values.len().max(1) as f64).sqrt()
}

/// JMH's `scoreError`: the 99.9% half-width over all iterations pooled.
pub fn jmh_error(standard_deviation: f64, count: f64) -> Option<f64> {
    (count > 2.0).then(|| t_quantile(0.9995, count - 1.0).map(|t| t * standard_deviation / count.sqrt()))?
}

/// Values in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Sorted(Vec<f64>);

impl FromIterator<f64> for Sorted {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_unstable_by(f64::total_cmp);
        Sorted(values)
    }
}

/// By Tukey's fences: mild beyond 1.5 and severe beyond 3 interquartile ranges.
pub const OUTLIER_KINDS: [&str; 4] = ["low_severe", "low_mild", "high_mild", "high_severe"];

impl Sorted {
    /// The values.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// The interpolated quantile, or 0 if there are no values.
    pub fn quantile(&self, fraction: f64) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else { return 0.0 };
        let position = fraction * last as f64;
        let (below, above) = (self.0[position.floor() as usize], self.0[position.ceil() as usize]);
        below + (above - below) * position.fract()
    }

    /// The middle value.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The distance between the quartiles.
    pub fn interquartile_range(&self) -> f64 {
        self.quantile(0.75) - self.quantile(0.25)
    }

    /// The mean of the middle half.
    pub fn interquartile_mean(&self) -> f64 {
        let cut = self.0.len() / 4;
        mean(&self.0[cut..self.0.len() - cut])
    }

    /// How many there are of each of [`OUTLIER_KINDS`].
    pub fn outliers(&self) -> [usize; 4] {
        let range = self.interquartile_range();
        let below =
            |fences: f64| self.0.partition_point(|&value| value < self.quantile(0.25) - fences * range);
        let above = |fences: f64| {
            self.0.len() - self.0.partition_point(|&value| value <= self.quantile(0.75) + fences * range)
        };
        [below(3.0), below(1.5) - below(3.0), above(1.5) - above(3.0), above(3.0)]
    }
}

/// The median of any values.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().collect::<Sorted>().median()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(actual: f64, expected: f64) {
        assert!((actual / expected - 1.0).abs() < 1e-5, "{actual} is not {expected}");
    }

    #[test]
    fn quantiles_match_the_t_table() {
        assert_close(t_quantile(0.975, 1.0).unwrap(), 12.706205);
        assert_close(t_quantile(0.975, 7.0).unwrap(), 2.364624);
        assert_close(t_quantile(0.975, 1_000.0).unwrap(), 1.962339);
        assert!((t_quantile(0.975, f64::INFINITY).unwrap() - 1.96).abs() < 1e-3);
        assert_eq!(t_quantile(0.975, 0.0), None);
        assert_eq!(t_quantile(0.975, f64::NAN), None);
    }

    #[test]
    fn jmh_error_matches_a_published_score() {
        assert_close(jmh_error(170194.274, 200.0).unwrap(), 40196.447);
        assert_eq!(jmh_error(1.0, 2.0), None);
    }

    #[test]
    fn a_mean_has_the_textbook_error() {
        let estimate = Estimate::of_mean(&[9.0, 10.0, 11.0]);
        let (low, high) = estimate.interval(0.95).bounds.unwrap();
        assert_close((high / 10.0).ln(), 4.302653 / 3f64.sqrt() / 10.0);
        assert_close(low * high, 100.0);
    }

    #[test]
    fn pairing_cancels_what_rounds_share() {
        let (a, b) = ([10.0, 20.0, 40.0], [11.0, 22.0, 44.0]);
        let paired = Estimate::of_paired_ratio(&a, &b).unwrap();
        assert_close(paired.value, 1.1);
        assert!(paired.p_value().unwrap() < 1e-9);
        let apart = Estimate::of_unpaired_ratio(&a, &b).unwrap();
        assert_close(apart.freedom, 4.0);
        assert!(apart.p_value().unwrap() > 0.8);
    }

    #[test]
    fn ties_zeros_and_single_values_are_ordinary() {
        let tie = Estimate::of_paired_ratio(&[5.0; 4], &[5.0; 4]).unwrap();
        assert_eq!((tie.interval(0.95).bounds, tie.p_value()), (Some((1.0, 1.0)), Some(1.0)));
        assert_eq!(Estimate::of_mean(&[0.0; 4]).interval(0.95).bounds, Some((0.0, 0.0)));
        assert_eq!(Estimate::of_paired_ratio(&[0.0; 4], &[1.0; 4]), None);
        assert_eq!(Estimate::of_mean(&[3.0]).interval(0.95), Interval { estimate: 3.0, bounds: None });
    }

    #[test]
    fn outliers_fall_on_the_right_side_of_each_fence() {
        let sorted: Sorted = (0..=100).map(f64::from).chain([-200.0, -70.0, 170.0, 180.0, 400.0]).collect();
        assert_eq!(sorted.outliers(), [1, 1, 2, 1]);
    }
}
