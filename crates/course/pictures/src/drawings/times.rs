//! Drawings of a run's figures, as its report has them.

use crate::canvas::Canvas;
use crate::parts::lanes::{self, Block, Fill, Lane, Length};
use crate::parts::marks::{Chart, Place, time_per_call};
use crate::parts::{self, levels};
use maud::{Markup, html};
use serde::Deserialize;
use tickbench_model::grouping::grouped;
use tickbench_report::compose::rows;
use tickbench_report::document::{Axis, Bar, Mark, Quantity, Series};
use tickbench_report::figures::Line;
use tickbench_report::numbers;

const EMPTY_LOOP: &str = "empty loop";

fn lines(canvas: &Canvas, selector: &str) -> Vec<Line> {
    let Some(results) = canvas.results else { return Vec::new() };
    canvas.rows(selector).into_iter().map(|(result, row)| results.line(result, row)).collect()
}

/// Its name, and whatever else tells it from the others.
fn label(line: &Line, all: &[&Line]) -> String {
    let namesakes = || all.iter().filter(|other| other.name == line.name);
    let mut params = line.params.clone();
    params.retain(|name, value| namesakes().any(|other| other.params.get(name) != Some(value)));
    let name = numbers::with_params(line.short_name(), &params);
    match line.part.as_ref().filter(|_| namesakes().any(|other| other.part != line.part)) {
        Some(part) => format!("{name}: {part}"),
        None => name,
    }
}

pub fn rows(canvas: &Canvas, selectors: &[String]) -> Option<Markup> {
    let layers: Vec<Vec<Line>> = selectors.iter().map(|selector| lines(canvas, selector)).collect();
    let all: Vec<&Line> = layers.iter().flatten().collect();
    let whole_run = lines(canvas, "");
    let bar = |line: &&Line| {
        // So that it has the digits that it has in the report.
        let in_same_chart =
            whole_run.iter().filter(|other| (&other.group, &other.part) == (&line.group, &line.part));
        let bar = rows::bar(line, label(line, &all), rows::resolution(in_same_chart));
        let is_baseline = |other: &&Line| {
            line.against.as_ref().is_some_and(|against| against.baseline == other.name)
                && (&other.part, &other.params) == (&line.part, &line.params)
        };
        if all.iter().any(is_baseline) {
            bar
        } else {
            Bar { relation: String::new(), baseline: String::new(), ..bar }
        }
    };
    let (results, (result, _)) = (canvas.results?, canvas.row(&selectors[0])?);
    let empty_loop =
        result.empty_loop.as_ref().filter(|_| selectors.iter().any(|selector| selector == EMPTY_LOOP));
    let empty_loop = empty_loop.map(|row| rows::empty_loop(&results.line(result, row)));
    let bars = |lines: Vec<&Line>| lines.iter().map(bar).chain(empty_loop.clone()).collect();
    let shown = layers.iter().take(canvas.layers).flatten().collect();
    Some(parts::rows::figure(canvas, rows::axis(all[0]), bars(shown), bars(all.clone())))
}

pub fn bytes(canvas: &Canvas, selector: &str) -> Option<Markup> {
    let lane = |line: Line| {
        let (bytes, allocations) = (line.extras.allocated_bytes_per_op?, line.extras.allocations_per_op?);
        Some(Lane {
            label: line.short_name().into(),
            detail: html! { (numbers::bytes(bytes)) " in " (numbers::counted(allocations as usize, "piece")) },
            blocks: vec![Block { to: bytes, fill: Fill::Strong, ..Block::default() }],
            case: line.case,
        })
    };
    let lanes: Vec<Lane> = lines(canvas, selector).into_iter().filter_map(lane).collect();
    let most_bytes = lanes.iter().map(|lane| lane.blocks[0].to).reduce(f64::max)?;
    Some(lanes::figure(canvas, &lanes, Length::Cells(most_bytes.max(1.0)), "Counted in this run."))
}

pub fn answers(canvas: &Canvas, selector: &str) -> Option<Markup> {
    let (results, mut lanes) = (canvas.results?, Vec::new());
    for (result, row) in canvas.rows(selector) {
        let line = results.line(result, row);
        let fill = if row.differing_answers.is_some() { Fill::Bad } else { Fill::Strong };
        let block = Block { to: 1.0, text: row.answer.as_ref()?.preview.clone(), fill, ..Block::default() };
        let detail = html! { "took " (rows::brief_value(&line, None)) };
        lanes.push(Lane { label: line.short_name().into(), case: line.case, detail, blocks: vec![block] });
    }
    (!lanes.is_empty())
        .then(|| lanes::figure(canvas, &lanes, Length::Cells(1.0), "As they were returned in this run."))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimedLane {
    label: String,
    rows: Vec<String>,
}

pub fn end_to_end(canvas: &Canvas, timed: &[TimedLane]) -> Option<Markup> {
    let (mut lanes, mut longest_ns) = (Vec::new(), 0.0_f64);
    for TimedLane { label, rows } in timed {
        let lines: Vec<Line> =
            rows.iter().map(|selector| lines(canvas, selector).pop()).collect::<Option<_>>()?;
        let (mut blocks, mut from) = (Vec::new(), 0.0);
        for line in &lines {
            let to = from + line.ns?.estimate;
            blocks.push(Block {
                from,
                to,
                text: line.short_name().into(),
                case: line.case.clone(),
                fill: Fill::Strong,
            });
            from = to;
        }
        let detail = html! { @for line in &lines { " " span { (canvas.view.badges.icon(&line.case)) (rows::brief_value(line, None)) } } };
        longest_ns = longest_ns.max(from);
        lanes.push(Lane { label: label.clone(), detail, blocks, ..Lane::default() });
    }
    let caption = "Each block is as long as its call took in this run, on average.";
    Some(lanes::figure(canvas, &lanes, Length::TimeNs(longest_ns), caption))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    rows: String,
    param: String,
    /// What the param counts, for its axis.
    unit: String,
    /// Divides each time by the param, and names the axis so.
    per: Option<String>,
    /// Names for the first case's fastest level, for what lies between, and for its slowest.
    levels: Option<[String; 3]>,
    #[serde(default)]
    marks_cores: bool,
}

impl Sweep {
    pub fn draw(&self, canvas: &Canvas) -> Option<Markup> {
        let point = |line: &&Line| {
            let size: f64 = line.params.get(&self.param)?.parse().ok()?;
            Some((size, line.ns?.estimate / if self.per.is_some() { size } else { 1.0 }))
        };
        let curve = |same: &Vec<&Line>| {
            Series::new(same[0].short_name(), Mark::LineWithDots, same.iter().filter_map(point).collect())
                .of_case(&same[0].case)
        };
        let lines = lines(canvas, &self.rows);
        let mut cases = grouped(&lines, |line| &line.name);
        cases.sort_by_key(|same| canvas.request.cases.iter().position(|case| *case == same[0].case));
        let curves: Vec<Series> = cases.iter().map(curve).collect();
        let (first, shows_marks) = (curves.first()?.points.clone(), canvas.shows(curves.len() + 1));
        let y = self
            .per
            .as_ref()
            .map_or(time_per_call(), |per| Axis::log(&format!("time per {per}"), Quantity::TimeNs));
        let mut chart = Chart::new(
            Axis::log(&self.unit, Quantity::Number),
            y,
            curves,
            "Each point is measured. On a log axis, equal distances are equal factors.",
        );
        chart.series.truncate(canvas.layers);
        if let Some(names) = self.levels.as_ref().filter(|_| shows_marks) {
            levels::mark(&mut chart, &first, names);
            chart.caption =
                "The bands are read from where your curve rises. A page cannot ask the processor.".into();
        }
        let cores = canvas.results?.record.targets[canvas.target].cores;
        if self.marks_cores && shows_marks && cores > 0 {
            chart.extent.push((f64::from(cores), first.first()?.1));
            chart.mark(
                Place::At(f64::from(cores)),
                format!("the machine has {}", numbers::counted(cores as usize, "core")),
            );
        }
        Some(chart.figure(canvas))
    }
}
