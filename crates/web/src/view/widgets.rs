//! Small pieces that several screens use.

use maud::{Markup, html};

pub fn option(value: impl maud::Render, label: &str, is_selected: bool) -> Markup {
    html! { option value=(value) selected[is_selected] { (label) } }
}

pub fn error(text: &str) -> Markup {
    let mut letters = text.chars();
    let sentence: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    html! { p.warning.failure.listing[text.contains('\n')] role="alert" { (sentence) } }
}

pub fn dead_end(cause: &str) -> Markup {
    html! { h1 { "This did not open" } (error(cause)) p { a href="#/" { "Go to the start" } } }
}
