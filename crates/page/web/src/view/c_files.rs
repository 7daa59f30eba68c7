//! A draft's headers and sources, and its flags for the compiler.

use super::faults;
use super::piece::{Piece, code_editor, field_id};
use crate::state::State;
use maud::{Markup, html};
use tickbench_abi::protocol::Language;
use tickbench_model::c_files::way_to;
use tickbench_report::numbers;

/// Of a whole folder, only these and those with an error can be edited.
const MOST_EDITORS: usize = 12;
const LARGEST_EDITED_BYTES: usize = 200_000;

pub fn view(state: &State) -> Markup {
    let snippet = &state.draft.1.snippet;
    let has_flags = !snippet.include.is_empty() || !snippet.define.is_empty() || !snippet.standard.is_empty();
    let list = |field: &str, label: &str, lines: &[String]| {
        html! {
            label.field.grow { (label) textarea.plain id=(field_id(state, field)) data-field=(field) rows=(lines.len().max(1)) spellcheck="false" { "\n" (lines.join("\n")) } }
        }
    };
    html! {
        details #c-files open[has_flags || !snippet.files.is_empty()] {
            summary { "Headers, sources and flags" }
            p.note { "Drop files or a folder on the page. Sources are compiled, and headers can be included." }
            div { @for (position, (path, text)) in snippet.files.iter().enumerate() { (file(state, path, text, position < MOST_EDITORS)) } }
            div.row {
                (list("include", "Folders to include from, one on each line", &snippet.include))
                (list("define", "Macros, as NAME=VALUE", &snippet.define))
                label.field { "Standard" input id=(field_id(state, "standard")) data-field="standard" size="8" placeholder="c++20" value=(snippet.standard); }
            }
        }
    }
}

fn file(state: &State, path: &str, text: &str, is_among_first: bool) -> Markup {
    let name = way_to(path, &state.draft.1.snippet.folder);
    let (field, faults) = (format!("file {path}"), faults::of_piece(state, &name, [], ""));
    let (has_faults, is_small) = (!faults.is_empty(), text.len() <= LARGEST_EDITED_BYTES);
    let piece = Piece {
        key: &field,
        field: &field,
        label: &name,
        text,
        language: Some(Language::Cpp),
        context: "",
        faults,
    };
    html! { details.file open[has_faults] {
        summary {
            (name) " " span.note { (numbers::bytes(text.len() as f64)) }
            button.quiet data-do={ "remove-file " (path) } aria-label={ "Remove " (name) } title="Remove this file" { "✕" }
        }
        @if is_small && (is_among_first || has_faults) { div.pane { (code_editor(state, piece)) } } @else { p.note { "To change it, drop it again." } }
    } }
}
