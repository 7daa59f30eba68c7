//! Every reading of a run in sample mode, and where a percentile cuts them.

use crate::canvas::{Canvas, Slider};
use crate::parts::marks::{Chart, Place};
use maud::Markup;
use std::collections::BTreeMap;
use tickbench_course::selector::Found;
use tickbench_report::document::{Axis, Mark, Quantity, Series};
use tickbench_report::numbers;
use tickbench_report::results::Results;

const BINS_PER_DOUBLING: f64 = 1.5;
const USUAL_PERCENT: f64 = 99.0;

fn histogram(results: &Results, (result, row): Found) -> Series {
    let mut bins: BTreeMap<i32, u64> = BTreeMap::new();
    for readings in results.counted_forks(result, row.case).filter_map(|fork| fork.readings.as_ref()) {
        for &(ns, count) in readings.histogram.iter().filter(|reading| reading.0 > 0) {
            let call_ns = ns as f64 / f64::from(readings.calls_per_reading);
            *bins.entry((call_ns.log2() * BINS_PER_DOUBLING).round() as i32).or_default() += count;
        }
    }
    let points =
        bins.into_iter().map(|(bin, count)| ((f64::from(bin) / BINS_PER_DOUBLING).exp2(), count as f64));
    let line = results.line(result, row);
    Series::new(line.short_name(), Mark::LineWithDots, points.collect()).of_case(&line.case)
}

pub fn draw(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    let (results, found) = (canvas.results?, canvas.rows(selector));
    let &(result, row) = found.first()?;
    let percentiles = row.percentiles.as_ref()?;
    let stops = percentiles.points.clone();
    let usual = stops.iter().rposition(|point| point.0 <= USUAL_PERCENT)?;
    let slider = Slider { name: "percentile", label: "Percentile", stops, usual };
    let (percent, ns) = canvas.slide(slider, |(percent, _)| format!("p{percent}"))?;
    let name = results.line(result, row).short_name().to_owned();
    canvas.say(format!(
        "{percent}% of the readings of `{name}` are at most {}. About {} of its {} are slower.",
        numbers::time(ns),
        numbers::count(percentiles.readings as f64 * (1.0 - percent / 100.0)),
        numbers::count(percentiles.readings as f64)
    ));

    let caption = match found
        .iter()
        .filter_map(|(_, row)| Some(row.percentiles.as_ref()?.calls_per_reading))
        .max()?
    {
        1 => "Each reading is one call.".to_owned(),
        calls => format!(
            "This clock cannot time one call. Each reading is the mean of up to {}, which shortens the tail.",
            numbers::count(calls.into())
        ),
    };
    let caption = format!("The marks are those of {name}. {caption}");
    let series = found.iter().map(|&found| histogram(results, found)).collect();
    let mut chart = Chart::new(
        Axis::log("time per call", Quantity::TimeNs),
        Axis::log("readings", Quantity::Number),
        series,
        caption,
    );
    chart.mark(Place::Between(ns, f64::MAX), format!("past p{percent}"));
    if canvas.shows(2) {
        chart.mark(Place::At(row.time_ns?.estimate), "mean");
    }
    if !canvas.shows(3) {
        chart.series.truncate(1);
    }
    Some(chart.figure(canvas))
}
