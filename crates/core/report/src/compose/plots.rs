//! The pictures that a run's figures can give: growth with a param, and percentiles.

use crate::document::{Axis, MAX_SERIES, Mark, Plot, Quantity, Section, Series};
use crate::figures::{Growth, Line, Run};
use crate::numbers;
use std::collections::BTreeMap;
use tickbench_analysis::stats::Interval;

/// An exponent whose interval is wider than this could be any of two neighbouring powers.
const WIDEST_EXPONENT_INTERVAL: f64 = 1.0;

/// One plot for each param, and a note on each exponent.
pub fn add_sweeps(section: &mut Section, run: &Run, sweeps: &[&Growth]) {
    let mut by_param: BTreeMap<&str, Vec<Series>> = BTreeMap::new();
    for sweep in sweeps {
        let Some(Interval { estimate: exponent, bounds: Some(bounds) }) = sweep.exponent else { continue };
        let mut fixed = run.rows[sweep.row].params.clone();
        fixed.remove(&sweep.param);
        let name = numbers::with_params(&run.rows[sweep.row].name, &fixed);
        section.notes.push(growth_note(&name, &sweep.param, exponent, bounds));
        let label = format!("{name}, exponent {exponent:.2}");
        by_param.entry(&sweep.param).or_default().push(Series {
            label,
            mark: Mark::LineWithDots,
            points: sweep.points.clone(),
        });
    }
    section.plots.extend(by_param.into_iter().map(|(param, series)| Plot {
        caption: format!("Time per operation against {param}, on log axes, where the slope is the exponent."),
        x: Axis::log(param, Quantity::Number),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series: series.into_iter().take(MAX_SERIES).collect(),
    }));
}

fn growth_note(name: &str, param: &str, exponent: f64, (low, high): (f64, f64)) -> String {
    // Adding zero turns a rounded -0 into 0.
    let [exponent, low, high] = [exponent, low, high].map(|value| (100.0 * value).round() / 100.0 + 0.0);
    if high - low > WIDEST_EXPONENT_INTERVAL {
        format!("{name}: these values of {param} fit no one power ({low:.1} to {high:.1}).")
    } else {
        format!("{name}: time grows as {param}^{exponent:.2} ({low:.2} to {high:.2}).")
    }
}

/// `lines` are the section's first rows.
pub fn add_percentiles(section: &mut Section, lines: &[&Line]) {
    let curves = lines.iter().zip(&section.bars).filter(|(line, _)| line.curve.len() > 1).take(MAX_SERIES);
    let series: Vec<Series> = curves
        .map(|(line, bar)| Series { label: bar.label.clone(), mark: Mark::Line, points: line.curve.clone() })
        .collect();
    section.plots.extend((!series.is_empty()).then(|| Plot {
        caption: "Time against percentile. A line ends where there are too few readings to go on.".into(),
        x: Axis::linear("percentile", Quantity::Nines),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series,
    }));
}
