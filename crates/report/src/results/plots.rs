//! The pictures that any run may have.

use crate::document::{Axis, Mark, Plot, Quantity, Series};
use crate::numbers;
use std::collections::BTreeMap;
use tickbench_analysis::{Percentiles, Sweep};
use tickbench_model::record::{Record, Role};

/// More series than this cannot be told apart.
const MAX_SERIES: usize = 8;
const MAX_TIMELINE_POINTS: usize = 3_000;

/// An exponent whose interval is wider than this could be any of two neighbouring powers.
const WIDEST_EXPONENT_INTERVAL: f64 = 1.0;

/// Nothing from two points, which any power fits.
pub fn sweep_sentence(sweep: &Sweep) -> Option<String> {
    let (name, (low, high)) = (numbers::with_params(&sweep.label, &sweep.fixed), sweep.exponent_bounds?);
    // Adding zero turns a rounded -0 into 0.
    let [exponent, low, high] =
        [sweep.exponent, low, high].map(|value| (100.0 * value).round() / 100.0 + 0.0);
    Some(if high - low > WIDEST_EXPONENT_INTERVAL {
        format!("{name}: these values of {} fit no one power ({low:.1} to {high:.1}).", sweep.param)
    } else {
        format!("{name}: time grows as {}^{exponent:.2} ({low:.2} to {high:.2}).", sweep.param)
    })
}

/// One plot for each param that has three values or more.
pub fn sweeps(sweeps: &[&Sweep]) -> Vec<Plot> {
    let mut by_param: BTreeMap<&str, Vec<Series>> = BTreeMap::new();
    for sweep in sweeps.iter().filter(|sweep| sweep.points.len() > 2) {
        by_param.entry(&sweep.param).or_default().push(Series {
            label: format!(
                "{}, exponent {:.2}",
                numbers::with_params(&sweep.label, &sweep.fixed),
                sweep.exponent
            ),
            mark: Mark::LineWithDots,
            points: sweep.points.iter().map(|(value, time)| (*value, time.estimate)).collect(),
        });
    }
    let plot = |(param, series): (&str, Vec<Series>)| Plot {
        caption: format!("Time per operation against {param}, on log axes, where the slope is the exponent."),
        x: Axis::log(param, Quantity::Number),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series: series.into_iter().take(MAX_SERIES).collect(),
    };
    by_param.into_iter().map(plot).collect()
}

pub fn percentiles(distributions: &[(String, &Percentiles)]) -> Option<Plot> {
    let series = |(label, percentiles): &(String, &Percentiles)| Series {
        label: label.clone(),
        mark: Mark::Line,
        points: percentiles.curve.clone(),
    };
    distributions.iter().any(|(_, percentiles)| percentiles.curve.len() > 1).then(|| Plot {
        caption: "Time against percentile. A line ends where there are too few readings to go on.".into(),
        x: Axis::linear("percentile", Quantity::Nines),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series: distributions.iter().take(MAX_SERIES).map(series).collect(),
    })
}

/// Every timed batch of the first few cases, in the order in which they ran.
pub fn timeline(record: &Record) -> Option<Plot> {
    let batches: usize =
        record.rounds.iter().flat_map(|round| &round.forks).map(|fork| fork.batches.len()).sum();
    let stride = batches.div_ceil(MAX_TIMELINE_POINTS).max(1);
    let (mut series, mut start_us) = (Vec::<Series>::new(), 0_u64);
    for round in &record.rounds {
        let shown = round
            .forks
            .iter()
            .filter(|fork| round.dropped.is_none() && record.cases[fork.case].role != Role::EmptyLoop);
        for fork in shown {
            let mut label = record.cases[fork.case].label();
            if record.targets.len() > 1 {
                label = format!("{label}, {}", record.targets[round.target].target);
            }
            let position = series.iter().position(|series| series.label == label).unwrap_or(series.len());
            if position == series.len() && position < MAX_SERIES {
                series.push(Series { label, mark: Mark::Dots, points: Vec::new() });
            }
            let points = fork
                .batches
                .iter()
                .step_by(stride)
                .map(|batch| (start_us.saturating_add(batch.at_us()) as f64 * 1e3, batch.ns_per_call()));
            series.get_mut(position).into_iter().for_each(|series| series.points.extend(points.clone()));
        }
        start_us = start_us.saturating_add(round.duration_us);
    }
    (!series.is_empty()).then(|| Plot {
        caption: format!(
            "Timeline: {} batches in {}, each round in fresh forks.",
            numbers::count(batches as f64),
            numbers::counted(record.rounds.len(), "round")
        ),
        x: Axis::linear("time into the run", Quantity::TimeNs),
        y: Axis::log("time per call", Quantity::TimeNs),
        series,
    })
}
