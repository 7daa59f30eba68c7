//! Where a curve has settled at a level, as at a JIT's tier or within a cache.

use super::marks::{Chart, Place};

/// A level ends where the curve has moved by this factor from the level's end of the curve.
const FACTOR: f64 = 2.0;

/// The nearest rising curve, in which a dip is averaged with what comes before it.
fn without_dips(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for value in values {
        let (mut sum, mut count) = (value, 1);
        while let Some((earlier_sum, earlier_count)) =
            pools.pop_if(|pool| pool.0 / pool.1 as f64 > sum / count as f64)
        {
            (sum, count) = (sum + earlier_sum, count + earlier_count);
        }
        pools.push((sum, count));
    }
    pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count)).collect()
}

/// Marks the curve's fastest level, its slowest, and what lies between. `points` begin at its fast end, and so do
/// `names`. A curve that is level throughout gets no mark.
pub fn mark(chart: &mut Chart, points: &[(f64, f64)], names: &[String; 3]) {
    let heights = without_dips(points.iter().map(|point| point.1));
    let (Some(&least), Some(&most)) = (heights.iter().find(|&&height| height > 0.0), heights.last()) else {
        return;
    };
    let fast = heights.iter().filter(|&&height| height < FACTOR * least).count();
    let slow = heights.iter().filter(|&&height| height <= most / FACTOR).count().max(fast);
    if fast == points.len() {
        return;
    }
    // Halfway between two points on a log axis. At the ends, the edge of the plot.
    let is_rightwards = points[0].0 < points[points.len() - 1].0;
    let edge = |before: usize| match before {
        0 => {
            if is_rightwards {
                0.0
            } else {
                f64::MAX
            }
        }
        _ if before == points.len() => {
            if is_rightwards {
                f64::MAX
            } else {
                0.0
            }
        }
        _ => (points[before - 1].0 * points[before].0).sqrt(),
    };
    let mut bands: Vec<_> = [(0, fast), (fast, slow), (slow, points.len())].into_iter().zip(names).collect();
    if !is_rightwards {
        bands.reverse();
    }
    for ((first, end), name) in bands.into_iter().filter(|((first, end), _)| first < end) {
        chart.mark(Place::Between(edge(first).min(edge(end)), edge(first).max(edge(end))), name);
    }
}
