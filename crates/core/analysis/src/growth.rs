//! Fits a cost as a fixed part plus a part that grows as a power of the size.

use crate::stats::{Interval, t_quantile};

/// No real cost follows a curve more closely than this share, whatever the forks agree on.
const LEAST_ERROR: f64 = 0.02;
/// With less growth than this factor, any small power fits beside a fixed part.
const LEAST_GROWTH: f64 = 2.0;
/// An exponent with a wider interval could be either of two neighbouring powers.
const WIDEST_INTERVAL: f64 = 0.7;
/// Caches bend a linear cost by about this much.
const LINEAR_WITHIN: f64 = 0.1;
const EXPONENT_STEP: f64 = 0.01;
const EXPONENT_STEPS: u32 = 600;

/// The time is `fixed_ns + each_ns * size ^ exponent`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub exponent: Interval,
    pub fixed_ns: f64,
    /// Only if the cost is linear.
    pub each_ns: Option<f64>,
}

/// One size, with the relative error of its time.
pub(crate) struct Timing {
    pub size: f64,
    pub ns: f64,
    pub error: f64,
}

struct Curve {
    fixed_ns: f64,
    each_ns: f64,
    /// The sum of its squared misses, in errors.
    misfit: f64,
}

/// Weighted least squares for one exponent, with neither part below 0.
fn curve(timings: &[Timing], exponent: f64) -> Curve {
    let weight = |timing: &Timing| (timing.ns * timing.error.max(LEAST_ERROR)).powi(-2);
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        timings.iter().map(|timing| weight(timing) * term(timing.size.powf(exponent), timing.ns)).sum()
    };
    let [ones, xs, ys, squares, products] =
        [sum(&|_, _| 1.0), sum(&|x, _| x), sum(&|_, y| y), sum(&|x, _| x * x), sum(&|x, y| x * y)];
    let each_ns = (ones * products - xs * ys) / (ones * squares - xs * xs);
    let (fixed_ns, each_ns) = match (ys - each_ns * xs) / ones {
        _ if each_ns.is_nan() || each_ns < 0.0 => (ys / ones, 0.0),
        fixed_ns if fixed_ns < 0.0 => (0.0, products / squares),
        fixed_ns => (fixed_ns, each_ns),
    };
    Curve { fixed_ns, each_ns, misfit: sum(&|x, y| (y - fixed_ns - each_ns * x).powi(2)) }
}

/// A processor may do the fixed part beside the rest. The exponent is then just the slope at the largest sizes.
fn least_final_slope(timings: &[Timing]) -> Option<f64> {
    let last = timings.last()?;
    let before = timings.iter().rfind(|timing| 2.0 * timing.size <= last.size)?;
    let error = last.error.hypot(before.error).max(LEAST_ERROR);
    Some(((last.ns / before.ns).ln() - 2.0 * error) / (last.size / before.size).ln())
}

/// Nothing, unless the timings support an exponent. They are in ascending order of size.
pub(crate) fn cost(timings: &[Timing], level: f64) -> Option<Cost> {
    let [first, _, .., last] = timings else { return None };
    if last.ns < LEAST_GROWTH * first.ns {
        return None;
    }
    let exponents = (1..=EXPONENT_STEPS).map(|step| f64::from(step) * EXPONENT_STEP);
    let curves: Vec<(f64, Curve)> = exponents.map(|exponent| (exponent, curve(timings, exponent))).collect();
    let (estimate, best) = curves.iter().min_by(|a, b| a.1.misfit.total_cmp(&b.1.misfit))?;
    // Points that stray from the best curve by more than their errors widen the interval.
    let scatter = (best.misfit / (timings.len() as f64 - 3.0).max(1.0)).max(1.0);
    let allowed = best.misfit + scatter * t_quantile(0.5 + level / 2.0, timings.len() as f64)?.powi(2);
    let fitting =
        || curves.iter().filter(|(_, curve)| curve.misfit <= allowed).map(|(exponent, _)| *exponent);
    let (low, high) = (fitting().next()? - EXPONENT_STEP, fitting().next_back()? + EXPONENT_STEP);
    let low = low.min(least_final_slope(timings)?);
    if high - low > WIDEST_INTERVAL || high > f64::from(EXPONENT_STEPS) * EXPONENT_STEP {
        return None;
    }
    let line =
        ((estimate - 1.0).abs() <= LINEAR_WITHIN || (low..=high).contains(&1.0)).then(|| curve(timings, 1.0));
    Some(Cost {
        exponent: [*estimate, low, high].into(),
        fixed_ns: line.as_ref().unwrap_or(best).fixed_ns,
        each_ns: line.map(|line| line.each_ns),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cost_of(sizes: &[f64], ns: fn(f64) -> f64) -> Option<Cost> {
        let timings: Vec<Timing> =
            sizes.iter().map(|&size| Timing { size, ns: ns(size), error: 0.01 }).collect();
        cost(&timings, 0.95)
    }

    #[test]
    fn a_fixed_part_does_not_flatten_the_exponent() {
        let sizes = [1.0, 16.0, 256.0, 4096.0, 65536.0];
        let linear = cost_of(&sizes, |size| 50.0 + 0.1 * size).unwrap();
        assert_eq!(
            [linear.exponent.estimate, linear.fixed_ns.round(), (100.0 * linear.each_ns.unwrap()).round()],
            [1.0, 50.0, 10.0]
        );
        let quadratic = cost_of(&sizes, |size| 900.0 + size * size).unwrap();
        assert_eq!((quadratic.exponent.estimate, quadratic.each_ns), (2.0, None));
    }

    #[test]
    fn a_fixed_part_that_overlaps_the_rest_does_not_steepen_it() {
        let sizes = [1.0, 4.0, 16.0, 64.0, 256.0, 1024.0, 4096.0, 16384.0, 65536.0];
        let is_linear = |count: usize| {
            Some(cost_of(&sizes[..count], |size| f64::max(20.0, size / 15.0))?.each_ns.is_some())
        };
        assert_eq!([7, 9].map(is_linear), [None, Some(true)]);
    }

    #[test]
    fn no_exponent_is_given_for_two_sizes_a_flat_cost_or_a_single_step() {
        assert_eq!(cost_of(&[1.0, 1e6], |size| size), None);
        assert_eq!(cost_of(&[1.0, 10.0, 100.0], |size| 1e3 + size), None);
        assert_eq!(cost_of(&[1.0, 4.0, 16.0, 64.0], |size| if size > 20.0 { 900.0 } else { 9.0 }), None);
    }
}
