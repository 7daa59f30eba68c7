//! Prose with the names of cases set apart, so that each format can mark them in its own way.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sentence(pub Vec<Span>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Span {
    Prose(String),
    Name(String),
}

/// Joins text and other sentences.
macro_rules! sentence {
    ($($piece:expr),* $(,)?) => {
        $crate::sentence::Sentence([$($crate::sentence::Sentence::from($piece).0),*].concat())
    };
}
pub(crate) use sentence;

/// A list names this many, and counts the rest.
const MAX_LISTED: usize = 5;

pub fn name(text: &str) -> Sentence {
    Sentence(vec![Span::Name(text.to_owned())])
}

/// Each piece, and whether it stood between two backticks. One that has no partner stays as it is.
pub fn split_at_backticks(text: &str) -> Vec<(&str, bool)> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some((before, quoted)) = rest.split_once('`')
        && let Some((code, after)) = quoted.split_once('`')
    {
        pieces.extend([(before, false), (code, true)]);
        rest = after;
    }
    pieces.push((rest, false));
    pieces
}

/// Reads text that has its names in backticks.
pub fn with_names(text: &str) -> Sentence {
    let span = |(text, is_name): (&str, bool)| {
        if is_name { Span::Name(text.into()) } else { Span::Prose(text.into()) }
    };
    Sentence(split_at_backticks(text).into_iter().map(span).collect())
}

/// As "a", "a and b" or "a, b and c".
pub fn list(items: impl IntoIterator<Item = Sentence>) -> Sentence {
    let mut items: Vec<Sentence> = items.into_iter().collect();
    if items.len() > MAX_LISTED + 1 {
        let more = items.drain(MAX_LISTED..).count();
        items.push(format!("{more} more").into());
    }
    let Some(last) = items.pop() else { return Sentence::default() };
    match items.into_iter().reduce(|list, item| sentence![list, ", ", item]) {
        Some(others) => sentence![others, " and ", last],
        None => last,
    }
}

impl From<String> for Sentence {
    fn from(text: String) -> Sentence {
        Sentence(vec![Span::Prose(text)])
    }
}

impl From<&str> for Sentence {
    fn from(text: &str) -> Sentence {
        text.to_owned().into()
    }
}

/// As plain text, with names in backticks.
impl fmt::Display for Sentence {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|span| match span {
            Span::Prose(text) => out.write_str(text),
            Span::Name(name) => write!(out, "`{name}`"),
        })
    }
}
