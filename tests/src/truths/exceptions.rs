//! The rows that are rightly refused. docs/measurements.md lists their causes.

use super::axes::{AskedBy, Row, Target, Trait, WrittenAs};

/// For a row that is rightly refused, words that the refusal must hold.
pub fn refusal(row: &Row) -> Option<&'static str> {
    let (is_native, is_compiled) = (row.target == Target::Native, row.written_as.is_compiled());
    let calls_javascript = row.written_as == WrittenAs::BindgenTest;
    let is_data_in_build = match row.written_as {
        WrittenAs::RustSnippet => false,
        kind if kind.is_crate() => !is_native,
        _ => row.target.is_browser(),
    };
    let changes_only_a_file = row.with == Trait::DataFile && row.true_ratio != 1 && !is_data_in_build;
    Some(match row.asked_by {
        AskedBy::Tune if !is_compiled || is_native => "tune",
        _ if is_native && (!is_compiled || row.written_as == WrittenAs::Glue) => "cannot run natively",
        AskedBy::ColdStart if is_native => "a cold start is timed in a browser",
        AskedBy::Build if !is_compiled => "--build needs",
        AskedBy::Link if is_native && row.written_as.is_crate() => "cannot run natively",
        _ if calls_javascript && is_native => "wasm",
        _ if calls_javascript && matches!(row.with, Trait::Threads | Trait::DataFile) => "not supported",
        _ if row.written_as.is_rust() && row.with == Trait::Threads && row.target == Target::Webkit => {
            "SharedArrayBuffer"
        }
        AskedBy::Baseline if changes_only_a_file => "has changed since the baseline was saved",
        _ => return None,
    })
}
