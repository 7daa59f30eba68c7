//! Rows on one axis, as a report has them.

use crate::canvas::Canvas;
use maud::{Markup, html};
use tickbench_report::document::{Bar, Quantity, Section};
use tickbench_report::render::html::bars_on;
use tickbench_report::render::svg::Rows;

/// The axis is made for `axis_bars`, so that it stands still while rows come or change.
pub fn figure(canvas: &Canvas, axis: Quantity, bars: Vec<Bar>, axis_bars: Vec<Bar>) -> Markup {
    let section = |bars| Section { bars, axis, ..Section::default() };
    let (rows, shown) = (Rows::of(&section(axis_bars)), section(bars));
    html! { figure.rows {
        h4 { (canvas.title) }
        (bars_on(&rows, &shown, &canvas.view))
        p.key {
            "The band, and the range in brackets, should hold the true value."
            @if shown.bars.iter().any(|bar| !bar.dots.is_empty()) { " Each dot is from a fresh start of the code." }
            (rows.key_to_arrows(&shown.bars))
            @if rows.is_log() { " Equal distances are equal factors." }
        }
    } }
}
