//! The Run button, the settings and the results, as every screen has them.

use super::share;
use super::widgets::{error, option};
use crate::route::Route;
use crate::state::State;
use maud::{Markup, html};
use tickbench_exchange::link::Subject;
use tickbench_model::plan::{Input, offered_settings};
use tickbench_report::document::Document;
use tickbench_report::render::Format;
use tickbench_report::render::html::{self as report, View};

/// More than this at once would make the page slow to draw.
const FIRST_ROWS: usize = 100;

pub fn view_options(state: &State) -> View {
    View { max_rows: FIRST_ROWS + state.screen.extra_rows, links_lessons: true }
}

pub fn controls(state: &State) -> Markup {
    let is_running = state.running.is_some();
    let origin = if matches!(state.route, Route::Past(_)) { "may have come" } else { "came" };
    html! {
        div.row {
            button #run .primary data-do="run" { (if is_running { "Stop" } else { "Run" }) }
            @if state.can_run_natively() { button data-do="run-natively" disabled[is_running] { "Run natively too" } }
            span { @if state.can_keep_measuring() { button data-do="keep-measuring" { "Keep measuring" } } }
            div.grow {
                span.status role="status" { @if let Some(running) = &state.running { (running.status) "…" } @else if let Some(outcome) = state.outcome() {
                    @if outcome.is_partial { "Stopped. The run is not complete." } @else { span.hidden { "Finished" } }
                } }
                @if let Some(running) = &state.running { progress value=(format!("{:.3}", running.progress)) aria-label="Progress" {} }
            }
        }
        div {
            @if let Some(cause) = &state.screen.error { (error(cause)) }
            @let subject = state.screen.unconfirmed.as_ref().map(|task| &task.link.subject);
            @if matches!(subject, Some(Subject::Snippet(snippet)) if snippet.dom) {
                div.panel role="alertdialog" aria-label="Run it in a frame?" {
                    p { b { "This code " (origin) " from a link, and uses the DOM. " } (tickbench_report::wording::FRAME_RISK) }
                    div.row { button data-do="confirm false" { "Cancel" } button data-do="confirm true" { "I have read it: run" } }
                }
            } @else if subject.is_some() {
                div.panel role="alertdialog" aria-label="Run with your rights?" {
                    p { b { "This Rust " (origin) " from a link. " } "Compiling it or running it natively happens outside the sandbox: it will run with your rights, and can read and change your files. Read it first." }
                    div.row { button data-do="confirm false" { "Cancel" } button data-do="confirm true" { "I have read it: compile and run" } }
                }
            }
        }
    }
}

/// `params` are the names that can be overridden here.
pub fn settings(state: &State, params: &[String]) -> Markup {
    let chosen = state.settings();
    let count = chosen.iter().count();
    let text_input = |name: &str, hint: &str| html! { input data-field={ "setting " (name) } value=(chosen.get(name).unwrap_or("")) placeholder=(hint) autocapitalize="off"; };
    let select = |name: &str, choices: &[&str]| {
        let value = chosen.get(name).unwrap_or("");
        html! {
            select data-field={ "setting " (name) } {
                (option("", "as declared", value.is_empty()))
                @for choice in choices { (option(*choice, choice, *choice == value)) }
                @if !value.is_empty() && !choices.contains(&value) { (option(value, value, true)) }
            }
        }
    };
    html! {
        details #settings {
            summary { "Settings" @if count > 0 { " (" (count) " set)" } }
            div.settings {
                @for name in params { label.field { b { "param " (name) } (text_input(&format!("param.{name}"), "value, value")) "Replaces its values" } }
                @for setting in offered_settings() {
                    label.field {
                        b { (setting.label) @if let Some(flag) = setting.jmh_flag { " (-" (flag) ")" } }
                        @match setting.input {
                            Input::Text(hint) => (text_input(setting.name, &hint.to_lowercase())),
                            Input::Pattern => (text_input(setting.name, "regex")),
                            Input::Choice(choices) => (select(setting.name, choices)),
                            Input::Switch(_) => (select(setting.name, &["true", "false"])),
                        }
                        (setting.help())
                    }
                }
            }
        }
    }
}

pub fn more_rows(state: &State, document: &Document) -> Markup {
    let rows: usize = document.sections.iter().map(|section| section.bars.len().max(1)).sum();
    html! { div { @if rows > view_options(state).max_rows { button data-do="more-rows" { "Show more rows" } } } }
}

pub fn export_menu(has_record: bool) -> Markup {
    html! {
        details #export .menu {
            summary { "Export as…" }
            div.row { @for format in Format::ALL { @if has_record || !format.needs_record() { button data-do={ "export " (format.name()) } { (format.name()) } } } }
        }
    }
}

pub fn results(state: &State) -> Markup {
    let options = view_options(state);
    let is_over = state.running.is_none();
    html! {
        div #results data-state=(if !is_over { "running" } else if state.outcome().is_some() { "done" } else { "empty" }) {
            @if let Some(outcome) = state.outcome() {
                @let document = &outcome.report.document;
                div { @if is_over && state.is_stale() { p #stale .warning { "These results are from before your last edit. Run again to measure it." } } }
                // A lesson shows its finding itself, beside the visitor's guess.
                @let is_told = state.lesson().is_some() && outcome.finding.is_some() && outcome.report.summary.environments.len() == 1;
                div { @if !is_told { (report::headline(document)) } }
                div { @for picture in &outcome.pictures { div.result { (report::plot(picture)) } } }
                div.stale[is_over && state.is_stale()] { (report::body(document, options)) }
                (more_rows(state, document))
                div { @if let Some(timeline) = &outcome.timeline { (report::plot(timeline)) } }
                @if is_over {
                    div.row {
                        @if outcome.link.is_some() && !outcome.to_explain.is_empty() && state.route != Route::Open && !state.is_stale() { button data-do="why" { "Why?" } }
                        @if outcome.link.is_some() { button data-do="share" { "Share with results" } }
                        @if state.route != Route::Open { button data-do="run-control" { "Check A against A" } }
                        @if outcome.record_json.is_some() { button data-do="save-record" { "Download record" } }
                        // Beside the senders' figures there is one already, which takes these in too.
                        @if state.shown_link().is_none_or(|link| link.runs.is_empty()) { (export_menu(outcome.record_json.is_some())) }
                    }
                }
            }
        }
        div { (super::code::why(state)) }
        (share::panel(state))
    }
}
