//! A record with its analysis, row by row.

use std::collections::BTreeSet;
use tickbench_analysis::{Analysis, Row, SetResult, analyse};
use tickbench_model::record::{Fork, Record, Round};

/// A record with its analysis.
pub struct Results<'a> {
    pub record: &'a Record,
    pub analysis: Analysis,
}

impl<'a> Results<'a> {
    pub fn of(record: &'a Record) -> Results<'a> {
        Results { record, analysis: analyse(record) }
    }

    /// The rounds that a set's figures rest on.
    pub fn counted_rounds(&self, result: &SetResult) -> impl Iterator<Item = &'a Round> + use<'a> {
        let (set, target) = (result.set, result.target);
        let rounds = self.record.rounds.iter();
        rounds.filter(move |round| (round.set, round.target) == (set, target) && round.dropped.is_none())
    }

    /// One case's fork from each of those rounds.
    pub fn counted_forks(&self, result: &SetResult, case: usize) -> impl Iterator<Item = &'a Fork> + use<'a> {
        self.counted_rounds(result).filter_map(move |round| round.fork_of(case))
    }

    /// Each row once: a group that was split repeats its baseline in every piece.
    pub fn distinct_rows<'b>(
        &self,
        set_results: impl IntoIterator<Item = &'b SetResult>,
    ) -> Vec<(&'b SetResult, &'b Row)> {
        let mut seen = BTreeSet::new();
        let rows = set_results
            .into_iter()
            .filter(|result| !result.is_skipped)
            .flat_map(|result| result.rows.iter().map(move |row| (result, row)));
        rows.filter(|(result, row)| seen.insert((result.target, row.case))).collect()
    }
}
