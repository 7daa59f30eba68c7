//! Rows on one axis, as a report has them.

use crate::canvas::Canvas;
use maud::{Markup, html};
use tickbench_report::document::{Bar, Quantity, Section};
use tickbench_report::render::html::bars_on;
use tickbench_report::render::svg::Rows;

/// The axis is made for `axis_bars`, so that it stands still while rows come or change.
pub fn figure(canvas: &Canvas, axis: Quantity, bars: Vec<Bar>, axis_bars: Vec<Bar>) -> Markup {
    let section = |bars| Section { bars, axis, ..Section::default() };
    html! { figure.rows { h4 { (canvas.title) } (bars_on(&Rows::of(&section(axis_bars)), &section(bars), &canvas.view)) } }
}
