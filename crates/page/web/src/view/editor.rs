//! The editor.

use super::faults::{self, Fault};
use super::piece::{LANGUAGES, Piece, code_editor, field_id};
use super::widgets::{carried, local_time, option};
use super::workbench::{self, Workbench};
use super::{c_files, code, history, pages, run};
use crate::compiling::Compiler;
use crate::state::State;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_model::c_files::registers_benchmarks;
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::render::Badges;

const REGISTERED_HINT: &str = "Its functions are the cases, and those with the same arguments are compared.";

pub fn view(state: &State) -> Markup {
    let snippet = &state.draft.1.snippet;
    let heading = html! {
        h1.hidden { "Editor" }
        input.title id=(field_id(state, "title")) data-field="title" aria-label="Title" placeholder="Title" value=(snippet.title);
        select data-field="language" aria-label="Language" { (language_options(state, snippet.language)) }
        select data-field="example" aria-label="Start from an example" {
            (option("", "Examples", true))
            @for (index, example) in state.course.examples.iter().enumerate() {
                @if !example.has_language(|language| !can_run(state, language)) { (option(index, &example.title, false)) }
            }
        }
    };
    let preamble = html! {
        @if state.outcome().is_none() && state.running.is_none() { p.note.hint { (if snippet.registers_cases() { REGISTERED_HINT } else { hint(snippet.language) }) " The first case is the baseline. Press Run, and the result appears here." } }
        @if uses_senders_build(state) { p.note { "A compiled case that you have not changed runs as the link's sender built it. This page cannot check that against its source." } }
    };
    workbench::view(
        state,
        Workbench { heading, actions: html! {}, can_run: true, code: draft(state), preamble },
    )
}

fn can_run(state: &State, language: Language) -> bool {
    match language {
        Language::Rust => state.local.is_some(),
        _ => !language.is_c() || state.compiler != Compiler::Absent,
    }
}

fn uses_senders_build(state: &State) -> bool {
    let Ok(snippet) = state.draft.1.finished() else { return false };
    state.builds.missing(&snippet, None).len() > state.builds.missing(&snippet, state.shown_draft()).len()
}

fn language_options(state: &State, chosen: Language) -> Markup {
    html! { @for (language, code, name) in LANGUAGES { @if can_run(state, language) || language == chosen { (option(code, name, language == chosen)) } } }
}

fn hint(language: Language) -> &'static str {
    match language {
        Language::Js | Language::Ts => {
            "A case is a function body: end it with its result, and await if you like."
        }
        Language::Wat => "A case is a module whose export \"bench\" is one operation.",
        Language::Rust => "A case is a closure body that ends in its result. black_box is in scope.",
        Language::C | Language::Cpp => {
            "A case is a function body that returns its result. The setup is at file scope, and its void setup(void) runs untimed. black_box is in scope. A Google Benchmark file can be pasted in whole."
        }
    }
}

fn draft(state: &State) -> Markup {
    let (id, draft) = &state.draft;
    let snippet = &draft.snippet;
    let has_cases = !snippet.registers_cases();
    let has_options = has_cases && snippet.has_language(|language| language != Language::Rust);
    html! {
        div { @if !snippet.setup.is_empty() || snippet.cases.iter().any(|case| case.setup.is_none()) || snippet.cases.is_empty() { (shared_setup(state)) } }
        @let badges = super::widgets::badges(state);
        div #cases { @for (index, shown) in snippet.cases.iter().enumerate() { (case(state, &badges, index, shown)) } }
        div.row {
            span { @if has_cases || !registers_benchmarks(&snippet.setup) { button data-do="add-case" { "Add a case" } } }
            span { @if let Some(removed) = draft.removed.last() { button data-do="undo" { "Undo: put back " (removed.name()) } } }
        }
        div { @if snippet.has_language(Language::is_c) || !snippet.files.is_empty() { (c_files::view(state)) } }
        div.row.params { @if has_cases || !draft.params.is_empty() {
            label.field.grow { "Params, one on each line, as len = 100, 10k" textarea.plain id=(field_id(state, "params")) data-field="params" rows=(draft.params.lines().count().max(1)) spellcheck="false" { "\n" (draft.params) } }
        } }
        (run::settings(state, &[], html! {
            (counting_param(state, "elements", snippet.elements.as_deref()))
            (counting_param(state, "bytes", snippet.bytes.as_deref()))
        }))
        // What is set stays in view, since it would keep compiled cases from running.
        div { @if has_options || snippet.dom || !snippet.each.is_empty() || !snippet.html.is_empty() { (options(state, snippet)) } }
        div { (carried(&run::listing_of_snippet(state))) }
        div.row {
            (pages::file_button("Open a file", false))
            @if state.kept.live_drafts().any(|(other, _)| other == id) {
                select.grow data-field="draft" aria-label="Your drafts" {
                    @for (other, kept) in state.kept.live_drafts().rev() { (option(other, &format!("Draft: {}, {}", kept.title(), local_time(state, *other)), other == id)) }
                }
                button data-do="delete-draft" { "Delete draft" }
            }
            @if let Some(deleted) = state.screen.deleted_draft { button data-do={ "restore-draft " (deleted) } { "Undo delete" } }
        }
        (history::view(state))
        p #editor-keys .note { "With Ctrl or ⌘: Enter runs, F finds, Space offers words. F8 goes to an error. Tab takes the offered word, or else indents; Esc then Tab leaves the code." }
    }
}

fn setup_language(language: Language) -> Language {
    if language == Language::Ts { language } else { language.of_setup() }
}

fn shared_setup(state: &State) -> Markup {
    let snippet = &state.draft.1.snippet;
    let sharers = snippet.cases.iter().filter(|case| case.setup.is_none());
    let faults = faults::of_piece(state, snippet.setup_name(), sharers, "setup ");
    let is_file = snippet.registers_cases() && registers_benchmarks(&snippet.setup);
    html! { div.pane {
        header.slim { b { (if is_file { "Google Benchmark" } else { "setup, not timed" }) } }
        (code_editor(state, Piece { key: "setup", field: "setup", label: "Setup", text: &snippet.setup, language: Some(setup_language(snippet.language)), context: "", faults }))
    } }
}

/// Libraries, each call's input and the DOM. They are folded away until one is used.
fn options(state: &State, snippet: &Snippet) -> Markup {
    let sharers = snippet.cases.iter().filter(|case| case.each.is_empty());
    let faults = faults::of_piece(state, "each", sharers, "each ");
    let is_each_c = snippet.language_of_each().is_c();
    let language =
        Some(if is_each_c || snippet.language == Language::Ts { snippet.language } else { Language::Js });
    let has_scripts = snippet.dom || snippet.has_language(|language| !language.is_compiled());
    let frame = match (snippet.dom, snippet.layout) {
        (false, _) => "worker",
        (true, false) => "dom",
        (true, true) => "layout",
    };
    html! {
        div.row {
            @for url in snippet.unfetched_urls() { button data-do={ "fetch-library " (url) } { "Fetch " (url) } }
            @for name in snippet.libraries.keys() { span.note { (name) button.quiet data-do={ "remove-library " (name) } aria-label={ "Remove " (name) } title="Remove this library" { "✕" } } }
        }
        details #script-options open[snippet.dom || !snippet.each.is_empty() || !snippet.html.is_empty()] {
            summary { (if has_scripts { "Fresh input, the DOM and libraries" } else { "Fresh input" }) }
            div.pane {
                header.slim { b { (if is_each_c { "each: fills the setup's variables before every call, not timed" } else { "each: makes every call's input, not timed" }) } }
                (code_editor(state, Piece { key: "each", field: "each", label: "Each", text: &snippet.each, language, context: &snippet.setup, faults }))
            }
            div { @if snippet.dom || !snippet.html.is_empty() { div.pane {
                header.slim { b { "html: the frame's body" } }
                (code_editor(state, Piece { key: "html", field: "html", label: "HTML", text: &snippet.html, language: None, context: "", faults: Vec::new() }))
            } } }
            @if has_scripts { div.row {
                label.field {
                    "Each fork is"
                    select data-field="frame" {
                        (option("worker", "a worker", frame == "worker"))
                        (option("dom", "a frame, with the DOM", frame == "dom"))
                        (option("layout", "a frame, with style and layout timed", frame == "layout"))
                    }
                }
                span.note.grow { "For a library, drop its .js file on the page, or import it in the setup from a URL with its version." }
            } }
        }
    }
}

/// Whether the snippet's `each` may not suit a case, since that has another language or other variables.
fn may_need_own_each(snippet: &Snippet, case: &SnippetCase) -> bool {
    let language = snippet.language_of(case);
    let takes_each = !matches!(language, Language::Rust | Language::Wat);
    takes_each
        && (language.of_setup() != snippet.language_of_each() || language.is_c() && case.setup.is_some())
}

fn case(state: &State, badges: &Badges, index: usize, case: &SnippetCase) -> Markup {
    let (draft, name) = (&state.draft.1, &case.name);
    let (language, context) = (draft.snippet.language_of(case), draft.snippet.setup_of(case));
    let button = |action: &str, target: usize, label: &str, symbol: &str, is_enabled: bool| {
        html! { button.quiet data-do={ (action) " " (target) } aria-label={ (label) " " (name) } title=(label) disabled[!is_enabled] { (symbol) } }
    };
    let piece = |kind: &str, label: &str, text: &str, language: Language, faults: Vec<Fault>| {
        let (field, label) = (format!("case-{kind} {index}"), format!("{label} of {name}"));
        let key = format!("{kind} {}", draft.case_key(index));
        let language = Some(language);
        code_editor(state, Piece { key: &key, field: &field, label: &label, text, language, context, faults })
    };
    let faults_in = |piece: &str, prefix: &str| faults::of_piece(state, piece, [case], prefix);
    html! {
        div.pane {
            header {
                span.case-badge { (badges.icon(name)) }
                input id=(field_id(state, &format!("case-name {index}"))) data-field={ "case-name " (index) } aria-label={ "Name of case " (index + 1) } value=(name);
                select data-field={ "case-language " (index) } aria-label={ "Language of " (name) } { (language_options(state, language)) }
                span.buttons {
                    span { @if language.is_compiled() { (code::wasm_button(name)) } }
                    span { @if language == Language::Rust || case.calls_iter {
                        button.quiet data-do={ "calls-iter " (index) } aria-pressed=(case.calls_iter) title="The code calls b.iter or b.iter_batched itself" { "b.iter" }
                    } }
                    (button("own-setup", index, if case.setup.is_some() { "Drop the own setup of" } else { "Give an own setup to" }, "setup", draft.can_toggle_own_setup(case)))
                    (button("move-case-up", index, "Move earlier", "↑", index > 0))
                    (button("move-case-up", index + 1, "Move later", "↓", index + 1 < draft.snippet.cases.len()))
                    (button("add-case", index, "Duplicate", "copy", true))
                    (button("remove-case", index, "Remove", "✕", true))
                }
            }
            div { @if let Some(setup) = &case.setup { div.untimed {
                span { "setup, not timed" }
                (piece("setup", "Setup", setup, setup_language(language), faults_in(&format!("setup of {name}"), "setup ")))
            } } }
            div { @if !case.each.is_empty() || state.edited_eaches.contains(&index) || may_need_own_each(&draft.snippet, case) { div.untimed {
                span { "each, not timed" }
                (piece("each", "Each", &case.each, language, if case.each.is_empty() { Vec::new() } else { faults_in(&format!("each of {name}"), "each ") }))
            } } }
            (piece("code", "Code", &case.code, language, faults_in(name, "")))
        }
    }
}

/// Which param counts the bytes or elements of one call, for throughput.
fn counting_param(state: &State, unit: &str, chosen: Option<&str>) -> Markup {
    let params = state.draft.1.finished().map(|snippet| snippet.params).unwrap_or_default();
    html! {
        label.field {
            b { (unit) }
            select data-field=(unit) {
                (option("", "none", chosen.is_none()))
                @for name in params.keys() { (option(name, name, Some(name.as_str()) == chosen)) }
                @if let Some(missing) = chosen.filter(|name| !params.contains_key(*name)) { (option(missing, &format!("{missing} (no such param)"), true)) }
            }
            "The param that counts the " (unit) " of one call"
        }
    }
}
