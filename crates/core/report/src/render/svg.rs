//! The two kinds of chart: intervals in rows, and a plot on two axes. www/charts.css styles them.

use super::printable;
use super::scale::Scale;
use crate::document::{Bar, MAX_SERIES, Mark, Plot, Quantity, Section, Series};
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

    pub fn strip(&self, bar: &Bar) -> Markup {
        let x = |value: f64| at(self.scale.percent(value));
        html! {
            @for (percent, _) in self.scale.ticks() { line.grid x1=(at(percent)) x2=(at(percent)) y1="0" y2="26" {} }
            @if let Some(reference) = self.reference { line.reference-line x1=(x(reference)) x2=(x(reference)) y1="0" y2="26" {} }
            @if let Some(value) = bar.value {
                g.reference[bar.is_reference] {
                    @if let Some(from) = if self.scale.is_log() { self.reference } else { Some(0.0) } {
                        line.stem x1=(x(from)) x2=(x(value.estimate)) y1="13" y2="13" {}
                    }
                    @if let Some((low, high)) = value.bounds { line.interval x1=(x(low)) x2=(x(high)) y1="13" y2="13" {} }
                    @for (index, &dot) in bar.dots.iter().take(MAX_DOTS).enumerate() { circle.fork cx=(x(dot)) cy=(7 + index * 5 % 13) r="2" {} }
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

fn x_ticks(scale: &Scale, y: &str) -> Markup {
    let anchor = |percent: f64| match percent {
        ..3.0 => "start",
        ..=93.0 => "middle",
        _ => "end",
    };
    html! { @for (percent, label) in scale.ticks() { text.tick x=(at(percent)) y=(y) dy="1.2em" text-anchor=(anchor(percent)) { (label) } } }
}

/// The inside of a plot, with points that lead to anchors. Its labels hang outside the box, to the left and below.
pub fn plot(plot: &Plot, links: &[((f64, f64), String)]) -> Markup {
    let points = || plot.series.iter().flat_map(|series| &series.points);
    let x = Scale::over(points().map(|point| point.0), plot.x.is_log, plot.x.quantity);
    // On a log axis zeros lie on the bottom edge, which must stand clear of the least real value.
    let least = points().map(|point| point.1).filter(|&y| y > 0.0).reduce(f64::min);
    let clearance =
        least.filter(|_| plot.y.is_log && points().any(|point| point.1 == 0.0)).map(|least| least / 5.0);
    let y = Scale::over(points().map(|point| point.1).chain(clearance), plot.y.is_log, plot.y.quantity);
    let across = |point: (f64, f64)| at(x.percent(point.0));
    let down = |point: (f64, f64)| format!("{:.1}%", 100.0 - y.percent(point.1));
    let path = |series: &Series, mark: Mark| -> String {
        let command = |(index, point): (usize, &(f64, f64))| {
            let place = format!("{} {:.2}", x.percent(point.0), 100.0 - y.percent(point.1));
            match mark {
                Mark::Dots | Mark::LargeDots => format!("M{place}h.01"),
                Mark::Strokes | Mark::BoldStrokes if index % 2 == 0 => format!("M{place}"),
                _ => format!("{}{place}", if index == 0 { 'M' } else { 'L' }),
            }
        };
        series.points.iter().enumerate().map(command).collect()
    };
    html! {
        @for (percent, label) in y.ticks() {
            @let height = format!("{:.2}%", 100.0 - percent);
            line.grid x1="0" x2="100%" y1=(height) y2=(height) {}
            text.tick x="-8" y=(height) dy=".35em" text-anchor="end" { (label) }
        }
        line.frame x1="0" x2="100%" y1="100%" y2="100%" {}
        (x_ticks(&x, "100%"))
        text.tick x="50%" y="100%" dy="2.6em" text-anchor="middle" { (printable(&plot.x.label)) @if plot.x.is_log { " (log)" } }
        text.tick x="-8" y="0" dy="-.8em" { (plot.y.label) @if plot.y.is_log { " (log)" } }
        svg width="100%" height="100%" viewBox="0 0 100 100" preserveAspectRatio="none" overflow="visible" {
            @for (index, series) in plot.series.iter().enumerate().filter(|(_, series)| series.mark != Mark::Rings) {
                path class=(class(index, series.mark)) d=(path(series, series.mark)) {}
                @if matches!(series.mark, Mark::LineWithDots | Mark::Curve) { path class={ (class(index, Mark::Dots)) " large" } d=(path(series, Mark::Dots)) {} }
            }
        }
        @for &point in plot.series.iter().filter(|series| series.mark == Mark::Rings).flat_map(|series| &series.points) {
            circle.ring cx=(across(point)) cy=(down(point)) r="7" {}
        }
        @for (point, anchor) in links { a href={ "#" (anchor) } { circle cx=(across(*point)) cy=(down(*point)) r="7" {} } }
    }
}

fn class(index: usize, mark: Mark) -> String {
    let kind = ["line", "line", "dots", "strokes", "strokes bold", "dots large", "line"][mark as usize];
    format!("series s{} {kind}", index % MAX_SERIES)
}

/// A sample of a series, for a legend.
pub fn key(index: usize, series: &Series) -> Markup {
    if series.mark == Mark::Rings {
        return html! { circle.ring cx="14" cy="8" r="6" {} };
    }
    html! { path class={ (class(index, series.mark)) " large" } d=(if matches!(series.mark, Mark::Dots | Mark::LargeDots) { "M14 8h.01" } else { "M0 8h28" }) {} }
}
