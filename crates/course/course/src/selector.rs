//! How a lesson's file names rows of its run.
//!
//! A selector begins with a case, with `/case` in any group, with `*` for a set's first case, with `#2` for its
//! second, or with nothing for every case. Any of `@ part label` and `@ param=value` may follow.

use tickbench_analysis::{Row, SetResult};
use tickbench_report::results::Results;

pub type Found<'a> = (&'a SetResult, &'a Row);

/// The rows that it names and that have a time, in the order of the run.
pub fn timed_rows<'a>(results: &'a Results, target: usize, selector: &str) -> Vec<Found<'a>> {
    let mut pieces = selector.split('@').map(str::trim);
    let name = pieces.next().unwrap_or_default();
    let is_selected = |(result, row): &Found| {
        let case = &results.record.cases[row.case];
        let fits = |piece: &str| match piece.split_once('=') {
            Some((param, value)) => case.key.params.get(param).is_some_and(|actual| actual == value),
            None => results.record.sets[result.set].part.as_deref() == Some(piece),
        };
        let is_at = |position: usize| result.rows.get(position).is_some_and(|there| there.case == row.case);
        let is_named = match name {
            "" => true,
            "*" => is_at(0),
            "#2" => is_at(1),
            _ => case.label() == name || name.starts_with('/') && case.label().ends_with(name),
        };
        row.time_ns.is_some() && is_named && pieces.clone().all(fits)
    };
    let set_results = results.analysis.set_results.iter().filter(|result| result.target == target);
    set_results
        .flat_map(|result| result.rows.iter().map(move |row| (result, row)))
        .filter(is_selected)
        .collect()
}

/// The last of those.
pub fn timed_row<'a>(results: &'a Results, target: usize, selector: &str) -> Option<Found<'a>> {
    timed_rows(results, target, selector).pop()
}
