//! Code to read: a snippet's cases side by side, and their wasm.

use super::widgets::badges;
use crate::state::State;
use crate::wording;
use maud::{Markup, PreEscaped, html};
use tickbench_abi::protocol::Language;
use tickbench_course::Lesson;
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::listing::Listing;
use tickbench_report::render::{Badges, code};

pub use code::{pane, setup};

/// A lesson's helpers are folded away past this, so that its cases stay in view.
const MAX_OPEN_SETUP_LINES: usize = 8;

fn header(
    badges: &Badges,
    snippet: &Snippet,
    case: &SnippetCase,
    group: &str,
    lesson: Option<&Lesson>,
) -> Markup {
    let name = if group.is_empty() { case.name.clone() } else { format!("{group}/{}", case.name) };
    html! {
        (code::name(case, &name, badges))
        @if lesson.is_some_and(|lesson| lesson.wrong.contains(&name)) { span.tag.wrong { "✗ wrong" } }
        @if lesson.is_some_and(|lesson| lesson.right.contains(&name)) { span.tag { "✓ right" } }
        @if snippet.language_of(case).is_compiled() { (wasm_button(&name)) }
    }
}

pub fn case(state: &State, snippet: &Snippet, case: &SnippetCase, group: &str) -> Markup {
    code::case(snippet, case, &|case| header(&badges(state), snippet, case, group, None))
}

pub fn wasm_button(case: &str) -> Markup {
    html! { button.quiet.needs-site data-do={ "show-code " (case) } aria-label={ "Show the wasm of " (case) } { "wasm" } }
}

/// `group` is empty outside the course. With `lesson`, its wrong and right cases are marked.
pub fn snippet(state: &State, snippet: &Snippet, group: &str, lesson: Option<&Lesson>) -> Markup {
    let is_folded = !group.is_empty()
        && (snippet.language == Language::Rust || snippet.setup.lines().count() > MAX_OPEN_SETUP_LINES);
    let badges = badges(state);
    code::snippet(snippet, is_folded, &|case| header(&badges, snippet, case, group, lesson))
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
                p.note { "They are counted exactly. Where equal counts take unequal times, the processor is waiting: for an earlier result, for memory, or after a branch that it guessed wrong." }
            }
            @for cause in &why.failures { p.warning { (wording::message(cause)) } }
            (listings(state, &why.listings))
            @match &why.flame_graphs {
                Some(Ok(svg)) => div { (maud::PreEscaped(svg)) },
                Some(Err(cause)) => p.note { "There is no flame graph: " (wording::message(cause)) },
                None if why.is_complete => p.note { "For flame graphs, give this to " code { "tickbench profile" } "." },
                None => p.note role="status" { "Looking…" },
            }
        }
    }
}

fn listings(state: &State, shown: &[Listing]) -> Markup {
    let badges = badges(state);
    html! { @if !shown.is_empty() {
        div.panes.listings { @for listing in shown {
            div.pane { header { b { (badges.icon(&listing.case)) (listing.label) } } pre tabindex="0" { code { (PreEscaped(&listing.html)) } } }
        } }
        p.note { "Tap an instruction to see what it does." @if shown.len() > 1 { " Those that stand out are not in the other listing." } }
    } }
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
                (listings(state, shown))
            }
        }
    }
}
