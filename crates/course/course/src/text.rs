//! The lessons' prose. The page loads it apart, since its first screen needs none of it.

use serde::Deserialize;
use std::collections::BTreeMap;
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::{Snippet, SnippetCase};

/// The site's file that holds a [`CourseText`].
pub const FILE: &str = "course-text.json";

/// By each lesson's slug.
pub type CourseText = BTreeMap<String, LessonText>;

/// Fields that end in `_html` were Markdown, written by us.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LessonText {
    pub intro_html: String,
    /// How many lanes the diagram beside its intro has.
    pub opening_lanes: usize,
    /// The terms that its results use.
    pub words_html: String,
    /// One for each step of its picture.
    pub steps_html: Vec<String>,
    pub why_html: String,
    pub fix_html: String,
    /// For the presenter: before the run, after it, and at the close.
    pub notes: Vec<String>,
    /// Its line on the closing slide, if it has one.
    pub takeaway: Option<String>,
    pub exercise: Option<Exercise>,
}

/// A benchmark that draws a warning, for the reader to mend.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exercise {
    pub task: String,
    pub c: Flawed,
    pub rust: Flawed,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flawed {
    pub setup: String,
    pub code: String,
    /// Code that draws no warning.
    pub fixed: String,
}

impl Exercise {
    /// In Rust if that is asked for, and otherwise in C.
    pub fn flawed(&self, language: Language) -> &Flawed {
        if language == Language::Rust { &self.rust } else { &self.c }
    }

    pub fn snippet(&self, lesson_title: &str, language: Language) -> Snippet {
        let Flawed { setup, code, .. } = self.flawed(language);
        let comment: String = self.task.lines().map(|line| format!("// {line}\n")).collect();
        let case = SnippetCase { name: "your work".into(), code: comment + code, ..SnippetCase::default() };
        let title = format!("Try the fix: {lesson_title}");
        Snippet { title, language, setup: setup.clone(), cases: vec![case], ..Snippet::default() }
    }
}
