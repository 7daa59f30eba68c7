//! Small pieces that several screens use.

use crate::wording;
use maud::{Markup, html};
use tickbench_exchange::outgoing::CARRIES;

pub fn option(value: impl maud::Render, label: &str, is_selected: bool) -> Markup {
    html! { option value=(value) selected[is_selected] { (label) } }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn note(text: &str) -> Markup {
    html! { p.note { (capitalised(&wording::message(text))) "." } }
}

pub fn error(text: &str) -> Markup {
    html! { p.warning.failure.listing[text.contains('\n')] role="alert" { (capitalised(&wording::message(text))) } }
}

pub fn dead_end(cause: &str) -> Markup {
    html! { h1 { "This did not open" } (error(cause)) p { a href="#/" { "Go to the start" } } }
}

/// The files and variables that a link, a record or a file carries, if any.
pub fn carried(lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() {
        div.carried { p.note { (CARRIES) } ul.note { @for line in lines { li { (line) } } } }
    } }
}
