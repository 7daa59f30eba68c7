//! The rows that do not give their true ratio. docs/measurements.md lists both kinds.

use super::axes::{AskedBy, Row, Target, Trait, WrittenAs};

/// For a row that is rightly refused, words that the refusal must hold.
pub fn refusal(row: &Row) -> Option<&'static str> {
    let (is_native, is_compiled) = (row.target == Target::Native, row.written_as.is_compiled());
    let calls_javascript = row.written_as == WrittenAs::BindgenTest;
    Some(match row.asked_by {
        AskedBy::Tune if !row.written_as.is_rust() || is_native => "tune",
        _ if is_native && !is_compiled => "cannot run natively",
        AskedBy::Build if !is_compiled => "--build needs",
        AskedBy::Link if is_native && row.written_as.is_crate() => "cannot run natively",
        _ if calls_javascript && is_native => "wasm",
        _ if calls_javascript && matches!(row.with, Trait::Threads | Trait::DataFile) => "not supported",
        _ if row.written_as.is_rust() && row.with == Trait::Threads && row.target == Target::Webkit => {
            "SharedArrayBuffer"
        }
        _ => return None,
    })
}

/// Why a row may be wrong today. It is still run and counted as wrong, but CI's sample leaves it out.
pub fn known_fault(row: &Row) -> Option<&'static str> {
    let is_in_build = match row.written_as {
        WrittenAs::RustSnippet => false,
        kind if kind.is_crate() => row.target != Target::Native,
        _ => row.target.is_browser(),
    };
    let changes_only_a_file = row.with == Trait::DataFile && row.true_ratio != 1 && !is_in_build;
    match row.asked_by {
        AskedBy::Baseline if changes_only_a_file => Some("a baseline reads the working tree's data file"),
        AskedBy::Range | AskedBy::History if changes_only_a_file => {
            Some("a commit that changes only a data file is not measured")
        }
        AskedBy::Gate if row.with == Trait::InputForEachCall => {
            Some("an expensive input leaves the gate too few forks")
        }
        _ => None,
    }
}
