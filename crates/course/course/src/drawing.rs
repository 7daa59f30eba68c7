//! What the page asks of the module that draws pictures, and what it gets back.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What a site or a room holds if the course was recorded natively: the clock, and a record of each lesson.
pub const NATIVE_CLOCK_FILE: &str = "native-clock.json";

pub fn native_file(slug: &str) -> String {
    format!("native-lesson-{slug}.json")
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// What the lesson is about to do. It gives nothing away.
    Opening,
    /// The one chart that answers its question.
    Result,
    Step(usize),
    /// The drawing of the first step, as far as the steps build it.
    Cause,
    /// The step that shows the right way.
    Fix,
    BesideNative,
    /// One moment of any run. Without a set, of the first that compares cases.
    Replay {
        set: Option<usize>,
        frame: usize,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub subject: Subject,
    /// A lesson's slug, if there is one.
    pub lesson: String,
    /// In the order that gives each its colour and shape.
    pub cases: Vec<String>,
    /// The position of each slider that has been moved, by its name.
    pub sliders: BTreeMap<String, usize>,
    /// The wasm of the cases that an earlier answer lacked, by label.
    pub listings: BTreeMap<String, String>,
    /// The reader's run had other knobs or settings than the native recording.
    pub has_own_settings: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawn {
    pub html: String,
    /// The cases whose wasm it would show.
    pub lacking_listings: Vec<String>,
    /// Of a replay.
    pub frames: usize,
}
