//! A plot with its causes drawn on it.

use crate::canvas::Canvas;
use maud::{Markup, html};
use tickbench_report::document::{Axis, Plot, Quantity, Series};
use tickbench_report::render::html::plot_in;
use tickbench_report::render::plot::Frame;

/// Further right, a label would run out of a phone's screen.
const LAST_START_PERCENT: f64 = 50.0;

pub enum Place {
    /// A band between two values of x.
    Between(f64, f64),
    /// An upright line.
    At(f64),
    /// A level line.
    Level(f64),
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub marks: Vec<(Place, String)>,
    /// Points that the axes hold, so that they stand still from step to step. At first, those of the series.
    pub extent: Vec<(f64, f64)>,
    pub caption: String,
}

pub fn time_per_call() -> Axis {
    Axis::log("time per call", Quantity::TimeNs)
}

/// Each label has a line of its own, so that none can cover another.
fn label(text: &str, line: usize, start_percent: f64, end_percent: f64) -> Markup {
    let starts = start_percent <= LAST_START_PERCENT;
    let (x, anchor, dx) = if starts { (start_percent, "start", 5) } else { (end_percent, "end", -5) };
    html! { text.mark x={ (x) "%" } dx=(dx) y="0" dy={ (format!("{:.1}", 1.2 * line as f64)) "em" } text-anchor=(anchor) { (text) } }
}

fn shape(frame: &Frame, place: &Place) -> Markup {
    html! { @match *place {
        Place::Between(from, to) => {
            @let (from, to) = (frame.x.percent(from), frame.x.percent(to));
            rect.band x={ (from) "%" } width=(format!("{:.2}%", (to - from).max(0.0))) y="0" height="100%" {}
        }
        Place::At(x) => line.rule x1=(frame.across(x)) x2=(frame.across(x)) y1="0" y2="100%" {},
        Place::Level(y) => line.rule x1="0" x2="100%" y1=(frame.down(y)) y2=(frame.down(y)) {},
    } }
}

fn words(frame: &Frame, place: &Place, text: &str, line: usize) -> Markup {
    match *place {
        Place::Between(from, to) => label(text, line, frame.x.percent(from), frame.x.percent(to)),
        Place::At(x) => label(text, line, frame.x.percent(x), frame.x.percent(x)),
        Place::Level(y) => {
            html! { text.mark x="100%" y=(frame.down(y)) dy="-.4em" text-anchor="end" { (text) } }
        }
    }
}

impl Chart {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>, caption: impl Into<String>) -> Chart {
        let extent = series.iter().flat_map(|series| series.points.clone()).collect();
        Chart { x, y, series, marks: Vec::new(), extent, caption: caption.into() }
    }

    pub fn mark(&mut self, place: Place, text: impl Into<String>) {
        self.marks.push((place, text.into()));
    }

    pub fn figure(self, canvas: &Canvas) -> Markup {
        let Chart { x, y, series, marks, extent, caption } = self;
        let plot = Plot { title: canvas.title.clone(), caption, x, y, series };
        let (frame, mut line) = (Frame::over(&plot, &extent), 0);
        // The words come last, so that no line strikes them through.
        let overlay = html! {
            @for (place, _) in &marks { (shape(&frame, place)) }
            @for (place, text) in marks.iter().filter(|(_, text)| !text.is_empty()) {
                @let () = line += usize::from(!matches!(place, Place::Level(_)));
                (words(&frame, place, text, line))
            }
        };
        plot_in(&frame, &plot, overlay, &canvas.view)
    }
}
