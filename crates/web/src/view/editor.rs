//! The editor.

use super::widgets::option;
use super::{code, history, pages, run};
use crate::state::State;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::highlight::highlight;

const LANGUAGES: [(Language, &str, &str); 4] = [
    (Language::Js, "js", "JavaScript"),
    (Language::Ts, "ts", "TypeScript"),
    (Language::Wat, "wat", "WAT"),
    (Language::Rust, "rust", "Rust"),
];

pub fn view(state: &State) -> Markup {
    let (id, draft) = &state.draft;
    let snippet = &draft.snippet;
    let is_rust = snippet.language == Language::Rust;
    let is_offered = |language: Language| language != Language::Rust || state.local.is_some() || is_rust;
    let setup_error = snippet
        .cases
        .iter()
        .find_map(|case| error_of(state, case).filter(|error| error.starts_with("setup ")));
    let setup_error = setup_error.map(Fault::of_run).or(Fault::of_compiler(state, "setup"));
    html! {
        h1.hidden { "Editor" }
        div.row {
            input.grow id=(field_id(state, "title")) data-field="title" aria-label="Title" placeholder="Title" value=(snippet.title);
            select data-field="language" aria-label="Language" {
                @for (language, code, name) in LANGUAGES { @if is_offered(language) { (option(code, name, language == snippet.language)) } }
            }
            select data-field="example" aria-label="Start from an example" {
                (option("", "New from an example…", true))
                @for (index, example) in state.course.examples.iter().enumerate() { @if is_offered(example.language) { (option(index, &example.title, false)) } }
            }
        }
        p.note { (match snippet.language {
            Language::Js | Language::Ts => "A case is a function body: end it with its result, and await if you like. The first case is the baseline.",
            Language::Wat => "A case is a module whose export \"bench\" is one operation. The first case is the baseline.",
            Language::Rust => "A case is a closure body that ends in its result. black_box is in scope. The first case is the baseline.",
        }) }
        div.panes { div.pane {
            header { b { "setup, not timed" } }
            (text_editor(state, "setup", "Setup", &snippet.setup, if is_rust { Language::Rust } else { Language::Js }, setup_error))
        } }
        // What is set stays in view, since it would keep Rust from running.
        div { @if !is_rust || snippet.dom || !snippet.each.is_empty() || !snippet.html.is_empty() { (script_options(state, snippet)) } }
        div.row.params {
            label.field.grow { "Params, one on each line, as len = 100, 10k" textarea.plain id=(field_id(state, "params")) data-field="params" rows=(draft.params.lines().count().max(1)) spellcheck="false" { "\n" (draft.params) } }
            @if !draft.params.trim().is_empty() || snippet.elements.is_some() || snippet.bytes.is_some() {
                (counting_param(state, "elements", snippet.elements.as_deref()))
                (counting_param(state, "bytes", snippet.bytes.as_deref()))
            }
        }
        div #cases .panes { @for (index, shown) in snippet.cases.iter().enumerate() { (case(state, snippet, index, shown)) } }
        div.row {
            button data-do="add-case" { "Add a case" }
            span { @if let Some((_, removed)) = state.removed.last() { button data-do="undo" { "Undo: put back " (removed.name()) } } }
            span #editor-keys .note { "Ctrl or ⌘ and Enter runs. Tab indents; Esc then Tab leaves a field." }
        }
        (code::wasm(state))
        (run::controls(state))
        (run::results(state))
        (run::settings(state, &[]))
        div.row {
            button data-do="share code" { "Share" }
            button data-do="save-snippet" { "Save as a file" }
            (pages::file_button("Open a file", false))
            @if state.kept.live_drafts().any(|(other, _)| other == id) {
                select data-field="draft" aria-label="Your drafts" {
                    @for (other, kept) in state.kept.live_drafts().rev() { (option(other, &format!("Draft: {}, {}", kept.title(), history::local_time(state, *other)), other == id)) }
                }
                button data-do="delete-draft" { "Delete draft" }
            }
            @if let Some(deleted) = state.screen.deleted_draft { button data-do={ "restore-draft " (deleted) } { "Undo delete" } }
        }
        (history::view(state))
    }
}

/// Libraries, each call's input and the DOM. They are folded away until one is used.
fn script_options(state: &State, snippet: &Snippet) -> Markup {
    let each_error = snippet
        .cases
        .iter()
        .find_map(|case| error_of(state, case).filter(|error| error.starts_with("each ")));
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
            summary { "Fresh input, the DOM and libraries" }
            div.panes {
                div.pane {
                    header { b { "each: makes every call's input, not timed" } }
                    (text_editor(state, "each", "Each", &snippet.each, Language::Js, each_error.map(Fault::of_run)))
                }
                @if snippet.dom || !snippet.html.is_empty() { div.pane { header { b { "html: the frame's body" } } (text_editor(state, "html", "HTML", &snippet.html, Language::Js, None)) } }
            }
            div.row {
                label.field {
                    "Each fork is"
                    select data-field="frame" {
                        (option("worker", "a worker", frame == "worker"))
                        (option("dom", "a frame (dom = true)", frame == "dom"))
                        (option("layout", "a frame, with style and layout timed", frame == "layout"))
                    }
                }
                span.note.grow { "For a library, drop its .js file on the page, or import it in the setup from a URL with its version." }
            }
        }
    }
}

fn error_of<'a>(state: &'a State, case: &SnippetCase) -> Option<&'a str> {
    state
        .outcome()?
        .report
        .summary
        .results
        .iter()
        .filter(|line| line.name == case.name)
        .find_map(|line| line.error.as_deref())
}

fn case(state: &State, snippet: &Snippet, index: usize, case: &SnippetCase) -> Markup {
    let language = snippet.language_of(case);
    let fault = Fault::of_compiler(state, &case.name).or(error_of(state, case)
        .filter(|error| !error.starts_with("setup ") && !error.starts_with("each "))
        .map(Fault::of_run));
    let button = |action: &str, target: usize, label: &str, symbol: &str, is_enabled: bool| {
        html! { button.quiet data-do={ (action) " " (target) } aria-label={ (label) " " (case.name) } title=(label) disabled[!is_enabled] { (symbol) } }
    };
    html! {
        div.pane {
            header {
                input id=(field_id(state, &format!("case-name {index}"))) data-field={ "case-name " (index) } aria-label={ "Name of case " (index + 1) } value=(case.name);
                @if language == Language::Rust { (code::wasm_button(&case.name)) } @else {
                    select data-field={ "case-language " (index) } aria-label={ "Language of " (case.name) } {
                        @for (choice, code, _) in &LANGUAGES[..3] { (option(code, code, *choice == language)) }
                    }
                }
                (button("move-case-up", index, "Move earlier", "↑", index > 0))
                (button("move-case-up", index + 1, "Move later", "↓", index + 1 < snippet.cases.len()))
                (button("add-case", index, "Duplicate", "copy", true))
                (button("remove-case", index, "Remove", "✕", true))
            }
            div { @if !case.each.is_empty() || state.edited_eaches.contains(&index) {
                (text_editor(state, &format!("case-each {index}"), &format!("Each of {}", case.name), &case.each, language, None))
            } }
            (text_editor(state, &format!("case-code {index}"), &format!("Code of {}", case.name), &case.code, language, fault))
        }
    }
}

/// What went wrong in one piece of code.
struct Fault<'a> {
    line: Option<usize>,
    /// The compiler's words stand under the Run button instead.
    message: Option<&'a str>,
}

fn leading_number(text: &str) -> Option<usize> {
    text.split([':', ',']).next()?.parse().ok()
}

impl<'a> Fault<'a> {
    fn of_run(message: &'a str) -> Fault<'a> {
        Fault {
            line: message
                .trim_start_matches("setup ")
                .trim_start_matches("each ")
                .strip_prefix("line ")
                .and_then(leading_number),
            message: Some(message),
        }
    }

    fn of_compiler(state: &State, piece: &str) -> Option<Fault<'a>> {
        let (_, rest) = state.screen.error.as_ref()?.split_once(&format!("\n{piece}, line "))?;
        Some(Fault { line: leading_number(rest), message: None })
    }
}

/// Which param counts the bytes or elements of one call, for throughput.
fn counting_param(state: &State, unit: &str, chosen: Option<&str>) -> Markup {
    let params = state.draft.1.finished().map(|snippet| snippet.params).unwrap_or_default();
    html! {
        label.field {
            "Param that counts " (unit)
            select data-field=(unit) {
                (option("", "none", chosen.is_none()))
                @for name in params.keys() { (option(name, name, Some(name.as_str()) == chosen)) }
                @if let Some(missing) = chosen.filter(|name| !params.contains_key(*name)) { (option(missing, &format!("{missing} (no such param)"), true)) }
            }
        }
    }
}

/// A new id makes a new element, which has nothing to undo.
fn field_id(state: &State, field: &str) -> String {
    format!("{}-{}", field.replace(' ', "-"), state.arrangement)
}

fn text_editor(
    state: &State,
    field: &str,
    label: &str,
    text: &str,
    language: Language,
    fault: Option<Fault>,
) -> Markup {
    let (faulty_line, error) = fault.map_or((None, None), |fault| (fault.line, fault.message));
    html! {
        div.editor {
            pre.lines aria-hidden="true" { @for line in 1..=text.split('\n').count() { @if Some(line) == faulty_line { mark { (line) } } @else { (line) } "\n" } }
            pre.text aria-hidden="true" { code { (highlight(text, language)) " " } }
            // The parser drops one line break after the tag, which must not be the user's.
            textarea.code id=(field_id(state, field)) data-field=(field) aria-label=(label) aria-describedby="editor-keys" spellcheck="false" autocapitalize="off" autocorrect="off" wrap="off" cols="1" { "\n" (text) }
        }
        @if let Some(error) = error { p.warning.failure { (error) } }
    }
}
