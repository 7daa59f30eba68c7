//! One piece of code in the editor.

use super::faults::Fault;
use crate::state::State;
use crate::wording;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;

/// Each language, its name in a file, and its name for a reader.
pub const LANGUAGES: [(Language, &str, &str); 6] = [
    (Language::Js, "js", "JavaScript"),
    (Language::Ts, "ts", "TypeScript"),
    (Language::Wat, "wat", "WAT"),
    (Language::Rust, "rust", "Rust"),
    (Language::C, "c", "C"),
    (Language::Cpp, "cpp", "C++"),
];

/// How much of its setup each piece of code is given, for completion.
const MOST_CONTEXT_CHARS: usize = 5_000;

/// A new id makes a new element, which has nothing of another field's to undo.
pub fn field_id(state: &State, field: &str) -> String {
    format!("{}-{}", field.replace(' ', "-"), state.arrangement)
}

/// One piece of code in the draft.
pub struct Piece<'a> {
    /// It stays the same when its case is renamed or moved, and its undo history goes with it.
    pub key: &'a str,
    pub field: &'a str,
    pub label: &'a str,
    pub text: &'a str,
    pub language: Option<Language>,
    /// Code whose names it may use.
    pub context: &'a str,
    pub faults: Vec<Fault<'a>>,
}

/// The element of www/editor behaves like a form field, so the view stays a pure function of the state. Until its
/// script has loaded, it shows the text.
pub fn code_editor(
    state: &State,
    Piece { key, field, label, text, language, context, faults }: Piece,
) -> Markup {
    let language = LANGUAGES.iter().find(|known| Some(known.0) == language).map(|known| known.1);
    let marks: Vec<(usize, String)> =
        faults.iter().filter_map(|fault| Some((fault.line?, wording::message(fault.message)))).collect();
    let context: String = context.chars().take(MOST_CONTEXT_CHARS).collect();
    html! {
        code-editor id=(field_id(state, field)) data-field=(field) label=(label) piece={ (state.draft.0) " " (key) }
            language=[language] value=(text) words={ (state.draft.1.params) " " (context) }
            faults=(serde_json::to_string(&marks).unwrap_or_default()) { pre { "\n" (text) } }
        div role="status" { @if let Some(Fault { line, message }) = faults.first() {
            p.warning.failure { @if let Some(line) = line.filter(|_| !message.contains("line ")) { "line " (line) ": " } (wording::message(message)) }
        } }
    }
}
