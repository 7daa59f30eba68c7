//! Intervals in rows, as SVG. www/charts.css styles them.

use super::badge::{Badge, Badges};
use super::printable;
use super::scale::Scale;
use crate::document::{Bar, Quantity, Section};
use crate::sentence::{Sentence, sentence};
use maud::{Markup, html};
use std::cmp::Ordering;

pub(super) const THEME: &str = include_str!("../../../../../www/theme.css");
pub(super) const CHARTS: &str = include_str!("../../../../../www/charts.css");
const MAX_DOTS: usize = 60;

/// The shared axis of a section's rows.
pub struct Rows {
    scale: Scale,
    /// Where the empty loop, or a ratio of 1, stands.
    reference: Option<f64>,
}

fn at(percent: f64) -> String {
    format!("{percent}%")
}

fn dots_and_bounds(bar: &Bar) -> Vec<f64> {
    let mut values = bar.dots.clone();
    if let Some((low, high)) = bar.value.and_then(|value| value.bounds) {
        values.extend([low, high]);
    }
    values
}

impl Rows {
    pub fn of(section: &Section) -> Rows {
        let is_ratio = matches!(section.axis, Quantity::Ratio | Quantity::Factor);
        let empty_loop = section.bars.iter().find(|bar| bar.is_reference).and_then(|bar| bar.value);
        let reference = empty_loop.map(|value| value.estimate).or(is_ratio.then_some(1.0));
        let measured = || section.bars.iter().filter(|bar| !bar.is_reference);
        let estimates = || measured().filter_map(|bar| Some(bar.value?.estimate));
        let least = estimates().filter(|&value| value > 0.0).fold(f64::MAX, f64::min);
        let most = estimates().fold(0.0, f64::max);
        let is_log = is_ratio || most > 40.0 * least;
        // One wild fork or an early, wide interval must not squeeze everything else into a corner.
        let spread = measured()
            .flat_map(dots_and_bounds)
            .map(|value| value.max(least.min(most) / 2.0).min(1.5 * most));
        let in_view = reference.filter(|&value| is_ratio || value < 1.5 * most && value > least / 100.0);
        let values = estimates().chain(spread).chain(in_view).chain((!is_log).then_some(0.0));
        Rows { scale: Scale::over(values, is_log, section.axis), reference }
    }

    pub fn strip(&self, bar: &Bar, badges: &Badges) -> Markup {
        let x = |value: f64| at(self.scale.percent(value));
        let badge = badges.get(&bar.case);
        let class = if bar.is_reference { Some("reference".into()) } else { badge.map(Badge::class) };
        let fork = |index: usize, value: f64| {
            let y = (7 + index * 5 % 13).to_string();
            badge.map_or_else(
                || html! { circle.fork cx=(x(value)) cy=(y) r="2" {} },
                |badge| badge.dot("fork", &x(value), &y),
            )
        };
        html! {
            @for (percent, _) in self.scale.ticks() { line.grid x1=(at(percent)) x2=(at(percent)) y1="0" y2="26" {} }
            @if let Some(reference) = self.reference { line.reference-line x1=(x(reference)) x2=(x(reference)) y1="0" y2="26" {} }
            @if let Some(value) = bar.value {
                g class=[class] {
                    @if let Some(from) = if self.scale.is_log() { self.reference } else { Some(0.0) } {
                        line.stem x1=(x(from)) x2=(x(value.estimate)) y1="13" y2="13" {}
                    }
                    @if let Some((low, high)) = value.bounds { line.interval x1=(x(low)) x2=(x(high)) y1="13" y2="13" {} }
                    @for (index, &dot) in bar.dots.iter().take(MAX_DOTS).enumerate() { (fork(index, dot)) }
                    line.estimate x1=(x(value.estimate)) x2=(x(value.estimate)) y1="2" y2="24" {}
                    (self.arrows(bar, "13"))
                }
            }
        }
    }

    /// Many rows in one box, which they share evenly. Pointing at one names it.
    pub fn thin_strips(&self, bars: &[Bar]) -> Markup {
        let x = |value: f64| at(self.scale.percent(value));
        html! {
            @for (percent, _) in self.scale.ticks() { line.grid x1=(at(percent)) x2=(at(percent)) y1="0" y2="100%" {} }
            @if let Some(reference) = self.reference { line.reference-line x1=(x(reference)) x2=(x(reference)) y1="0" y2="100%" {} }
            @for (row, bar) in bars.iter().enumerate() {
                @let y = format!("{:.2}%", 100.0 * (row as f64 + 0.5) / bars.len() as f64);
                @if let Some(value) = bar.value {
                    g.reference[!bar.relation.is_empty()] {
                        title { (printable(&bar.label)) ": " (printable(&bar.value_text)) " " (printable(&bar.relation)) }
                        @if let Some((low, high)) = value.bounds { line.stem x1=(x(low)) x2=(x(high)) y1=(y) y2=(y) {} }
                        circle.fork cx=(x(value.estimate)) cy=(y) r="3" {}
                        (self.arrows(bar, &y))
                    }
                }
            }
        }
    }

    /// An arrow at each end of the axis that a row's interval or one of its forks goes beyond.
    fn arrows(&self, bar: &Bar, y: &str) -> Markup {
        html! {
            @if self.goes_beyond(bar, Ordering::Less) { svg x="0" y=(y) overflow="visible" { path.beyond d="M-7 0l7-5v10z" {} } }
            @if self.goes_beyond(bar, Ordering::Greater) { svg x="100%" y=(y) overflow="visible" { path.beyond d="M7 0l-7-5v10z" {} } }
        }
    }

    fn goes_beyond(&self, bar: &Bar, end: Ordering) -> bool {
        let Some(value) = bar.value else { return false };
        dots_and_bounds(bar).into_iter().chain([value.estimate]).any(|value| self.scale.side(value) == end)
    }

    /// What the marks in these rows mean.
    pub fn key(&self, bars: &[Bar]) -> String {
        let dots = if bars.iter().any(|bar| !bar.dots.is_empty()) { ", each dot one fork" } else { "" };
        format!("The band is the interval{dots}.{}", self.key_to_arrows(bars))
    }

    pub fn key_to_arrows(&self, bars: &[Bar]) -> &'static str {
        let is_cut =
            |bar: &Bar| self.goes_beyond(bar, Ordering::Less) || self.goes_beyond(bar, Ordering::Greater);
        if bars.iter().any(is_cut) { " An arrow marks a row that goes beyond the axis." } else { "" }
    }

    pub fn axis(&self) -> Markup {
        x_ticks(&self.scale, "0")
    }

    pub fn is_log(&self) -> bool {
        self.scale.is_log()
    }
}

/// Ticks of factors are above 1 on both sides, so this says which side is which.
pub fn axis_title(section: &Section) -> Option<Sentence> {
    (section.axis == Quantity::Factor)
        .then(|| sentence!["← faster · ", section.axis_title.clone(), " · slower →"])
}

pub fn x_ticks(scale: &Scale, y: &str) -> Markup {
    let anchor = |percent: f64| match percent {
        ..3.0 => "start",
        ..=93.0 => "middle",
        _ => "end",
    };
    html! { @for (percent, label) in scale.ticks() { text.tick x=(at(percent)) y=(y) dy="1.2em" text-anchor=(anchor(percent)) { (label) } } }
}
