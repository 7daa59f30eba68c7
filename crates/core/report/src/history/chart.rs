//! One case over the commits.

use super::joined::{Figures, Joined, Measured};
use crate::document::{Axis, Mark, Plot, Quantity, Section, Series};
use std::collections::BTreeMap;
use tickbench_model::history::Commit;

/// More dots than this would hide their line.
const MOST_DOTS: usize = 100;

pub fn anchor(commit: &Commit) -> String {
    format!("c{}", &commit.hash[..commit.hash.len().min(12)])
}

pub fn section(joined: &Joined, label: &str, figures: &Figures) -> Section {
    // A point is a share of its own reference's time, so each reference gets a line.
    let mut lines: BTreeMap<usize, Vec<(f64, f64)>> = BTreeMap::new();
    let place = |point: &Measured| (point.commit as f64, point.ratio[0]);
    for point in figures.points.values() {
        lines.entry(point.against).or_insert(vec![(point.against as f64, 1.0)]).push(place(point));
    }
    let mark = if figures.points.len() > MOST_DOTS { Mark::Line } else { Mark::LineWithDots };
    let line = |(reference, points): (usize, _)| {
        Series::new(&format!("against {}", joined.commits[reference].short_hash()), mark, points)
    };
    let bounds =
        |point: &Measured| [point.ratio[1], point.ratio[2]].map(|bound| (point.commit as f64, bound));
    let changed = figures
        .steps
        .values()
        .filter(|step| step.is_change)
        .filter_map(|step| figures.points.get(&step.commit));
    let others = [
        Series::new("interval", Mark::Strokes, figures.points.values().flat_map(bounds).collect()),
        Series::new("changed here", Mark::Rings, changed.map(place).collect()),
    ];
    let plot = Plot {
        title: "Time over commits".into(),
        caption: format!(
            "The time of {label} at each commit that was measured, oldest first. Higher is slower."
        ),
        x: Axis::linear("commits", Quantity::Number),
        y: Axis::linear("time", Quantity::Ratio),
        series: lines
            .into_iter()
            .map(line)
            .chain(others)
            .filter(|series| !series.points.is_empty())
            .collect(),
    };
    Section {
        heading: label.into(),
        plots: vec![plot],
        point_links: figures
            .points
            .values()
            .map(|point| (place(point), anchor(joined.commits[point.commit])))
            .collect(),
        ..Section::default()
    }
}
