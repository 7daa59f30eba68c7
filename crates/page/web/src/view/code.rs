//! Code to read: a snippet's cases side by side, and their wasm.

use crate::state::State;
use crate::wording;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_course::Lesson;
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::highlight::highlight;

/// A lesson's helpers are folded away past this, so that its cases stay in view.
const MAX_OPEN_SETUP_LINES: usize = 8;
const LARGEST_SHOWN_BYTES: usize = 50_000;

fn listing(code: &str, language: Language) -> Markup {
    html! { pre tabindex="0" { code { (highlight(code.trim_end(), language)) } } }
}

pub fn pane(title: Markup, code: &str, language: Language) -> Markup {
    html! { div.pane { header { (title) } (listing(code, language)) } }
}

pub fn case(snippet: &Snippet, case: &SnippetCase, group: &str, lesson: Option<&Lesson>) -> Markup {
    let name = if group.is_empty() { case.name.clone() } else { format!("{group}/{}", case.name) };
    let language = snippet.language_of(case);
    let title = html! {
        b { (case.name) }
        @if lesson.is_some_and(|lesson| lesson.wrong.contains(&name)) { span.tag.wrong { "✗ wrong" } }
        @if lesson.is_some_and(|lesson| lesson.right.contains(&name)) { span.tag { "✓ right" } }
        @if language.is_compiled() { (wasm_button(&name)) }
    };
    html! { div.pane {
        header { (title) }
        @if let Some(setup) = case.setup.as_ref().filter(|setup| !setup.trim().is_empty()) {
            div.untimed { span { "setup, not timed" } (listing(setup, language.of_setup())) }
        }
        (listing(&case.code, language))
    } }
}

pub fn wasm_button(case: &str) -> Markup {
    html! { button.quiet data-do={ "show-code " (case) } aria-label={ "Show the wasm of " (case) } { "wasm" } }
}

pub fn setup(snippet: &Snippet) -> Markup {
    pane(
        html! { b { (if snippet.registers_cases() { "Google Benchmark" } else { "setup" }) } },
        &snippet.setup,
        snippet.language.of_setup(),
    )
}

/// `group` is empty outside the course. With `lesson`, its wrong and right cases are marked.
pub fn snippet(snippet: &Snippet, group: &str, lesson: Option<&Lesson>) -> Markup {
    let is_folded = !group.is_empty()
        && (snippet.language == Language::Rust || snippet.setup.lines().count() > MAX_OPEN_SETUP_LINES);
    html! {
        @if !snippet.setup.is_empty() && !is_folded { div.panes { (setup(snippet)) } }
        @let own_eaches = snippet.cases.iter().map(|case| (format!("each of {}", case.name), &case.each));
        @for (label, text) in [("html".to_owned(), &snippet.html), ("each".to_owned(), &snippet.each)].into_iter().chain(own_eaches) {
            @if !text.is_empty() { div.panes { (pane(html! { b { (label) } }, text, Language::Js)) } }
        }
        @let imported_bytes = snippet.libraries.values().chain([&snippet.bundle]).chain(snippet.cases.iter().map(|case| &case.bundle)).map(String::len).sum::<usize>();
        @if imported_bytes > 0 { p.note { "It comes with " (tickbench_report::numbers::bytes(imported_bytes as f64)) " of imported code, which is not shown here." } }
        div.panes { @for shown in &snippet.cases { (case(snippet, shown, group, lesson)) } }
        @for (path, text) in &snippet.files {
            details.file {
                summary { (tickbench_model::c_files::way_to(path, &snippet.folder)) }
                @if text.len() <= LARGEST_SHOWN_BYTES { div.pane { (listing(text, Language::Cpp)) } } @else { p.note { "It is too long to show here." } }
            }
        }
        @if !snippet.setup.is_empty() && is_folded { details { summary { "The helpers that these use" } (setup(snippet)) } }
    }
}

pub fn why(state: &State) -> Markup {
    let Some(why) = &state.screen.why else { return html! {} };
    html! {
        section #why .panel {
            div.row.spread { h3 { "Why?" } button.quiet data-do="hide-why" { "Hide" } }
            @if state.may_tune() {
                div.row {
                    button data-do="tune" { "Tune the build" }
                    span.note { "This tries SIMD, LTO, other allocators and wasm-opt, in a browser that the command starts." }
                }
            }
            @if !why.instructions.is_empty() {
                table { tr { th { "case" } th { "wasm instructions per call" } }
                    @for (name, count) in &why.instructions { tr { td { (name) } td { (tickbench_report::numbers::count(*count)) } } }
                }
                p.note { "They are counted exactly. Where equal counts take unequal times, the processor is waiting: for memory, or after a branch that it guessed wrong." }
            }
            @for cause in &why.failures { p.warning { (wording::message(cause)) } }
            (listings(&why.listings))
            @match &why.flame_graphs {
                Some(Ok(svg)) => div { (maud::PreEscaped(svg)) },
                Some(Err(cause)) => p.note { "There is no flame graph: " (wording::message(cause)) },
                None if why.is_complete => p.note { "For flame graphs, give this to " code { "tickbench profile" } "." },
                None => p.note role="status" { "Looking…" },
            }
        }
    }
}

fn listings(shown: &[(String, String)]) -> Markup {
    html! { div.panes.listings { @for (case, text) in shown { (pane(html! { b { (case) } }, text, Language::Wat)) } } }
}

pub fn wasm(state: &State) -> Markup {
    let shown = &state.screen.code;
    html! {
        div #wasm {
            @if !shown.is_empty() {
                div.row.spread {
                    span.note { "The timed loop, then what it calls." @if shown.len() == 1 { " Choose another case to set beside it." } }
                    button.quiet data-do="hide-code" { "Hide the wasm" }
                }
                (listings(shown))
            }
        }
    }
}
