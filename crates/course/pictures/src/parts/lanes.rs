//! Lanes of blocks, one below the other, on one scale.

use crate::canvas::Canvas;
use maud::{Markup, html};
use tickbench_report::document::Quantity;
use tickbench_report::render::svg::x_ticks;
use tickbench_report::render::{Badge, Scale, printable};

/// The share of a lane that one letter takes on a phone, in percent.
const LETTER_PERCENT: f64 = 2.1;
/// Between two blocks, unless they are narrow.
const GAP_PERCENT: f64 = 0.6;
/// So that even the shortest block can be seen.
const LEAST_PERCENT: f64 = 0.3;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Fill {
    #[default]
    Plain,
    /// What the picture is about.
    Strong,
    /// What goes wrong.
    Bad,
    /// What is not there, or does not count.
    Faint,
}

#[derive(Default)]
pub struct Block {
    pub from: f64,
    pub to: f64,
    pub text: String,
    /// The case whose colour it has, if not its lane's.
    pub case: String,
    pub fill: Fill,
}

#[derive(Default)]
pub struct Lane {
    pub label: String,
    pub case: String,
    /// Stands at the end of its label's line.
    pub detail: Markup,
    pub blocks: Vec<Block>,
}

/// What the lanes' length stands for.
#[derive(Clone, Copy)]
pub enum Length {
    Cells(f64),
    TimeNs(f64),
}

fn block(block: &Block, from: f64, to: f64, badge: Option<Badge>) -> Markup {
    let fill = match block.fill {
        Fill::Plain => "plain",
        Fill::Strong => "strong",
        Fill::Bad => "bad",
        Fill::Faint => "faint",
    };
    let width = to - from;
    let gap = GAP_PERCENT.min(width / 6.0);
    let has_room = block.text.chars().count() as f64 * LETTER_PERCENT <= width;
    html! { g class={ "block " (fill) " " (badge.map(Badge::class).unwrap_or_default()) } {
        rect x=(format!("{:.2}%", from + gap / 2.0)) width=(format!("{:.2}%", (width - gap).max(LEAST_PERCENT))) y="5%" height="90%" rx="3" {}
        @if has_room { text x=(format!("{:.2}%", (from + to) / 2.0)) y="50%" dy=".35em" text-anchor="middle" { (printable(&block.text)) } }
    } }
}

fn in_words(lane: &Lane) -> String {
    let texts: Vec<&str> =
        lane.blocks.iter().map(|block| block.text.as_str()).filter(|text| !text.is_empty()).collect();
    if texts.is_empty() { format!("{} blocks", lane.blocks.len()) } else { texts.join(", ") }
}

/// Each lane is a layer. Those that are still to come keep their room, so that nothing moves.
pub fn figure(canvas: &Canvas, lanes: &[Lane], length: Length, caption: &str) -> Markup {
    let time = match length {
        Length::TimeNs(end_ns) => Some(Scale::over([0.0, end_ns].into_iter(), false, Quantity::TimeNs)),
        Length::Cells(_) => None,
    };
    let (Length::Cells(end) | Length::TimeNs(end)) = length;
    let percent = |at: f64| time.as_ref().map_or(100.0 * at / end, |scale| scale.percent(at.clamp(0.0, end)));
    let badges = &canvas.view.badges;
    html! { figure.lanes {
        h4 { (canvas.title) }
        @for (number, lane) in (1..).zip(lanes) {
            div.lane.to-come[!canvas.shows(number)] {
                @if !lane.label.is_empty() { p { span { (badges.icon(&lane.case)) (printable(&lane.label)) } span { (lane.detail) } } }
                svg.chart role="img" aria-label=(in_words(lane)) {
                    @for drawn in &lane.blocks { (block(drawn, percent(drawn.from), percent(drawn.to), badges.get(&drawn.case).or(badges.get(&lane.case)))) }
                }
            }
        }
        @if let Some(scale) = &time { svg.chart.axis aria-hidden="true" { (x_ticks(scale, "0")) } }
        figcaption { (caption) }
    } }
}
