//! A plot of a few dots, in characters.

use super::scale::Scale;
use crate::document::{MAX_SERIES, Mark, Plot};
use unicode_width::UnicodeWidthStr;

const ROWS: usize = 9;
const FEWEST_COLUMNS: usize = 16;
const MOST_COLUMNS: usize = 48;
/// For the labels on the left, and for the last label below.
const MARGINS: usize = 16;
const MARKS: [char; MAX_SERIES] = ['·', 'o', '*', '+', 'x', '#', '@', '%'];

/// Nothing, for any other plot. Where dots meet, the later series shows.
pub fn lines(plot: &Plot, width: usize) -> Vec<String> {
    let has_curve = plot.series.iter().any(|series| series.mark == Mark::Curve);
    if !has_curve && plot.series.iter().any(|series| series.mark != Mark::LargeDots) {
        return Vec::new();
    }
    let points = || plot.series.iter().flat_map(|series| &series.points);
    let x = Scale::over(points().map(|point| point.0), plot.x.is_log, plot.x.quantity);
    let y = Scale::over(points().map(|point| point.1), plot.y.is_log, plot.y.quantity);
    let cell = |percent: f64, count: usize| (percent / 100.0 * (count - 1) as f64).round() as usize;
    let columns = width.saturating_sub(MARGINS + plot.x.label.len()).clamp(FEWEST_COLUMNS, MOST_COLUMNS);
    let mut grid = vec![vec![' '; columns]; ROWS];
    // Beside curves, a stroke is a level to read them against.
    let (levels, dotted): (Vec<_>, Vec<_>) =
        plot.series.iter().partition(|series| series.mark == Mark::Strokes);
    for &(_, up) in levels.iter().flat_map(|level| &level.points) {
        grid[cell(y.percent(up), ROWS)] = vec!['┄'; columns];
    }
    let marks = &MARKS[usize::from(has_curve)..];
    for (series, &mark) in dotted.iter().zip(marks) {
        for &(across, up) in &series.points {
            grid[cell(y.percent(up), ROWS)][cell(x.percent(across), columns)] = mark;
        }
    }
    let mut labels: [String; ROWS] = Default::default();
    y.ticks().into_iter().for_each(|(percent, label)| labels[cell(percent, ROWS)] = label);
    let mut ticks = String::new();
    for (percent, label) in x.ticks() {
        ticks = format!("{ticks:width$}{label} ", width = cell(percent, columns));
    }
    let rows =
        labels.iter().zip(grid).rev().map(|(label, row)| format!("{label:>8} │{}", String::from_iter(row)));
    let key: Vec<String> =
        dotted.iter().zip(marks).map(|(series, mark)| format!("{mark} {}", series.label)).collect();
    let axis = [format!("{:9}└{}", "", "─".repeat(columns)), format!("{:10}{ticks} {}", "", plot.x.label)];
    let in_one_line = format!("{}:  {}", plot.y.label, key.join("  "));
    let legend = match in_one_line.width() <= width {
        true => vec![in_one_line],
        false => [format!("{}:", plot.y.label)].into_iter().chain(key).collect(),
    };
    legend.into_iter().chain(rows).chain(axis).collect()
}
