//! Batches in the order in which they ran.

use crate::canvas::{Canvas, Slider, with_rounds};
use crate::parts::levels;
use crate::parts::marks::{Chart, Place, time_per_call};
use maud::Markup;
use serde::Deserialize;
use tickbench_analysis::stats::mean;
use tickbench_course::selector::{Found, timed_row};
use tickbench_model::record::Round;
use tickbench_report::compose::rows;
use tickbench_report::document::{Axis, Mark, Quantity, Series};
use tickbench_report::numbers;
use tickbench_report::results::Results;

const SHOWN_ROUNDS: usize = 3;
const DROPPED_BATCHES: [usize; 12] = [0, 1, 2, 3, 4, 6, 8, 12, 16, 25, 40, 60];
/// A point of the warm-up curve is the mean of the batches up to this many times its first's number.
const POINT_FACTOR: f64 = 1.4;

/// The last few rounds, since the first ones are mostly warm-up.
pub fn batches(canvas: &Canvas, selector: &str) -> Option<Markup> {
    let (results, (result, _)) = (canvas.results?, canvas.row(selector)?);
    let rounds: Vec<&Round> = results.counted_rounds(result).collect();
    let rounds = &rounds[rounds.len().saturating_sub(SHOWN_ROUNDS)..];
    let start_us = |index: usize| rounds[..index].iter().map(|round| round.duration_us).sum::<u64>();
    let at_ns = |index: usize, at_us: u64| (start_us(index) + at_us) as f64 * 1e3;
    let series = |row| {
        let (line, mut points) = (results.line(result, row), Vec::new());
        for (index, round) in rounds.iter().enumerate() {
            let batches = round.fork_of(row.case).into_iter().flat_map(|fork| &fork.batches);
            points.extend(batches.map(|batch| (at_ns(index, batch.at_us()), batch.ns_per_call())));
        }
        let mark = if points.len() > 20 { Mark::Dots } else { Mark::LargeDots };
        Series::new(line.short_name(), mark, points).of_case(&line.case)
    };
    let caption =
        format!("Each dot is one batch, from the last {}.", numbers::counted(rounds.len(), "repeat"));
    let mut chart = Chart::new(
        Axis::linear("time", Quantity::TimeNs),
        time_per_call(),
        result.rows.iter().map(series).collect(),
        caption,
    );
    // Every part of the lesson is then drawn on about the same axis.
    let first_x = chart.extent.first()?.0;
    chart.extent.extend(canvas.rows("").iter().filter_map(|(_, row)| Some((first_x, row.time_ns?.estimate))));
    for (index, round) in rounds.iter().enumerate().filter(|_| canvas.shows(2)) {
        if let Some((from_us, to_us)) = round.neighbours_us {
            let band = Place::Between(at_ns(index, from_us), at_ns(index, to_us));
            chart.mark(band, if index == 0 { "neighbours busy" } else { "" });
        }
    }
    Some(chart.figure(canvas))
}

/// The first case's curve, then its tiers, then the other cases. What the slider drops is marked on the last.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WarmUp {
    /// Rows that had no warm-up, and the first of them once it is hot.
    rows: String,
    hot: String,
    /// From the fastest.
    tiers: [String; 3],
}

/// Later batches are averaged in ever larger groups, since each may be shorter than the clock's step.
fn curve(results: &Results, (result, row): Found) -> Vec<(f64, f64)> {
    let forks: Vec<_> = results.counted_forks(result, row.case).collect();
    let count = forks.iter().map(|fork| fork.batches.len()).min().unwrap_or(0);
    let (mut points, mut first) = (Vec::new(), 0);
    while first < count {
        let end = ((first as f64 * POINT_FACTOR) as usize).clamp(first + 1, count);
        let batches = forks.iter().flat_map(|fork| &fork.batches[first..end]);
        points.push((
            (first + 1 + end) as f64 / 2.0,
            mean(&batches.map(|batch| batch.ns_per_call()).collect::<Vec<_>>()),
        ));
        first = end;
    }
    points
}

impl WarmUp {
    pub fn draw(&self, canvas: &mut Canvas) -> Option<Markup> {
        let (results, found) = (canvas.results?, canvas.rows(&self.rows));
        let series = |&(result, row): &Found| {
            let line = results.line(result, row);
            Series::new(line.short_name(), Mark::LineWithDots, curve(results, (result, row)))
                .of_case(&line.case)
        };
        let caption =
            "The time of a call in a fresh fork, averaged over the forks and over neighbouring batches.";
        let mut chart = Chart::new(
            Axis::log("batch number", Quantity::Number),
            time_per_call(),
            found.iter().map(series).collect(),
            caption,
        );
        let (dropped, mean_ns) = self.drop_batches(canvas, *found.first()?)?;
        if canvas.layers == 2 {
            let from_fast_end: Vec<(f64, f64)> = chart.series[0].points.iter().rev().copied().collect();
            levels::mark(&mut chart, &from_fast_end, &self.tiers);
            chart.caption =
                "The bands are read from where your curve falls. A page cannot ask the engine.".into();
        }
        if dropped > 0 {
            let end = dropped as f64 + 0.5;
            chart.mark(if canvas.layers == 2 { Place::At(end) } else { Place::Between(0.0, end) }, "dropped");
        }
        chart.mark(Place::Level(mean_ns), "the mean of what is kept");
        if !canvas.shows(3) {
            chart.series.truncate(1);
        }
        Some(chart.figure(canvas))
    }

    /// Returns how many the slider drops, and the mean of the rest.
    fn drop_batches(&self, canvas: &mut Canvas, (result, row): Found) -> Option<(usize, f64)> {
        let results = canvas.results?;
        let mut record = with_rounds(results.record, results.counted_rounds(result));
        let count =
            record.rounds.iter().flat_map(|round| &round.forks).map(|fork| fork.batches.len()).min()?;
        let stops = DROPPED_BATCHES.into_iter().filter(|&dropped| dropped < count).collect();
        let slider = Slider { name: "dropped", label: "Batches dropped as warm-up", stops, usual: 0 };
        let dropped = canvas.slide(slider, |dropped| format!("{dropped} of {count}"))?;
        for fork in record.rounds.iter_mut().flat_map(|round| &mut round.forks) {
            fork.warmup.extend(fork.batches.drain(..dropped));
        }
        let again = Results::of(&record);
        let (result, row) = timed_row(&again, canvas.target, &results.record.cases[row.case].label())?;
        let (line, hot_ns) = (again.line(result, row), canvas.row(&self.hot)?.1.time_ns?.estimate);
        canvas.say(format!(
            "From what is kept, `{}` takes {}. After a long warm-up it takes {}.",
            line.short_name(),
            rows::value_text(&line, None),
            numbers::time(hot_ns)
        ));
        Some((dropped, line.ns?.estimate))
    }
}
