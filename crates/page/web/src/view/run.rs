//! The Run button, the settings and the results, as every screen has them.

use super::widgets::{badges, carried, error, local_time, option};
use super::{pictures, share};
use crate::effect::PNG;
use crate::route::Route;
use crate::state::{Standing, State};
use maud::{Markup, html};
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::outgoing::listing;
use tickbench_exchange::shared;
use tickbench_model::plan::{Input, Setting, offered_settings};
use tickbench_report::document::Document;
use tickbench_report::render::Format;
use tickbench_report::render::html::{self as report, View};

/// The settings that are in view before more are asked for.
const FIRST_SETTINGS: [&str; 2] = ["preset", "budget"];

fn max_rows(state: &State) -> usize {
    shared::FIRST_ROWS + state.screen.extra_rows
}

pub fn view_options(state: &State) -> View {
    View { max_rows: max_rows(state), links_lessons: state.has_course(), badges: badges(state) }
}

pub fn controls(state: &State) -> Markup {
    html! { div.row { (buttons(state)) (status(state)) } (alerts(state)) }
}

pub fn buttons(state: &State) -> Markup {
    let is_running = state.running.is_some();
    html! {
        button #run .primary data-do="run" { (if is_running { "Stop" } else { "Run" }) }
        @if state.can_run_natively() { button data-do="run-natively" disabled[is_running] { "Run natively too" } }
    }
}

pub fn status(state: &State) -> Markup {
    html! {
        div.grow {
            span.status role="status" { @if let Some(running) = &state.running { (running.status) "…" }
            @else if state.screen.was_stopped {
                "Stopped." @if let Some(earlier) = state.outcome() { " These results are from your run of " (local_time(state, earlier.started_unix_ms)) "." }
            }
            @else if let Some(outcome) = state.outcome() {
                @if outcome.is_partial { "Stopped. The run is not complete." }
                @else if state.screen.is_outcome_earlier && state.lesson().is_some() { "From your run of " (local_time(state, outcome.started_unix_ms)) "." }
                @else { span.hidden { "Finished" } }
            } }
            @if let Some(running) = &state.running { progress value=(format!("{:.3}", running.progress)) aria-label="Progress" {} }
            span { @if state.can_keep_measuring() { " " button data-do="keep-measuring" { "Keep measuring" } } }
        }
    }
}

/// Why it did not run, or what it asks first.
pub fn alerts(state: &State) -> Markup {
    let origin = if matches!(state.route, Route::Past(_)) { "may have come" } else { "came" };
    html! {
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
                    p { b { "This code " (origin) " from a link. " } "Compiling it or running it natively happens outside the sandbox: it will run with your rights, and can read and change your files. Read it first." }
                    div.row { button data-do="confirm false" { "Cancel" } button data-do="confirm true" { "I have read it: compile and run" } }
                }
            }
        }
    }
}

/// `params` are the names that can be overridden here, and `own` are more fields of the screen's.
pub fn settings(state: &State, params: &[&str], own: Markup) -> Markup {
    let chosen = state.settings();
    let is_first = |name: &str| state.is_workbench() && FIRST_SETTINGS.contains(&name);
    let count = chosen.iter().filter(|(name, _)| !is_first(name)).count();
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
    let field = |setting: &Setting| {
        html! {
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
    };
    html! {
        div.settings { @for setting in offered_settings().filter(|setting| is_first(setting.name)) { (field(setting)) } }
        details #settings {
            summary { (if state.is_workbench() { "More settings" } else { "Settings" }) @if count > 0 { " (" (count) " set)" } }
            div.settings {
                @for name in params { label.field { b { "param " (name) } (text_input(&format!("param.{name}"), "value, value")) "Replaces its values" } }
                (own)
                @for setting in offered_settings().filter(|setting| !is_first(setting.name)) { (field(setting)) }
            }
        }
    }
}

pub fn more_rows(state: &State, document: &Document) -> Markup {
    let rows: usize = document.sections.iter().map(|section| section.bars.len().max(1)).sum();
    html! { div { @if rows > max_rows(state) { button data-do="more-rows" { "Show more rows" } } } }
}

/// What the snippet on the screen carries as a file.
pub fn listing_of_snippet(state: &State) -> Vec<String> {
    let subject = match state.shown_link() {
        Some(link) => link.subject.clone(),
        None => Subject::Snippet(state.draft.1.snippet.clone()),
    };
    listing(&Link::new(subject, None, Default::default()))
}

fn listing_of_file(state: &State) -> Vec<String> {
    match (state.shown_link(), state.outcome()) {
        (Some(link), _) => listing(link),
        (None, Some(outcome)) if state.route != Route::Editor => outcome.carried.clone(),
        _ => listing_of_snippet(state),
    }
}

/// Share, and one menu of all that can be saved.
pub fn share_and_export(state: &State) -> Markup {
    let has_senders = state.shown_link().is_some_and(|link| !link.runs.is_empty());
    let outcome = state.outcome().filter(|_| state.running.is_none());
    let has_record = outcome.is_some_and(|outcome| outcome.record_json.is_some());
    let has_snippet = state.route == Route::Editor
        || matches!(state.shown_link().map(|link| &link.subject), Some(Subject::Snippet(_)));
    let is_offered =
        |format: &&Format| **format != Format::Svg && (!format.needs_record() || has_record && !has_senders);
    if state.standing == Standing::File {
        return html! { button data-do="save-file" disabled[outcome.is_none()] { "Save with your results" } };
    }
    let has_link = state.is_workbench() || outcome.is_some_and(|outcome| outcome.link.is_some());
    html! {
        span { @if has_link { button data-do="share" disabled[state.running.is_some()] title=[state.running.is_some().then_some("Stop the run, or let it end, to share it")] { "Share" } } }
        details #export .menu {
            summary.button { "Export" }
            div.items {
                @if has_link && state.running.is_none() { div { button data-do="save-file" { "One file that runs anywhere" } (carried(&listing_of_file(state))) } }
                @if has_senders || outcome.is_some() {
                    button data-do={ "export " (PNG) } { "Chart as PNG" }
                    button data-do="export svg" { "Chart as SVG" }
                    @for format in Format::ALL.iter().filter(is_offered) { button data-do={ "export " (format.name()) } { "Results as " (format.name()) } }
                } @else { p.note { "Run it, and its chart and results can be saved here." } }
                @if has_record { div { button data-do="save-record" { "Record, with every batch" } (carried(outcome.map_or(&[], |outcome| &outcome.carried))) } }
                @if has_snippet { div { button data-do="save-snippet" { "Code as a snippet file" } (carried(&listing_of_snippet(state))) } }
            }
        }
    }
}

/// For a screen that has no toolbar.
pub fn results(state: &State) -> Markup {
    html! { (figures(state)) (share::panel(state)) }
}

pub fn figures(state: &State) -> Markup {
    let options = view_options(state);
    let is_over = state.running.is_none();
    html! {
        div #results data-state=(if !is_over { "running" } else if state.outcome().is_some() { "done" } else { "empty" }) {
            @if let Some(outcome) = state.outcome() {
                @let document = &outcome.report.document;
                div { @if is_over && state.is_stale() { p #stale .warning { "These results are from before your last edit. Run again to measure it." } } }
                // A lesson shows its finding itself, beside the visitor's guess.
                @let is_told = state.lesson().is_some() && outcome.finding.is_some() && outcome.report.summary.environments.len() == 1;
                div { @if !is_told { (report::headline(document, &options)) } }
                div.stale[is_over && state.is_stale()] { (report::body(document, &options)) }
                (more_rows(state, document))
                div { @if let Some(timeline) = &outcome.timeline { (report::plot(timeline, &options)) } }
                @if is_over {
                    div.row {
                        @if outcome.link.is_some() && !outcome.to_explain.is_empty() && state.route != Route::Open && !state.is_stale() { button.needs-site data-do="why" { "Why?" } }
                        @if state.route != Route::Open { button data-do="run-control" { "Check A against A" } }
                        @if outcome.record_json.is_some() && outcome.timeline.is_some() { button.needs-site data-do="replay" { "Replay" } }
                        @if !state.is_workbench() { (share_and_export(state)) }
                    }
                }
            }
        }
        (pictures::replay(state))
        div { (super::code::why(state)) }
    }
}
