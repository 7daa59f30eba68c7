//! A plot on two axes, as SVG. www/charts.css styles it.

use super::badge::{Badge, Badges};
use super::printable;
use super::scale::Scale;
use super::svg::x_ticks;
use crate::document::{MAX_SERIES, Mark, Plot, Series};
use maud::{Markup, html};

/// A plot's two scales.
pub struct Frame {
    pub x: Scale,
    pub y: Scale,
    /// Its bottom edge stands for 0, which a log scale has no place for.
    has_zeros: bool,
}

impl Frame {
    pub fn of(plot: &Plot) -> Frame {
        let points: Vec<(f64, f64)> = plot.series.iter().flat_map(|series| series.points.clone()).collect();
        Frame::over(plot, &points)
    }

    /// The plot's axes, made to hold these points.
    pub fn over(plot: &Plot, points: &[(f64, f64)]) -> Frame {
        let heights = || points.iter().map(|point| point.1);
        // On a log axis zeros lie on the bottom edge, which must stand clear of the least real value.
        let least = heights().filter(|&y| y > 0.0).reduce(f64::min);
        let clearance =
            least.filter(|_| plot.y.is_log && heights().any(|y| y == 0.0)).map(|least| least / 5.0);
        Frame {
            x: Scale::over(points.iter().map(|point| point.0), plot.x.is_log, plot.x.quantity),
            has_zeros: clearance.is_some(),
            y: Scale::over(heights().chain(clearance), plot.y.is_log, plot.y.quantity),
        }
    }

    pub fn across(&self, x: f64) -> String {
        format!("{}%", self.x.percent(x))
    }

    pub fn down(&self, y: f64) -> String {
        format!("{:.1}%", 100.0 - self.y.percent(y))
    }

    fn y_ticks(&self) -> Vec<(f64, String)> {
        const CLEAR_OF_ZERO_PERCENT: f64 = 12.0;
        let mut ticks = self.y.ticks();
        if self.has_zeros {
            ticks.retain(|tick| tick.0 > CLEAR_OF_ZERO_PERCENT);
            ticks.push((0.0, "0".into()));
        }
        ticks
    }

    /// In a box of 100 by 100.
    fn path(&self, series: &Series, mark: Mark) -> String {
        let command = |(index, point): (usize, &(f64, f64))| {
            let place = format!("{} {:.2}", self.x.percent(point.0), 100.0 - self.y.percent(point.1));
            match mark {
                Mark::Dots | Mark::LargeDots => format!("M{place}h.01"),
                Mark::Strokes | Mark::BoldStrokes if index % 2 == 0 => format!("M{place}"),
                _ => format!("{}{place}", if index == 0 { 'M' } else { 'L' }),
            }
        };
        series.points.iter().enumerate().map(command).collect()
    }
}

/// What tells a series from the others of its plot.
struct Style {
    badge: Option<Badge>,
    class: String,
}

impl Style {
    /// A case may have several series, as on two targets. They share its colour, and differ in dashes and filling.
    fn of(plot: &Plot, index: usize, badges: &Badges) -> Style {
        let Some(badge) = badges.get(&plot.series[index].case) else {
            return Style { badge: None, class: format!("s{}", index % MAX_SERIES) };
        };
        let earlier = plot.series[..index].iter().filter(|other| badges.get(&other.case) == Some(badge));
        Style { badge: Some(badge), class: format!("{} again-{}", badge.class(), earlier.count()) }
    }

    fn path_class(&self, mark: Mark) -> String {
        let kind = match mark {
            Mark::Line | Mark::LineWithDots | Mark::Curve | Mark::Rings => "line",
            Mark::Dots => "dots",
            Mark::LargeDots => "dots large",
            Mark::Strokes => "strokes",
            Mark::BoldStrokes => "strokes bold",
        };
        format!("series {} {kind}", self.class)
    }
}

fn has_line_and_dots(mark: Mark) -> bool {
    matches!(mark, Mark::LineWithDots | Mark::Curve)
}

fn is_only_dots(mark: Mark) -> bool {
    matches!(mark, Mark::Dots | Mark::LargeDots)
}

fn series(series: &Series, style: &Style, frame: &Frame) -> Markup {
    let places = || series.points.iter().map(|point| (frame.across(point.0), frame.down(point.1)));
    let stretched = |mark: Mark| {
        html! {
            svg width="100%" height="100%" viewBox="0 0 100 100" preserveAspectRatio="none" overflow="visible" {
                path class=(style.path_class(mark)) d=(frame.path(series, mark)) {}
            }
        }
    };
    html! { @match (series.mark, style.badge) {
        (Mark::Rings, _) => @for (x, y) in places() { circle.ring cx=(x) cy=(y) r="7" {} },
        (mark, None) => {
            (stretched(mark))
            @if has_line_and_dots(mark) { (stretched(Mark::LargeDots)) }
        }
        (mark, Some(badge)) => {
            @if !is_only_dots(mark) { (stretched(mark)) }
            // A plain line has its shape only at its end.
            @let skipped = if mark == Mark::Line { series.points.len().saturating_sub(1) } else { 0 };
            @if is_only_dots(mark) || has_line_and_dots(mark) || mark == Mark::Line {
                g class={ "shapes " (style.class) @if mark != Mark::Dots { " large" } } { @for (x, y) in places().skip(skipped) { (badge.dot("dot", &x, &y)) } }
            }
        }
    } }
}

/// The inside of a plot. Its labels hang outside the box, to the left and below.
pub fn inside(plot: &Plot, frame: &Frame, badges: &Badges) -> Markup {
    html! {
        @for (percent, label) in frame.y_ticks() {
            @let height = format!("{:.2}%", 100.0 - percent);
            line.grid x1="0" x2="100%" y1=(height) y2=(height) {}
            text.tick x="-8" y=(height) dy=".35em" text-anchor="end" { (label) }
        }
        line.frame x1="0" x2="100%" y1="100%" y2="100%" {}
        (x_ticks(&frame.x, "100%"))
        text.tick x="50%" y="100%" dy="2.6em" text-anchor="middle" { (printable(&plot.x.label)) @if plot.x.is_log { " (log)" } }
        text.tick x="-8" y="0" dy="-.8em" { (plot.y.label) @if plot.y.is_log { " (log)" } }
        @for (index, drawn) in plot.series.iter().enumerate() { (series(drawn, &Style::of(plot, index, badges), frame)) }
    }
}

/// A sample of a series, for a legend.
pub fn key(plot: &Plot, index: usize, badges: &Badges) -> Markup {
    let (mark, style) = (plot.series[index].mark, Style::of(plot, index, badges));
    let sample = if is_only_dots(mark) { "M14 8h.01" } else { "M0 8h28" };
    html! {
        @if mark == Mark::Rings { circle.ring cx="14" cy="8" r="6" {} }
        @else if style.badge.is_none() || !is_only_dots(mark) { path class={ (style.path_class(mark)) " large" } d=(sample) {} }
        @if let Some(badge) = style.badge { g class={ "shapes large " (style.class) } { (badge.dot("dot", "14", "8")) } }
    }
}
