//! The small screens.

use super::widgets::carried;
use super::{code, history, lesson, run, share};
use crate::slides;
use crate::state::State;
use maud::{Markup, html};
use tickbench_course::Lesson;
use tickbench_report::clock::staircase;
use tickbench_report::document::Plot;
use tickbench_report::numbers;
use tickbench_report::render::html::{plot, section};

fn card(href: &str, title: &str, text: &str, is_done: bool) -> Markup {
    html! { li { a href=(href) { @if is_done { span.done { "✓ done" } } b { (title) } span { (text) } } } }
}

pub fn home(state: &State, demo: Option<&Lesson>) -> Markup {
    let clock = state.clocks.values().find(|clocks| !clocks.environment.kind().is_native());
    html! {
        section.hero {
            h1 { "Microbenchmarks that say whether to believe them" }
            p { "Time Rust, C, JavaScript and WebAssembly in this browser. Get an interval, a verdict, and a warning when the benchmark is wrong." }
            p #clock-line .note {
                @if let Some(clocks) = clock {
                    "This browser's clock moves in steps of " b { (numbers::time(clocks.benchmark().step_ns)) } ", and a reading costs "
                    b { (numbers::time(clocks.benchmark().read_ns)) } ". " a href="#/clock" { "See the clock" }
                } @else if state.room.is_none() { "Measuring this browser's clock…" }
            }
            @if state.room.is_none() { (live_clock(state)) }
        }
        @if let Some(demo) = demo {
            h2 { "Try it: " (demo.question) }
            (run::controls(state))
            div { (lesson::finding(state, demo)) }
            (run::results(state))
            @for (group, snippet) in demo.shown_code(&Default::default()) { (code::snippet(state, snippet, group, Some(demo))) }
            (code::wasm(state))
        }
        h2 { "Then" }
        ul.cards {
            (card("#/course", "Take the course", "Short lessons on how benchmarks mislead. Predict, run, and see.", false))
            (card("#/editor", "Write your own", "Type two variants, run them, and share a link that anyone can run.", false))
            (card("#/open", "Open results", "Records, compiled suites, and the output of JMH and criterion.", false))
        }
    }
}

fn live_clock(state: &State) -> Markup {
    let (clock, is_live) = (&state.live_clock, state.is_clock_live());
    let title =
        if is_live { "Your browser's clock, right now" } else { "Your browser's clock, a moment ago" };
    let caption = "It stands still, and then it jumps. All that you time rests on these stairs.";
    html! { div #live-clock .result { @if !clock.ticks.is_empty() {
        (plot(&Plot { title: title.into(), caption: caption.into(), ..staircase(&clock.ticks) }, &run::view_options(state)))
        @if is_live || clock.is_paused { button.quiet data-do="pause-clock" { @if is_live { "Pause" } @else { "Go on" } } }
    } } }
}

pub fn course(state: &State) -> Markup {
    let (lessons, done) = (&state.course.lessons, &state.kept.lessons_done);
    html! {
        h1 { "The course" }
        p.prose {
            "Each lesson asks a question, takes your guess, and measures the answer on this device. You have done "
            (lessons.iter().filter(|lesson| done.contains(&lesson.slug)).count()) " of " (lessons.len()) ". "
            @if let Some(start) = slides::short_route(&state.course) { a href=(start) { "Present the 20-minute route" } }
        }
        @for theme in lessons.chunk_by(|a, b| a.theme == b.theme) {
            h2 { (theme[0].theme) }
            ul.cards {
                @for lesson in theme {
                    (card(&format!("#/lesson/{}", lesson.slug), &format!("{}. {}", lesson.number, lesson.title), &lesson.question, done.contains(&lesson.slug)))
                }
            }
        }
    }
}

pub fn clock(state: &State) -> Markup {
    let has_own = state.clocks.values().any(|clocks| clocks.recorded_unix_ms.is_none());
    html! {
        h1 { "Your clock" }
        p.prose { "Every figure here rests on one clock. We read it over and over, to find how far it jumps and what one reading costs." }
        div.row {
            button data-do="measure-clocks" { @if has_own { "Measure again" } @else { "Measure" } }
            @if state.local.is_some() { button data-do="measure-clocks-natively" { "Measure natively too" } }
        }
        div.sides { @for clocks in state.clocks.values() { (section(&clocks.section(), &run::view_options(state))) } }
        @if !has_own && state.room.is_none() { p.note { "Measuring…" } }
    }
}

pub fn file_button(label: &str, is_folder: bool) -> Markup {
    html! { label.button { (label) input.hidden type="file" multiple webkitdirectory[is_folder]; } }
}

pub fn open(state: &State) -> Markup {
    html! {
        h1 { "Open" }
        div.drop {
            p { "Drop files anywhere on this page. They stay on your device." }
            div.row { (file_button("Choose files", false)) (file_button("Choose a criterion folder", true)) }
            p.note { "Records, exported .html files, snippet files, .wasm suites, JMH's JSON or CSV, and criterion's result folders." }
        }
        (share::merge_form(state))
        div { @if let Some(files) = &state.files { h2 { (files.report.document.title) } (carried(&files.carried)) } }
        (run::results(state))
        (history::view(state))
    }
}

pub fn agent() -> Markup {
    html! { h1 { "Measuring for the tickbench command" } p { "Keep this tab in view. The results appear in the terminal." } }
}
