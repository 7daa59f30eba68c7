//! Which line of which piece of a draft a compiler's or a run's error is about.

use crate::state::State;
use tickbench_model::snippet::SnippetCase;

/// What went wrong in one piece of code.
pub struct Fault<'a> {
    pub line: Option<usize>,
    pub message: &'a str,
}

/// The compiler's errors in a piece of code, and the first error there of the cases that use it.
pub fn of_piece<'a, 'b>(
    state: &'a State,
    piece: &str,
    users: impl IntoIterator<Item = &'b SnippetCase>,
    prefix: &str,
) -> Vec<Fault<'a>> {
    let mut faults = of_compiler(state, piece);
    faults.extend(users.into_iter().find_map(|case| of_run(state, case, prefix)));
    faults
}

fn leading_number(text: &str) -> Option<usize> {
    text.split([':', ',']).next()?.parse().ok()
}

/// A compiler's errors each have their words, and then a line that begins with the piece's name.
fn of_compiler<'a>(state: &'a State, piece: &str) -> Vec<Fault<'a>> {
    let said = state.screen.compiler_said.as_ref().or(state.screen.error.as_ref()).map_or("", String::as_str);
    let fault = |error: &'a str| {
        let (_, rest) = error.split_once(&format!("\n{piece}, line "))?;
        Some(Fault { line: leading_number(rest), message: error.lines().next()? })
    };
    said.split("\n\n").filter_map(fault).collect()
}

/// A case's error in a run of the present code. `prefix` is `setup ` or `each `, or empty for the case's own code.
fn of_run<'a>(state: &'a State, case: &SnippetCase, prefix: &str) -> Option<Fault<'a>> {
    let mut lines = state.outcome()?.report.summary.results.iter().filter(|line| line.name == case.name);
    let message = lines.find_map(|line| line.error.as_deref()).filter(|_| !state.is_stale())?;
    let rest = message
        .strip_prefix(prefix)
        .filter(|rest| !rest.starts_with("setup ") && !rest.starts_with("each "))?;
    Some(Fault { line: rest.strip_prefix("line ").and_then(leading_number), message })
}
