//! A plot of a few dots, in characters.

use super::scale::Scale;
use crate::document::{Mark, Plot};

const ROWS: usize = 6;
const COLUMNS: usize = 48;
const MARKS: [char; 3] = ['·', 'o', '*'];

/// Nothing, for any other plot. Where dots meet, the later series shows.
pub fn lines(plot: &Plot) -> Vec<String> {
    if plot.series.iter().any(|series| series.mark != Mark::LargeDots) {
        return Vec::new();
    }
    let points = || plot.series.iter().flat_map(|series| &series.points);
    let x = Scale::over(points().map(|point| point.0), plot.x.is_log, plot.x.quantity);
    let y = Scale::over(points().map(|point| point.1), plot.y.is_log, plot.y.quantity);
    let cell = |percent: f64, count: usize| (percent / 100.0 * (count - 1) as f64).round() as usize;
    let mut grid = [[' '; COLUMNS]; ROWS];
    for (series, mark) in plot.series.iter().zip(MARKS) {
        for &(across, up) in &series.points {
            grid[cell(y.percent(up), ROWS)][cell(x.percent(across), COLUMNS)] = mark;
        }
    }
    let mut labels: [String; ROWS] = Default::default();
    y.ticks().into_iter().for_each(|(percent, label)| labels[cell(percent, ROWS)] = label);
    let mut ticks = String::new();
    for (percent, label) in x.ticks() {
        ticks = format!("{ticks:width$}{label} ", width = cell(percent, COLUMNS));
    }
    let rows =
        labels.iter().zip(grid).rev().map(|(label, row)| format!("{label:>8} │{}", String::from_iter(row)));
    let key: Vec<String> =
        plot.series.iter().zip(MARKS).map(|(series, mark)| format!("{mark} {}", series.label)).collect();
    let axis = [format!("{:9}└{}", "", "─".repeat(COLUMNS)), format!("{:10}{ticks} {}", "", plot.x.label)];
    [format!("{}:  {}", plot.y.label, key.join("  "))].into_iter().chain(rows).chain(axis).collect()
}
