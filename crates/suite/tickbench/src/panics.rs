//! A panic as a message that names the user's own line.

use std::panic::{Location, PanicHookInfo};
use std::sync::OnceLock;

static PIECES: OnceLock<&[(u32, u32)]> = OnceLock::new();

/// For a snippet: the first and last line in its one source file of its setup, and then of each case.
pub fn set_pieces(lines: &'static [(u32, u32)]) {
    let _ = PIECES.set(lines);
}

fn place_in_snippet(place: &Location) -> Option<String> {
    let pieces = PIECES.get().filter(|_| place.file().ends_with("tickbench-cases.rs"))?;
    let position = pieces.iter().position(|&(first, last)| (first..=last).contains(&place.line()))?;
    let piece = if position == 0 { "setup " } else { "" };
    Some(format!("{piece}line {}", place.line() - pieces[position].0 + 1))
}

pub(crate) fn panic_message(info: &PanicHookInfo) -> String {
    let payload = info.payload();
    let text =
        payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    let text = text.unwrap_or("no message");
    match (info.location().and_then(place_in_snippet), info.location()) {
        (Some(place), _) => format!("{place}: panicked: {text}"),
        (None, Some(place)) => format!("panicked at {}:{}: {text}", place.file(), place.line()),
        (None, None) => format!("panicked: {text}"),
    }
}
