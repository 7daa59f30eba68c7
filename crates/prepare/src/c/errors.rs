//! A compiler's errors, worded by the user's own lines as Rust's are.

use super::pieces;
use super::tokens::stray_bracket;
use std::collections::BTreeMap;
use tickbench_model::snippet::Snippet;

const MOST_ERRORS: usize = 5;
const MOST_OTHER_LINES: usize = 8;

struct Place<'a> {
    piece: &'a str,
    code: &'a str,
    line: usize,
    /// In bytes, from 1.
    column: usize,
}

impl Place<'_> {
    /// An error just past a piece, where our own code takes over, belongs to its last line.
    fn under(&self, cause: &str) -> String {
        let line = self.line.clamp(1, self.code.lines().count().max(1));
        let text = self.code.lines().nth(line - 1).unwrap_or_default();
        let indent =
            text.char_indices().take_while(|(at, _)| line < self.line || at + 1 < self.column).count();
        format!("{cause}\n{}, line {line}:\n    {text}\n    {}^", self.piece, " ".repeat(indent))
    }
}

/// `said` is what clang or gcc printed when it failed.
pub fn explain(program: &Snippet, said: &str) -> String {
    // A bracket that is left open pairs with one of ours, and the compiler would point at our code.
    if let Some(stray) = pieces(program).find_map(|(_, piece, code)| explain_brackets(piece, code)) {
        return stray;
    }
    let files: BTreeMap<String, (&str, &str)> =
        pieces(program).map(|(file, piece, code)| (file, (piece, code))).collect();
    let place_in = |said_line: &str| {
        let mut fields = said_line.splitn(4, ':');
        let &(piece, code) = files.get(fields.next()?)?;
        Some(Place {
            piece,
            code,
            line: fields.next()?.parse().ok()?,
            column: fields.next()?.parse().unwrap_or(1),
        })
    };
    // An error in a template or a macro comes with a note on where the user's code called for it.
    let first_place = || said.lines().find_map(place_in);
    let explained = |line: &str| {
        let (_, cause) = line.split_once("error: ")?;
        Some(place_in(line).or_else(first_place)?.under(cause))
    };
    let errors: Vec<String> = said.lines().filter_map(explained).take(MOST_ERRORS).collect();
    if errors.is_empty() {
        format!("the build failed: {}", said.lines().take(MOST_OTHER_LINES).collect::<Vec<_>>().join("\n"))
    } else {
        errors.join("\n\n")
    }
}

fn explain_brackets(piece: &str, code: &str) -> Option<String> {
    let (before, rest) = code.split_at(stray_bracket(code)?);
    let cause = match &rest[..1] {
        open @ ("(" | "[" | "{") => format!("this `{open}` is never closed"),
        close => format!("this `{close}` does not match what was opened"),
    };
    let (line, column) = (before.split('\n').count(), before.rsplit('\n').next()?.len() + 1);
    Some(Place { piece, code, line, column }.under(&cause))
}
