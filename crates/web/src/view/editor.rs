//! The editor.

use super::widgets::option;
use super::{code, pages, run};
use crate::draft::Removed;
use crate::state::State;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::{Snippet, SnippetCase};
use tickbench_report::highlight::highlight;

const LANGUAGES: [(Language, &str, &str); 3] =
    [(Language::Js, "js", "JavaScript"), (Language::Wat, "wat", "WAT"), (Language::Rust, "rust", "Rust")];

pub fn view(state: &State) -> Markup {
    let (id, draft) = &state.draft;
    let snippet = &draft.snippet;
    let is_rust = snippet.language == Language::Rust;
    let is_offered = |language: Language| language != Language::Rust || state.local.is_some() || is_rust;
    let title_of = |snippet: &Snippet| {
        if snippet.title.is_empty() { "Untitled".to_owned() } else { snippet.title.clone() }
    };
    let setup_error = snippet
        .cases
        .iter()
        .find_map(|case| error_of(state, case).filter(|error| error.starts_with("setup ")));
    html! {
        h1.hidden { "Editor" }
        div.row {
            input.grow data-field="title" aria-label="Title" placeholder="Title" value=(snippet.title);
            select data-field="language" aria-label="Language" {
                @for (language, code, name) in LANGUAGES { @if is_offered(language) { (option(code, name, language == snippet.language)) } }
            }
            select data-field="example" aria-label="Start from an example" {
                (option("", "New from an example…", true))
                @for (index, example) in state.course.examples.iter().enumerate() { @if is_offered(example.language) { (option(index, &example.title, false)) } }
            }
        }
        p.note { (match snippet.language {
            Language::Js => "A case is a function body: return its result, and await if you like. The first case is the baseline.",
            Language::Wat => "A case is a module whose export \"bench\" is one operation. The first case is the baseline.",
            Language::Rust => "A case is a closure body that ends in its result. black_box is in scope. The first case is the baseline.",
        }) }
        div.panes { div.pane {
            header { b { "setup, not timed" } }
            (text_editor("setup", "Setup", &snippet.setup, if is_rust { Language::Rust } else { Language::Js }, setup_error))
        } }
        label.field { "Params, one on each line, as len = 100, 10000" textarea.plain data-field="params" rows=(draft.params.lines().count().max(1)) spellcheck="false" { "\n" (draft.params) } }
        div #cases .panes { @for (index, shown) in snippet.cases.iter().enumerate() { (case(state, snippet, index, shown)) } }
        div.row {
            button data-do="add-case" { "Add a case" }
            span { @match state.undo.last() {
                Some((_, Removed::Case(_, case))) => button data-do="undo" { "Undo: put back " (case.name) },
                Some((_, Removed::Draft(draft))) => button data-do="undo" { "Undo: put back " (title_of(&draft.snippet)) },
                None => {}
            } }
            span #editor-keys .note { "Ctrl or ⌘ and Enter runs. Tab indents; Esc then Tab leaves a field." }
        }
        (code::wasm(state))
        (run::controls(state))
        (run::results(state))
        (run::settings(state, &[]))
        div.row {
            button data-do="share" { "Share" }
            button data-do="save-snippet" { "Save as a file" }
            (pages::file_button("Open a file", false))
            @if state.kept.drafts.contains_key(id) {
                select data-field="draft" aria-label="Your drafts" {
                    @for (other, kept) in state.kept.drafts.iter().rev() { (option(other, &format!("Draft: {}", title_of(&kept.snippet)), other == id)) }
                }
                button data-do="delete-draft" { "Delete draft" }
            }
        }
        (pages::history(state))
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
    let button = |action: &str, target: usize, label: &str, symbol: &str, is_enabled: bool| {
        html! { button.quiet data-do={ (action) " " (target) } aria-label={ (label) " " (case.name) } title=(label) disabled[!is_enabled] { (symbol) } }
    };
    html! {
        div.pane {
            header {
                input data-field={ "case-name " (index) } aria-label={ "Name of case " (index + 1) } value=(case.name);
                @if language == Language::Rust { (code::wasm_button(&case.name)) } @else {
                    select data-field={ "case-language " (index) } aria-label={ "Language of " (case.name) } {
                        @for (choice, code, _) in &LANGUAGES[..2] { (option(code, code, *choice == language)) }
                    }
                }
                (button("move-case-up", index, "Move earlier", "↑", index > 0))
                (button("move-case-up", index + 1, "Move later", "↓", index + 1 < snippet.cases.len()))
                (button("add-case", index, "Duplicate", "copy", true))
                (button("remove-case", index, "Remove", "✕", true))
            }
            (text_editor(&format!("case-code {index}"), &format!("Code of {}", case.name), &case.code, language, error_of(state, case).filter(|error| !error.starts_with("setup "))))
        }
    }
}

fn text_editor(field: &str, label: &str, text: &str, language: Language, error: Option<&str>) -> Markup {
    let faulty_line = error.and_then(|error| {
        error
            .trim_start_matches("setup ")
            .strip_prefix("line ")?
            .split([':', ','])
            .next()?
            .parse::<usize>()
            .ok()
    });
    html! {
        div.editor {
            pre.lines aria-hidden="true" { @for line in 1..=text.split('\n').count() { @if Some(line) == faulty_line { mark { (line) } } @else { (line) } "\n" } }
            pre.text aria-hidden="true" { code { (highlight(text, language)) " " } }
            // The parser drops one line break after the tag, which must not be the user's.
            textarea.code data-field=(field) aria-label=(label) aria-describedby="editor-keys" spellcheck="false" autocapitalize="off" autocorrect="off" wrap="off" cols="1" { "\n" (text) }
        }
        @if let Some(error) = error { p.warning.failure { (error) } }
    }
}
