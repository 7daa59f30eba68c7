//! The built course.

use crate::in_workspace;
use tickbench_abi::protocol::Language;
use tickbench_course::text::CourseText;
use tickbench_model::snippet::Snippet;

/// Each exercise of the course in each language: its lesson, and its snippet before and after the fix.
pub fn exercises() -> Vec<(String, Snippet, Snippet)> {
    let json = std::fs::read(in_workspace("dist/course-text.json")).expect("the site is built");
    let (text, mut all): (CourseText, _) = (serde_json::from_slice(&json).expect("we wrote it"), Vec::new());
    for (slug, exercise) in text.iter().filter_map(|(slug, text)| Some((slug, text.exercise.as_ref()?))) {
        for language in [Language::C, Language::Rust] {
            let flawed = exercise.snippet(slug, language);
            let mut fixed = flawed.clone();
            fixed.cases[0].code.clone_from(&exercise.flawed(language).fixed);
            all.push((slug.clone(), flawed, fixed));
        }
    }
    all
}
