//! The pictures that a run's figures can give: growth with a param, and percentiles.

use crate::document::{Axis, MAX_SERIES, Mark, Plot, Quantity, Section, Series};
use crate::figures::{Growth, Line, Run};
use crate::numbers;
use std::collections::BTreeMap;
use tickbench_analysis::stats::Interval;

/// One plot for each param, and a note on each exponent.
pub fn add_sweeps(section: &mut Section, run: &Run, sweeps: &[&Growth]) {
    let mut by_param: BTreeMap<&str, Vec<Series>> = BTreeMap::new();
    for sweep in sweeps {
        let line = &run.rows[sweep.row];
        let label = numbers::with_params(&line.name, &line.params_without(&sweep.param));
        section
            .notes
            .extend(sweep.exponent.map(|exponent| format!("{label}: {}.", growth_in_words(sweep, exponent))));
        let series = Series::new(&label, Mark::LineWithDots, sweep.points.clone()).of_case(&line.case);
        by_param.entry(&sweep.param).or_default().push(series);
    }
    section.plots.extend(by_param.into_iter().map(|(param, series)| Plot {
        title: format!("How the time grows with {param}"),
        caption: format!("Time per operation against {param}, on log axes, where the slope is the exponent."),
        x: Axis::log(param, Quantity::Number),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series: series.into_iter().take(MAX_SERIES).collect(),
    }));
}

fn growth_in_words(growth: &Growth, exponent: Interval) -> String {
    let (param, (low, high)) = (&growth.param, exponent.bounds.unwrap_or_default());
    // Adding zero turns a rounded -0 into 0.
    let [power, low, high] =
        [exponent.estimate, low, high].map(|value| (100.0 * value).round() / 100.0 + 0.0);
    let fixed = growth.fixed_ns.filter(|&ns| ns > 0.0).map(|ns| format!("{} plus ", numbers::time(ns)));
    match (growth.each_ns, fixed) {
        (Some(each_ns), fixed) => {
            format!("linear, {}{} × {param}", fixed.unwrap_or_default(), numbers::time(each_ns))
        }
        (None, Some(fixed)) => {
            format!("{fixed}a part that grows as {param}^{power:.2} ({low:.2} to {high:.2})")
        }
        (None, None) => format!("time grows as {param}^{power:.2} ({low:.2} to {high:.2})"),
    }
}

/// Nothing, unless some of the lines are cold starts. Each comes with its label.
pub fn of_cold_starts<'a>(lines: impl Iterator<Item = (String, &'a Line)>) -> Option<Plot> {
    let starts: Vec<_> = lines
        .filter_map(|(label, line)| Some((label, line.cold.as_ref()?, &line.case)))
        .take(MAX_SERIES)
        .collect();
    let download =
        if starts.first()?.1.download_ns.is_some() { ", with the download, which is calculated" } else { "" };
    Some(Plot {
        title: "Loading, and then call after call".into(),
        caption: format!(
            "The time from the start of loading to the end of so many calls{download}. Where lines meet, one overtakes the other."
        ),
        x: Axis::log("calls", Quantity::Number),
        y: Axis::log("time so far", Quantity::TimeNs),
        series: starts
            .into_iter()
            .map(|(label, cold, case)| Series::new(&label, Mark::Curve, cold.curve.clone()).of_case(case))
            .collect(),
    })
}

/// `lines` are the section's first rows.
pub fn add_percentiles(section: &mut Section, lines: &[&Line]) {
    let curves = lines.iter().zip(&section.bars).filter(|(line, _)| line.curve.len() > 1).take(MAX_SERIES);
    let series: Vec<Series> = curves
        .map(|(line, bar)| Series::new(&bar.label, Mark::Line, line.curve.clone()).of_case(&line.case))
        .collect();
    section.plots.extend((!series.is_empty()).then(|| Plot {
        title: "From the usual call to the slowest".into(),
        caption: "Time against percentile. A line ends where there are too few readings to go on.".into(),
        x: Axis::linear("percentile", Quantity::Nines),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series,
    }));
}
