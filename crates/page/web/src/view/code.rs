//! Code to read: a snippet's cases side by side, and their wasm.

use crate::state::State;
use crate::wording;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_course::Lesson;
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::render::code;

pub use code::{pane, setup};

/// A lesson's helpers are folded away past this, so that its cases stay in view.
const MAX_OPEN_SETUP_LINES: usize = 8;

fn marks(snippet: &Snippet, case: &SnippetCase, group: &str, lesson: Option<&Lesson>) -> Markup {
    let name = if group.is_empty() { case.name.clone() } else { format!("{group}/{}", case.name) };
    html! {
        @if lesson.is_some_and(|lesson| lesson.wrong.contains(&name)) { span.tag.wrong { "✗ wrong" } }
        @if lesson.is_some_and(|lesson| lesson.right.contains(&name)) { span.tag { "✓ right" } }
        @if snippet.language_of(case).is_compiled() { (wasm_button(&name)) }
    }
}

pub fn case(snippet: &Snippet, case: &SnippetCase, group: &str, lesson: Option<&Lesson>) -> Markup {
    code::case(snippet, case, &|case| marks(snippet, case, group, lesson))
}

pub fn wasm_button(case: &str) -> Markup {
    html! { button.quiet.needs-site data-do={ "show-code " (case) } aria-label={ "Show the wasm of " (case) } { "wasm" } }
}

/// `group` is empty outside the course. With `lesson`, its wrong and right cases are marked.
pub fn snippet(snippet: &Snippet, group: &str, lesson: Option<&Lesson>) -> Markup {
    let is_folded = !group.is_empty()
        && (snippet.language == Language::Rust || snippet.setup.lines().count() > MAX_OPEN_SETUP_LINES);
    code::snippet(snippet, is_folded, &|case| marks(snippet, case, group, lesson))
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
