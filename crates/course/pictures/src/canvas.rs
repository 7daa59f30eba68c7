//! What a drawing reads, and where it leaves its figure, its sliders and what they show.

use maud::{Markup, html};
use tickbench_course::drawing::{Drawn, Request};
use tickbench_course::selector::{Found, timed_row, timed_rows};
use tickbench_model::record::{Record, Round};
use tickbench_report::render::html::{View, sentence};
use tickbench_report::results::Results;
use tickbench_report::sentence::with_names;

const REANALYSIS: &str = "This is a re-analysis of what you just measured. Nothing runs again.";

pub struct Canvas<'a> {
    pub request: &'a Request,
    /// Nothing, before the reader has run the lesson.
    pub results: Option<&'a Results<'a>>,
    pub target: usize,
    pub view: View,
    /// Of the drawing that is being made.
    pub title: String,
    pub layers: usize,
    pub lacking_listings: Vec<String>,
    figures: Vec<Markup>,
    sliders: Vec<(&'static str, Markup)>,
    reading: String,
}

pub struct Slider<Value> {
    pub name: &'static str,
    pub label: &'static str,
    pub stops: Vec<Value>,
    /// The position that it starts at.
    pub usual: usize,
}

impl<'a> Canvas<'a> {
    pub fn new(request: &'a Request, results: Option<&'a Results<'a>>, target: usize) -> Canvas<'a> {
        Canvas {
            request,
            results,
            target,
            view: View::whole(&request.cases),
            title: String::new(),
            layers: usize::MAX,
            lacking_listings: Vec::new(),
            figures: Vec::new(),
            sliders: Vec::new(),
            reading: String::new(),
        }
    }

    pub fn row(&self, selector: &str) -> Option<Found<'a>> {
        timed_row(self.results?, self.target, selector)
    }

    pub fn rows(&self, selector: &str) -> Vec<Found<'a>> {
        self.results.map(|results| timed_rows(results, self.target, selector)).unwrap_or_default()
    }

    /// Whether the step shows this layer. The first is 1.
    pub fn shows(&self, layer: usize) -> bool {
        layer <= self.layers
    }

    pub fn add(&mut self, figure: Markup) {
        self.figures.push(figure);
    }

    /// What the sliders' positions come to, in a sentence or two. Names stand in backticks.
    pub fn say(&mut self, reading: String) {
        self.reading = reading;
    }

    /// Offers a slider, once, and returns its value.
    pub fn slide<Value: Copy>(
        &mut self,
        slider: Slider<Value>,
        text: impl Fn(Value) -> String,
    ) -> Option<Value> {
        let Slider { name, label, stops, usual } = slider;
        let last = stops.len().checked_sub(1)?;
        let position = self.request.sliders.get(name).copied().unwrap_or(usual).min(last);
        if self.sliders.iter().all(|(offered, _)| *offered != name) {
            self.sliders.push((name, range(name, label, position, last, &text(stops[position]))));
        }
        Some(stops[position])
    }

    pub fn figures(&self) -> Markup {
        html! { div.drawings { @for figure in &self.figures { (figure) } } }
    }

    pub fn finish(self) -> Drawn {
        let html = html! {
            (self.figures())
            @if !self.sliders.is_empty() { div.controls {
                div.sliders { @for (_, slider) in &self.sliders { (slider) } }
                p.reading role="status" { (sentence(&with_names(&self.reading), &self.view)) }
                p.note { (REANALYSIS) }
            } }
        };
        Drawn { html: html.into_string(), lacking_listings: self.lacking_listings, frames: 0 }
    }
}

pub fn range(name: &str, label: &str, position: usize, last: usize, text: &str) -> Markup {
    html! { label.slider {
        span { (label) " " b { (text) } }
        input id={ "slider-" (name) } type="range" data-field={ "slider " (name) } min="0" max=(last) value=(position) aria-label=(label) aria-valuetext=(text);
    } }
}

/// A copy of a record that has only these rounds, to change and to analyse again.
pub fn with_rounds<'a>(record: &Record, rounds: impl Iterator<Item = &'a Round>) -> Record {
    Record {
        targets: record.targets.clone(),
        cases: record.cases.clone(),
        sets: record.sets.clone(),
        rounds: rounds.cloned().collect(),
        ..Record::default()
    }
}
