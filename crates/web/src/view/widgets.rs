//! Small pieces that several screens use.

use maud::{Markup, html};

pub fn option(value: impl maud::Render, label: &str, is_selected: bool) -> Markup {
    html! { option value=(value) selected[is_selected] { (label) } }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn note(text: &str) -> Markup {
    html! { p.note { (capitalised(text)) "." } }
}

pub fn error(text: &str) -> Markup {
    html! { p.warning.failure.listing[text.contains('\n')] role="alert" { (capitalised(text)) } }
}

pub fn dead_end(cause: &str) -> Markup {
    html! { h1 { "This did not open" } (error(cause)) p { a href="#/" { "Go to the start" } } }
}

/// The files and variables that a module carries, if any.
pub fn carried(module: Option<&[u8]>) -> Markup {
    let lines = module.map(tickbench_exchange::shared::carried_lines).unwrap_or_default();
    html! { @if !lines.is_empty() {
        div #carried { p.note { (tickbench_exchange::shared::CARRIES) } ul.note { @for line in &lines { li { (line) } } } }
    } }
}
