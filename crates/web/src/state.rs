//! All that the page knows.

use crate::draft::{Draft, Removed};
use crate::effect::Task;
use crate::route::Route;
use crate::storage::Kept;
use std::collections::BTreeMap;
use std::rc::Rc;
use tickbench_abi::protocol::Language;
use tickbench_abi::settings::Settings;
use tickbench_course::{Course, Knobs, Lesson};
use tickbench_exchange::link::{Link, LinkError, Subject};
use tickbench_exchange::relay::Local;
use tickbench_model::record::Record;
use tickbench_report::clock::Clocks;
use tickbench_report::document::Plot;
use tickbench_report::results::{Results, plots};
use tickbench_report::summary::Finding;
use tickbench_report::summary::Report;

/// The lesson that the first screen runs.
pub const DEMO_LESSON: &str = "dead-code";

#[derive(Default)]
pub struct State {
    pub course: Rc<Course>,
    /// The page's URL without its query and fragment.
    pub base_url: String,
    /// The time of the message being handled.
    pub now_unix_ms: u64,
    pub route: Route,
    pub notice: Option<String>,
    /// Present under `tickbench serve`.
    pub local: Option<Local>,
    pub clocks: BTreeMap<String, Clocks>,
    pub kept: Kept,
    /// The editor's draft and its key. It is stored once it is edited.
    pub draft: (u64, Draft),
    /// Each removal, with the key of its draft.
    pub undo: Vec<(u64, Removed)>,
    /// The link in the URL.
    pub shared: Option<Result<Link, LinkError>>,
    pub suite: Option<OpenedSuite>,
    pub files: Option<Outcome>,
    pub predictions: BTreeMap<String, usize>,
    pub pasted_links: String,
    /// Set while a run goes on, even one that has been told to stop.
    pub running: Option<Running>,
    pub screen: Screen,
    /// A URL, and the width and path of its QR code.
    pub qr: Option<(String, usize, String)>,
}

/// What is forgotten when the visitor goes somewhere else.
#[derive(Default)]
pub struct Screen {
    pub outcome: Option<Outcome>,
    pub error: Option<String>,
    /// Waiting for the user to agree that it may run with their rights.
    pub unconfirmed: Option<Task>,
    /// The URL to share, or why there is none.
    pub share: Option<Result<String, LinkError>>,
    /// Cases and their wasm.
    pub code: Vec<(String, String)>,
    pub extra_rows: usize,
}

pub struct Running {
    pub status: String,
    pub progress: f64,
    /// The visitor has left the screen that started it, so what it still reports is not shown.
    pub is_abandoned: bool,
}

pub struct OpenedSuite {
    pub link: Link,
    pub is_served: bool,
    pub cases: Vec<String>,
}

/// A run so far, or files that were opened.
#[derive(Debug, Default)]
pub struct Outcome {
    pub report: Report,
    pub timeline: Option<Plot>,
    pub pictures: Vec<Plot>,
    /// These three are there once a run is over; the finding only if it was a whole lesson.
    pub finding: Option<Finding>,
    pub record_json: Option<String>,
    pub link: Option<Link>,
}

impl Outcome {
    pub fn of(record: &Record, lesson: Option<&Lesson>) -> Outcome {
        let results = Results::of(record);
        Outcome {
            report: results.report(),
            timeline: plots::timeline(record),
            pictures: lesson
                .iter()
                .flat_map(|lesson| &lesson.pictures)
                .flat_map(|picture| picture.plots(&results, 0))
                .collect(),
            finding: lesson.filter(|_| record.complete).map(|lesson| lesson.finding(&results, 0)),
            ..Outcome::default()
        }
    }
}

impl State {
    pub fn lesson(&self) -> Option<&Lesson> {
        match &self.route {
            Route::Home => self.course.lesson(DEMO_LESSON).ok(),
            Route::Lesson(route) => self.course.lesson(&route.slug).ok(),
            _ => None,
        }
    }

    /// The values in a lesson's URL: its knobs, and the rest as settings.
    pub fn knobs_and_settings(&self) -> (Knobs, Settings) {
        let (Route::Lesson(route), Some(lesson)) = (&self.route, self.lesson()) else {
            return Default::default();
        };
        let (knobs, settings): (Knobs, Knobs) = route
            .values
            .clone()
            .into_iter()
            .partition(|(name, _)| lesson.knobs.iter().any(|knob| knob.setting == *name));
        (knobs, settings.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect())
    }

    /// The link in the URL, or the suite, whichever is on the screen.
    pub fn shown_link(&self) -> Option<&Link> {
        match self.route {
            Route::Shared(_) => self.shared.as_ref()?.as_ref().ok(),
            Route::Suite => Some(&self.suite.as_ref()?.link),
            _ => None,
        }
    }

    pub fn settings(&self) -> Settings {
        match (&self.route, self.shown_link()) {
            (Route::Editor, _) => self.draft.1.snippet.settings(),
            (_, Some(link)) => link.settings.clone(),
            _ => self.knobs_and_settings().1,
        }
    }

    /// What Run would run, with no results in it.
    pub fn runnable(&self) -> Result<Link, String> {
        if let Some(lesson) = self.lesson() {
            let (knobs, settings) = self.knobs_and_settings();
            return Ok(Link::new(lesson.subject(&knobs), None, settings));
        }
        let mut link = match self.route {
            Route::Editor => Link::new(Subject::Snippet(self.draft.1.finished()?), None, Settings::default()),
            _ => {
                Link { runs: Vec::new(), ..self.shown_link().ok_or("there is nothing here to run")?.clone() }
            }
        };
        match &mut link.subject {
            Subject::Snippet(snippet) => snippet.check()?,
            Subject::Lesson { slug, code, .. } => *code = self.course.lesson(slug)?.code_checksum,
            Subject::Course | Subject::Suite(_) => {}
        }
        Ok(link)
    }

    pub fn can_run_natively(&self) -> bool {
        let Some(local) = &self.local else { return false };
        match (&self.route, self.shown_link().map(|link| &link.subject)) {
            (Route::Editor, _) => self.draft.1.snippet.language == Language::Rust,
            (_, Some(Subject::Snippet(snippet))) => snippet.language == Language::Rust,
            (_, Some(Subject::Suite(_))) => self.is_showing_served() && local.served_runs_natively,
            (_, Some(Subject::Lesson { slug, .. })) => {
                self.course.lesson(slug).is_ok_and(Lesson::runs_natively)
            }
            (_, Some(Subject::Course)) => true,
            (_, None) => self.lesson().is_some_and(Lesson::runs_natively),
        }
    }

    pub fn is_showing_served(&self) -> bool {
        self.route == Route::Suite && self.suite.as_ref().is_some_and(|suite| suite.is_served)
    }

    /// The results on the screen.
    pub fn outcome(&self) -> Option<&Outcome> {
        if self.route == Route::Open { self.files.as_ref() } else { self.screen.outcome.as_ref() }
    }
}
