//! Wasm as text for a reader, in which each instruction explains itself. www/code.css styles it.

mod meaning;

pub use meaning::meaning;

use crate::highlight::highlight;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use tickbench_abi::protocol::Language;

/// Past this, the page would lag with each repaint.
const MOST_EXPLAINED_LINES: usize = 2_000;

/// A case's timed loop, and what that calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The case, with its build.
    pub label: String,
    /// The case alone, for its badge.
    pub case: String,
    pub text: String,
    pub html: String,
}

/// The first word of a line, unless that is a declaration or a comment.
pub fn instruction_of(line: &str) -> Option<&str> {
    line.split_whitespace().next().filter(|word| word.starts_with(|letter: char| letter.is_ascii_lowercase()))
}

/// Storing one number is the same work whatever its type.
fn kind(name: &str) -> &str {
    if name.ends_with(".store") && !name.starts_with("v128") { "store" } else { name }
}

/// Writes instructions. A keyboard stops only at the first of each kind, and a tap opens any.
pub struct Explainer<'a> {
    met: BTreeSet<&'a str>,
    in_other: Option<BTreeSet<&'a str>>,
}

impl<'a> Explainer<'a> {
    /// The instructions that `other` lacks will stand out.
    pub fn beside(other: Option<impl Iterator<Item = &'a str>>) -> Explainer<'a> {
        Explainer { met: BTreeSet::new(), in_other: other.map(|names| names.map(kind).collect()) }
    }

    pub fn instruction(&mut self, name: &'a str) -> Markup {
        let differs = self.in_other.as_ref().is_some_and(|other| !other.contains(kind(name)));
        let tab_order = if self.met.insert(name) { 0 } else { -1 };
        html! { span.term.instruction.differs[differs] tabindex=(tab_order) data-means=(meaning(name)) { (name) } }
    }
}

impl Listing {
    /// `other` is the text that stands beside it, if any does.
    pub fn new(label: &str, text: &str, other: Option<&str>) -> Listing {
        let mut explainer = Explainer::beside(other.map(|other| other.lines().filter_map(instruction_of)));
        let html = html! { @for (number, line) in text.trim_end().lines().enumerate() {
            @let instruction = instruction_of(line).filter(|_| number < MOST_EXPLAINED_LINES);
            @match instruction.and_then(|name| Some((name, line.split_once(name)?))) {
                Some((name, (indentation, rest))) => { (indentation) (explainer.instruction(name)) (highlight(rest, Language::Wat)) }
                None => (line),
            }
            "\n"
        } };
        Listing { label: label.into(), case: label.into(), text: text.into(), html: html.into_string() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_other_listing_lacks_stands_out_and_names_stay_text() {
        let listing = Listing::new(
            "a",
            "(func $<b>\n  f64.load\n  f64.sqrt\n  f64.sqrt\n  call $<i>\n)",
            Some("f64.load\ncall $x"),
        );
        assert_eq!(listing.html.matches("differs").count(), 2);
        assert_eq!(listing.html.matches("tabindex=\"0\"").count(), 3);
        assert!(
            listing.html.contains("square root")
                && !listing.html.contains("<b>")
                && !listing.html.contains("<i>")
        );
    }
}
