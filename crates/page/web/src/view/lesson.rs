//! A lesson, top to bottom.

use super::widgets::{option, prose};
use super::{code, pictures, room, run};
use crate::compiling::Compiler;
use crate::state::State;
use maud::{Markup, PreEscaped, html};
use std::collections::BTreeSet;
use tickbench_abi::protocol::Language;
use tickbench_abi::settings::PARAM_PREFIX;
use tickbench_course::text::{Exercise, LessonText};
use tickbench_course::{Lesson, NOT_SETTLED};
use tickbench_model::snippet::Snippet;
use tickbench_report::render::html::sentence;
use tickbench_report::sentence::with_names;

pub fn view(state: &State, lesson: &Lesson) -> Markup {
    let neighbour = |by: i32| {
        state.course.lessons.iter().find(|other| lesson.number.checked_add_signed(by) == Some(other.number))
    };
    // Nothing gives the answer away before the run.
    let is_revealed = state.kept.lessons_done.contains(&lesson.slug);
    let (ignored, no_text) = (state.ignored_in_url(), LessonText::default());
    let text = state.lesson_text().unwrap_or(&no_text);
    let is_explained = is_revealed || state.record_json().is_some();
    html! {
        div.row.spread { (eyebrow(lesson)) span { (restart_button(state)) button.quiet data-do="present" { "Present (P)" } } }
        (restart_question(state))
        h1 { (lesson.title) }
        div.intro { (prose(state, &text.intro_html)) (pictures::opening(state)) }
        div { @if !ignored.is_empty() { p.note { "Ignored in the address, since no knob or setting has that name: " (ignored.join(", ")) "." } } }
        @for (index, (group, snippet)) in lesson.shown_code(&state.knobs_and_settings().0).into_iter().enumerate() {
            @let shown = html! {
                (code::snippet(state, snippet, group, is_revealed.then_some(lesson)))
                @if snippet.language == Language::Rust && index == 0 { (how_to_read_rust(snippet)) }
                @if snippet.language != Language::Rust || state.local.is_some() { button.quiet data-do={ "edit " (group) } { "Edit this" } }
            };
            @if index == 0 { div { (shown) } } @else { details { summary { "More code: " (group) } (shown) } }
        }
        (code::wasm(state))
        (question(state, lesson))
        (knobs(state, lesson))
        (run::controls(state))
        div { (finding(state, lesson)) }
        (room::board(state))
        div { @if is_explained && state.running.is_none() { (explanation(state, lesson, text)) } }
        div { (pictures::beside_native(state)) }
        div { @if state.running.is_none() {
            @if state.outcome().is_none() && state.has_native() {
                p.note { "After your run, the same lesson appears beside it as it ran outside a browser, on the machine that this site came from." }
            }
            h2 { @if state.outcome().is_some() { "All that you measured" } @else { "Words that the results use" } }
            (PreEscaped(&text.words_html))
        } }
        (run::results(state))
        div { @if !is_explained && state.running.is_none() { details { summary { "Skip to the explanation" } (explanation(state, lesson, text)) } } }
        (run::settings(state, &params_without_knobs(lesson), html! {}))
        div.row.spread {
            span { @if let Some(previous) = neighbour(-1) { a.button href={ "#/lesson/" (previous.slug) } { "← " (previous.title) } } }
            @if let Some(next) = neighbour(1) { a.button href={ "#/lesson/" (next.slug) } { (next.title) " →" } }
        }
    }
}

fn how_to_read_rust(snippet: &Snippet) -> Markup {
    let burns = snippet.cases.iter().any(|case| case.code.contains("burn("));
    html! { p.note {
        "What is handed to " code { "b.iter" } " is timed, over and over. The lines before it run once."
        @if burns { " " code { "burn(n)" } " does n small steps of arithmetic." }
    } }
}

fn params_without_knobs(lesson: &Lesson) -> Vec<&str> {
    let names: BTreeSet<&String> = lesson.parts.iter().flat_map(|part| part.settings.keys()).collect();
    let others = names.into_iter().filter(|name| lesson.knobs.iter().all(|knob| knob.setting != **name));
    others.filter_map(|name| name.strip_prefix(PARAM_PREFIX)).collect()
}

/// An attendee's votes and results are the room's, which only the presenter clears.
pub fn restart_button(state: &State) -> Markup {
    let has_begun = |lesson: &Lesson| {
        state.kept.lessons_done.contains(&lesson.slug) || state.predictions.contains_key(&lesson.slug)
    };
    let has_something =
        state.is_hosting() || state.outcome().is_some() || state.lesson().is_some_and(has_begun);
    html! { span { @if has_something && !state.is_attending() { button.quiet data-do="restart" { "Start afresh" } } } }
}

pub fn restart_question(state: &State) -> Markup {
    html! { div { @if state.screen.is_restart_unconfirmed {
        div.panel role="alertdialog" aria-label="Start afresh?" {
            p { "This also clears the room's votes and results for this lesson, so that everyone can vote again." }
            div.row { button data-do="cancel-restart" { "Cancel" } button data-do="restart agreed" { "Clear them" } }
        }
    } } }
}

pub fn eyebrow(lesson: &Lesson) -> Markup {
    html! { p.eyebrow { "Lesson " (lesson.number) " · " (lesson.theme) } }
}

pub fn question(state: &State, lesson: &Lesson) -> Markup {
    let predicted = state.predictions.get(&lesson.slug);
    html! {
        h2 #question { (lesson.question) }
        div.choices role="group" aria-labelledby="question" {
            @for (index, choice) in lesson.choices.iter().enumerate() {
                button data-do={ "predict " (index) } aria-pressed=(predicted == Some(&index)) disabled[!state.is_voting_open()] { (choice) }
            }
        }
    }
}

pub fn knobs(state: &State, lesson: &Lesson) -> Markup {
    let turned = state.knobs_and_settings().0;
    html! {
        div.row {
            @for knob in &lesson.knobs {
                @let current = knob.value(&turned);
                label.field {
                    (knob.label)
                    select data-field={ "setting " (knob.setting) } {
                        @for (value, label) in &knob.values { (option(value, label, value == current)) }
                        @if knob.values.iter().all(|(value, _)| value != current) { (option(current, current, true)) }
                    }
                }
            }
        }
    }
}

pub fn finding(state: &State, lesson: &Lesson) -> Markup {
    let Some(finding) = state.outcome().and_then(|outcome| outcome.finding.as_ref()) else { return html! {} };
    html! {
        div #finding .panel.finding role="status" data-held=(finding.held) {
            p.headline { (sentence(&with_names(&finding.conclusion), &run::view_options(state))) }
            @if let Some(&predicted) = state.predictions.get(&lesson.slug) {
                p {
                    "You predicted: “" (lesson.choices.get(predicted).map_or("", String::as_str)) "”. "
                    (match (finding.held, predicted == lesson.expected) {
                        _ if finding.effect == NOT_SETTLED => "This run cannot judge that.",
                        (true, true) => "The measurement agrees.",
                        (true, false) => "The measurement says otherwise.",
                        (false, true) => "That is the usual result, but this run did not show it.",
                        (false, false) => "The usual result did not show in this run, so you may be right here.",
                    })
                }
            }
        }
    }
}

fn explanation(state: &State, lesson: &Lesson, text: &LessonText) -> Markup {
    html! { (pictures::steps(state, text)) div.sides { div { (why(state, text)) } div { (fix(state, lesson, text)) } } }
}

pub fn why(state: &State, text: &LessonText) -> Markup {
    html! { h2 { "In short" } (prose(state, &text.why_html)) }
}

pub fn fix(state: &State, lesson: &Lesson, text: &LessonText) -> Markup {
    html! {
        h2 { "The fix" }
        (prose(state, &text.fix_html))
        @if let Some(offered) = &text.exercise { (exercise(state, offered)) }
        @if lesson.ends_in_editor { p { a.button.primary href="#/editor" { "Write your own" } } }
        @if let Some(title) = &lesson.ends_in_example { p { button.primary data-do={ "open-example " (title) } { "Try it: " (title) } } }
    }
}

fn exercise(state: &State, exercise: &Exercise) -> Markup {
    let language = state.language_of_exercises();
    let flawed = exercise.flawed(language);
    html! { div #exercise {
        @if language == Language::C && state.compiler == Compiler::Absent {
            p.note { "To try this fix, you need a site that was made with " code { "tickbench export --compiler" } ", or " code { "tickbench serve" } "." }
        } @else {
            p { button.primary data-do="try-fix" { "Try the fix in " (if language == Language::C { "C" } else { "Rust" }) } }
        }
        details { summary { "See it before and after" } div.panes {
            (code::pane(html! { b { "with the warning" } }, &flawed.code, language))
            (code::pane(html! { b { "without it" } }, &flawed.fixed, language))
        } }
    } }
}
