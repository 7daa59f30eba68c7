//! What the state says of the lesson on the screen.

use super::{DEMO_LESSON, State};
use crate::outcome::Outcome;
use crate::route::Route;
use tickbench_abi::protocol::Language;
use tickbench_abi::settings::Settings;
use tickbench_course::text::LessonText;
use tickbench_course::{Knobs, Lesson};
use tickbench_model::plan::unknown_names;

impl State {
    pub fn lesson(&self) -> Option<&Lesson> {
        match &self.route {
            Route::Home => self.course.lesson(DEMO_LESSON).ok(),
            Route::Lesson(route) => self.course.lesson(&route.slug).ok(),
            _ => None,
        }
    }

    /// A lesson's prose, once the course's text has been loaded.
    pub fn text_of(&self, lesson: &Lesson) -> Option<&LessonText> {
        self.course_text.as_ref()?.get(&lesson.slug)
    }

    pub fn lesson_text(&self) -> Option<&LessonText> {
        self.text_of(self.lesson()?)
    }

    /// Whether the lesson has native figures: those of its run, or the recording's.
    pub fn has_native(&self) -> bool {
        let ran_natively =
            self.outcome().is_some_and(|outcome| outcome.report.summary.environments.len() > 1);
        ran_natively || self.has_native_recording && self.lesson().is_some_and(Lesson::runs_natively)
    }

    /// The language in which the reader can try a lesson's fix, or could with a compiler.
    pub fn language_of_exercises(&self) -> Language {
        if self.local.is_some() { Language::Rust } else { Language::C }
    }

    /// The values in a lesson's URL: its knobs, and the rest as settings.
    pub fn knobs_and_settings(&self) -> (Knobs, Settings) {
        let (Route::Lesson(route), Some(lesson)) = (&self.route, self.lesson()) else {
            return Default::default();
        };
        let is_knob = |(name, _): &(String, String)| lesson.knobs.iter().any(|knob| knob.setting == *name);
        let (knobs, settings): (Knobs, Knobs) = route.values.clone().into_iter().partition(is_knob);
        let ignored = self.ignored_in_url();
        let known = settings.iter().filter(|(name, _)| !ignored.contains(name));
        (knobs, known.map(|(name, value)| (name.as_str(), value.as_str())).collect())
    }

    /// Mail and chat programs add values of their own, such as `utm_source`.
    pub fn ignored_in_url(&self) -> Vec<String> {
        let Route::Lesson(route) = &self.route else { return Vec::new() };
        let values = route.values.keys().map(|name| (name.as_str(), "given")).collect();
        unknown_names(&values).map(str::to_owned).collect()
    }

    /// In presenter mode, the name of the slide on the screen.
    pub fn slide(&self) -> Option<&str> {
        let Route::Lesson(route) = &self.route else { return None };
        route.slide.as_deref()
    }

    pub fn is_presenting(&self) -> bool {
        self.slide().is_some()
    }

    /// Whether a lesson has been answered here. A run that was stopped has not, nor has a presenter's practice run.
    pub fn is_answered(&self) -> bool {
        let is_practice = self.screen.is_outcome_earlier && self.is_presenting() && !self.is_attending();
        let mut outcomes = self.screen.outcome.iter().chain(&self.screen.replaced);
        !is_practice && outcomes.any(|outcome| !outcome.is_partial)
    }

    /// Whether the visitor may still predict the result.
    pub fn is_voting_open(&self) -> bool {
        let is_showing_figures = self.running.is_some() && self.screen.outcome.is_some();
        !is_showing_figures && !self.is_answered()
    }

    /// Whether a run is from before the lesson on the screen was started afresh.
    pub fn predates_restart(&self, outcome: &Outcome) -> bool {
        let Route::Lesson(route) = &self.route else { return false };
        self.kept.restarts.get(&route.slug).is_some_and(|restart| outcome.started_unix_ms <= restart.unix_ms)
    }
}
