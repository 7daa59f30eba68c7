//! Internal: draws the lessons' pictures from a record, as HTML and SVG. www/lesson.css styles them.
//!
//! A lesson's file names its drawings, and its steps say which to show. `drawings` turns each kind into
//! the few `parts` that all of them share.

mod canvas;
mod drawings;
mod native;
mod parts;
mod replay;

use canvas::Canvas;
use drawings::Drawing;
use serde::Deserialize;
use std::collections::BTreeMap;
use tickbench_course::Claim;
use tickbench_course::drawing::{Drawn, Request, Subject};
use tickbench_model::record::Record;
use tickbench_report::results::Results;

/// The drawings that have a place of their own.
const OPENING: &str = "opening";
const RESULT: &str = "result";
/// In place of the result, beside native code.
const COMPARED: &str = "compared";

/// By each lesson's slug.
#[derive(Default, Deserialize)]
pub struct Pictures(BTreeMap<String, Picture>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Picture {
    drawings: BTreeMap<String, Drawing>,
    steps: Vec<Step>,
    /// The effect to set beside native code's.
    compared: Claim,
    /// Why that is not the lesson's own claim, if it is not.
    compared_note: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    draw: Vec<String>,
    /// How many layers of the first drawing are shown; all, unless it is set.
    layers: Option<usize>,
    /// It stands beside the fix on a slide. If no step says so, the last does.
    #[serde(default)]
    shows_fix: bool,
}

impl Step {
    fn draw(&self, picture: &Picture, canvas: &mut Canvas) {
        for (index, name) in self.draw.iter().enumerate() {
            canvas.layers = self.layers.filter(|_| index == 0).unwrap_or(usize::MAX);
            picture.draw(name, canvas);
        }
    }
}

impl Picture {
    fn draw(&self, name: &str, canvas: &mut Canvas) {
        if let Some(drawing) = self.drawings.get(name) {
            drawing.draw(canvas);
        }
    }

    fn step_for(&self, subject: Subject) -> Option<&Step> {
        let first = self.steps.first()?;
        match subject {
            Subject::Step(number) => self.steps.get(number),
            Subject::Fix => self.steps.iter().find(|step| step.shows_fix).or(self.steps.last()),
            _ => self.steps.iter().rfind(|step| step.draw.first() == first.draw.first()),
        }
    }
}

impl Pictures {
    pub fn from_json(json: &str) -> serde_json::Result<Pictures> {
        serde_json::from_str(json)
    }

    /// `own` is the reader's run, and `recorded` the native one that came with the site.
    pub fn draw(&self, request: &Request, own: Option<&Record>, recorded: Option<&Record>) -> Drawn {
        let own = own.map(Results::of);
        let mut canvas = Canvas::new(request, own.as_ref(), 0);
        match (request.subject, self.0.get(&request.lesson)) {
            (Subject::Replay { set, frame }, _) => {
                return replay::draw(&canvas, set, frame).unwrap_or_default();
            }
            (_, None) => {}
            (Subject::BesideNative, Some(picture)) => {
                let drawing = picture.drawings.get(COMPARED).or(picture.drawings.get(RESULT));
                return native::draw(
                    &canvas,
                    recorded,
                    &picture.compared,
                    picture.compared_note.as_deref(),
                    drawing,
                )
                .unwrap_or_default();
            }
            (Subject::Opening, Some(picture)) => picture.draw(OPENING, &mut canvas),
            (Subject::Result, Some(picture)) => {
                picture.draw(RESULT, &mut canvas);
                return Drawn { html: canvas.figures().into_string(), ..Drawn::default() };
            }
            (Subject::Step(_) | Subject::Cause | Subject::Fix, Some(picture)) => {
                if let Some(step) = picture.step_for(request.subject) {
                    step.draw(picture, &mut canvas);
                }
            }
        }
        canvas.finish()
    }
}
