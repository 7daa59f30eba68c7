//! A link that someone sent, or a compiled suite. Nothing runs until Run is pressed.

use super::widgets::{badges, carried, dead_end, error, local_time, note};
use super::workbench::{self, Workbench};
use super::{code, room, run};
use crate::route::{LessonRoute, Route};
use crate::state::State;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_exchange::link::{Link, Subject};
use tickbench_exchange::{outgoing, shared};
use tickbench_report::render::html as report;
use tickbench_report::{numbers, wording};

const MAX_LISTED_CASES: usize = 200;

pub fn view(state: &State) -> Markup {
    let Some(link) = state.shown_link() else { return without_link(state) };
    let is_shared = matches!(state.route, Route::Shared(_));
    let title = state.title_of(link);
    let params = match &link.subject {
        Subject::Snippet(snippet) => snippet.params.keys().map(String::as_str).collect(),
        _ => Vec::new(),
    };
    let is_own = matches!(state.route, Route::Past(_));
    let heading = html! { div { (eyebrow(state)) h1 { (shared::shown_title(title)) } } };
    let actions = html! { @if matches!(link.subject, Subject::Snippet(_)) { button.needs-site data-do="edit" { "Edit a copy" } } };
    let code = html! {
        div { @if let Some(said) = state.local.as_ref().and_then(|local| local.build_error.as_ref()).filter(|_| state.is_showing_served()) {
            p.warning { "The last change did not build, so this is the build before it." }
            div.panes { (code::pane(html! { b { "cargo" } }, said, Language::Wat)) }
        } }
        div { @if !link.not_understood.is_empty() { p.warning { (wording::not_understood(link.not_understood.iter().map(String::as_str))) } } }
        div { (subject(state, link, is_shared)) }
        div #carried { (carried(&outgoing::listing(link))) }
        (run::settings(state, &params, html! {}))
    };
    let can_run = link.lack_of_module().is_none();
    let preamble = html! {
        div { @if can_run && state.outcome().is_none() { p.note {
            "Nothing runs until you press Run."
            @if !matches!(&link.subject, Subject::Snippet(snippet) if snippet.dom) { " It runs in a sandbox, without the network or your data." }
        } } }
        div #senders { @if let Some(mut shown) = state.senders_report() {
            @let () = shown.document.context.retain(|line| !is_own || line != shared::FROM_A_LINK);
            @let view = run::view_options(state);
            (report::headline(&shown.document, &view))
            (report::body(&shown.document, &view))
            (run::more_rows(state, &shown.document))
            @if state.outcome().is_some() { h2 { "On this device" } }
        } }
        div { @if state.is_showing_served() { (room::board(state)) } }
    };
    workbench::view(state, Workbench { heading, actions, can_run, code, preamble })
}

fn eyebrow(state: &State) -> Markup {
    html! { p.eyebrow { @match state.route {
        Route::Past(id) => { "Your run of " (local_time(state, state.outcome().map_or(id, |outcome| outcome.started_unix_ms))) }
        Route::Shared(_) => "Shared with you",
        _ => "Suite",
    } } }
}

fn without_link(state: &State) -> Markup {
    match (&state.shared, &state.screen.error, state.outcome()) {
        (Some(Err(cause)), ..) => dead_end(&format!("{cause}.")),
        (_, Some(cause), _) => dead_end(&format!("{cause}.")),
        // Its code was too big for its record.
        (.., Some(outcome)) => {
            html! { (eyebrow(state)) h1 { (outcome.report.document.title) } (run::results(state)) }
        }
        _ if state.is_suite_loading || state.route != Route::Suite => html! { p.note { "Loading…" } },
        _ => dead_end("No suite is open. Drop a .wasm suite on this page."),
    }
}

fn subject(state: &State, link: &Link, is_shared: bool) -> Markup {
    html! {
        @match &link.subject {
            Subject::Snippet(snippet) => {
                (code::snippet(state, snippet, "", None))
                @for (name, values) in &snippet.params { p.note { (name) " = " (values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")) } }
                @if is_shared && link.module.is_some() && link.is_compiled_snippet() {
                    p.warning { "Run uses a module that was built by the sender. This page cannot check that it matches the source above." }
                }
                @if link.lacks_rust_build() && state.local.is_none() { p #source-only .warning { (crate::wording::message(shared::SOURCE_ONLY)) } }
            }
            Subject::Lesson { slug, knobs, code: checksum } => @match state.course.lesson(slug) {
                Ok(lesson) => {
                    @if *checksum != lesson.code_checksum { p.warning { "The sender ran another version of this lesson's code, so their results are not merged with yours." } }
                    @for (group, snippet) in lesson.shown_code(knobs).into_iter().take(1) { (code::snippet(state, snippet, group, Some(lesson))) }
                    @if !knobs.is_empty() { p.note { "Knobs: " (numbers::params(knobs)) } }
                    p.needs-site { a href=(LessonRoute { slug: slug.clone(), values: knobs.clone().into_iter().collect(), ..LessonRoute::default() }.fragment()) { "Open the whole lesson" } }
                }
                Err(cause) => (error(&cause.to_string())),
            },
            Subject::Course => p { "Benchmarks of the course" @if let Some(filter) = link.settings.get("filter") { " that match " code { (filter) } } "." },
            Subject::Suite(_) if link.module.is_none() => @if !state.is_suite_loading { (note(link.lack_of_module().unwrap_or_default())) },
            Subject::Suite(_) => {
                p { "A compiled suite of " (numbers::bytes(link.module.as_ref().map_or(0, Vec::len) as f64)) @if is_shared { ", built by the sender" } "." }
                @let listed = state.suite.iter().filter(|_| !is_shared).flat_map(|suite| suite.cases.clone());
                @let ran = state.outcome().iter().flat_map(|outcome| &outcome.report.summary.results).map(|line| line.name.clone()).filter(|_| is_shared).collect::<std::collections::BTreeSet<_>>();
                @let badges = badges(state);
                div #cases .panes { @for case in listed.chain(ran).take(MAX_LISTED_CASES) { div.pane { header { b { (badges.icon(&case)) (case) } (code::wasm_button(&case)) } } } }
                @if let Some(source) = shared::source_of_suite(link) {
                    (source)
                    @if is_shared { p.note { "This page cannot check that the module was built from that." } }
                }
            }
        }
    }
}
