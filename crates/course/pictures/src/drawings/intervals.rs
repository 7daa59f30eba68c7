//! From batches to forks, to one interval, to a hundred. The two cases are identical, so the true ratio is 1.

use crate::canvas::{Canvas, Slider};
use crate::parts::marks::{Chart, Place, time_per_call};
use maud::Markup;
use tickbench_analysis::SetResult;
use tickbench_analysis::stats::{Estimate, Interval, median};
use tickbench_course::{Coverage, USUAL_FORKS_PER_DRAW};
use tickbench_report::document::{Axis, Mark, Quantity, Series};
use tickbench_report::numbers;

const LEVELS: [f64; 8] = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99];
const FEWEST_FORKS: usize = 2;
const MOST_FORKS: usize = 20;
/// The axis reaches this many times as far as the usual interval, so that one wild interval does not flatten the rest.
const REACH: f64 = 3.0;
const MOST_REACH: f64 = 0.9;

pub fn forks(canvas: &Canvas, selector: &str) -> Option<Markup> {
    let (results, (result, row)) = (canvas.results?, canvas.row(selector)?);
    let line = results.line(result, row);
    let forks = results.counted_forks(result, row.case).take(USUAL_FORKS_PER_DRAW);
    let (mut batches, mut means, mut spans) = (Vec::new(), Vec::new(), Vec::new());
    for fork in forks {
        let first = batches.len();
        batches.extend(
            fork.batches
                .iter()
                .enumerate()
                .map(|(index, batch)| ((first + index + 1) as f64, batch.ns_per_call())),
        );
        means.extend([first as f64 + 0.7, batches.len() as f64 + 0.3].map(|x| (x, fork.ns_per_call())));
        spans.push(first..batches.len());
    }
    let series = vec![
        Series::new(&format!("a batch of {}", line.short_name()), Mark::Dots, batches).of_case(&line.case),
        Series::new("the mean of a fork", Mark::Strokes, means),
    ];
    let mut chart = Chart::new(
        Axis::linear("batches, fork after fork", Quantity::Number),
        time_per_call(),
        series,
        "From this run.",
    );
    if !canvas.shows(2) {
        spans.truncate(1);
        chart.series[0].points.truncate(spans.first()?.end);
        chart.series[1].points.truncate(2);
    }
    for (index, span) in spans.iter().enumerate().step_by(2) {
        chart.mark(
            Place::Between(span.start as f64 + 0.5, span.end as f64 + 0.5),
            if index == 0 { "one fork" } else { "" },
        );
    }
    Some(chart.figure(canvas))
}

fn level_by_slider(canvas: &mut Canvas, result: &SetResult) -> Option<f64> {
    let usual = LEVELS.iter().rposition(|&level| level <= result.inference.level + 1e-9).unwrap_or(0);
    canvas.slide(
        Slider { name: "level", label: "Confidence level", stops: LEVELS.into(), usual },
        numbers::percent,
    )
}

/// No draw takes more than half of the forks, or the draws would all be alike.
fn most_forks(result: &SetResult) -> usize {
    (result.rounds / 2).min(MOST_FORKS)
}

fn forks_by_slider(canvas: &mut Canvas, result: &SetResult) -> Option<usize> {
    let (stops, usual) = ((FEWEST_FORKS..=most_forks(result)).collect(), USUAL_FORKS_PER_DRAW - FEWEST_FORKS);
    canvas
        .slide(Slider { name: "forks", label: "Forks of each case", stops, usual }, |forks| forks.to_string())
}

fn ratio_axis(canvas: &Canvas, result: &SetResult) -> Option<Axis> {
    let name = |position: usize| {
        Some(canvas.results?.line(result, result.rows.get(position)?).short_name().to_owned())
    };
    Some(Axis::linear(&format!("time of {} ÷ time of {}", name(1)?, name(0)?), Quantity::Ratio))
}

/// How far from 1 the axis goes. It does not depend on the sliders, so that their effect can be seen.
fn reach(canvas: &Canvas, result: &SetResult) -> Option<f64> {
    let forks = USUAL_FORKS_PER_DRAW.min(most_forks(result));
    let usual = Coverage::of(canvas.results?, result, result.inference.level, forks)?;
    Some(
        MOST_REACH.min(
            REACH * median(usual.over_forks.iter().filter_map(|interval| interval.relative_half_width())),
        ),
    )
}

pub fn one(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    let (result, _) = canvas.row(selector)?;
    let [first, second, ..] = &result.rows[..] else { return None };
    let (level, forks) = (level_by_slider(canvas, result)?, forks_by_slider(canvas, result)?);
    let interval = Estimate::of_paired_ratio(first.forks_ns.get(..forks)?, second.forks_ns.get(..forks)?)?
        .interval(level);
    let (low, high) = interval.bounds?;
    let outcome = if Coverage::misses(&interval) { "misses" } else { "holds" };
    canvas.say(format!(
        "The ratio is {}. This interval {outcome} the truth, which is 1.",
        numbers::with_bounds(interval, "")
    ));

    let ratios = first.forks_ns.iter().zip(&second.forks_ns).map(|(first, second)| second / first);
    let dots: Vec<(f64, f64)> = ratios.zip((1..=forks).map(|number| number as f64)).collect();
    let best_guess = vec![(interval.estimate, 0.0), (interval.estimate, forks as f64)];
    let series = vec![
        Series::new("one fork of each case", Mark::LargeDots, dots),
        Series::new("the best guess from them", Mark::Strokes, best_guess),
    ];
    let caption = "From the first forks of this run. What lies beyond the axis is drawn at its edge.";
    let mut chart =
        Chart::new(ratio_axis(canvas, result)?, Axis::linear("fork", Quantity::Number), series, caption);
    // The top is for the labels.
    let reach = reach(canvas, result)?;
    chart.extent = vec![(1.0 - reach, 0.0), (1.0 + reach, 1.5 * forks as f64)];
    chart.mark(Place::Between(low, high), format!("the {} interval", numbers::percent(level)));
    chart.mark(Place::At(1.0), "the truth");
    Some(chart.figure(canvas))
}

fn crowd(
    canvas: &mut Canvas,
    result: &SetResult,
    intervals: &[Interval],
    level: f64,
    caption: String,
) -> Option<Markup> {
    let reach = reach(canvas, result)?;
    let (mut held, mut missed) = (Vec::new(), Vec::new());
    for (number, interval) in (1..).zip(intervals) {
        let strokes = if Coverage::misses(interval) { &mut missed } else { &mut held };
        strokes.extend(
            interval
                .bounds
                .into_iter()
                .flat_map(|(low, high)| [(f64::from(number), low), (f64::from(number), high)]),
        );
    }
    let (misses, count) = (missed.len() / 2, intervals.len());
    canvas.say(format!(
        "{misses} of {count} intervals miss the truth. A level of {} allows about {}.",
        numbers::percent(level),
        numbers::count((1.0 - level) * count as f64)
    ));
    let series = vec![
        Series::new("holds the truth", Mark::Strokes, held),
        Series::new("misses it", Mark::BoldStrokes, missed),
    ];
    let mut chart = Chart::new(
        Axis::linear("experiment", Quantity::Number),
        ratio_axis(canvas, result)?,
        series,
        caption + " Long intervals are cut at the edge.",
    );
    chart.extent = vec![(0.0, 1.0 - reach), (count as f64 + 1.0, 1.0 + reach)];
    chart.series.push(Series::new("the truth", Mark::Line, vec![(0.0, 1.0), (count as f64 + 1.0, 1.0)]));
    Some(chart.figure(canvas))
}

pub fn many(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    let (result, _) = canvas.row(selector)?;
    let (level, forks) = (level_by_slider(canvas, result)?, forks_by_slider(canvas, result)?);
    let intervals = Coverage::of(canvas.results?, result, level, forks)?.over_forks;
    let caption = format!(
        "Each takes {forks} of your {} forks at random, so the experiments share forks.",
        result.rounds
    );
    crowd(canvas, result, &intervals, level, caption)
}

pub fn pooled(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    let (result, _) = canvas.row(selector)?;
    let level = level_by_slider(canvas, result)?;
    let intervals = Coverage::of(canvas.results?, result, level, FEWEST_FORKS)?.pooled;
    crowd(
        canvas,
        result,
        &intervals,
        level,
        "Each is from the batches of one fork of each case, in this run.".into(),
    )
}
