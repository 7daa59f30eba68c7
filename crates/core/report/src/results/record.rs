//! A record with its analysis, row by row.

use crate::exact::Exact;
use crate::summary::{ComparisonLine, ResultLine, Summary, SweepLine};
use crate::{numbers, wording};
use std::collections::BTreeSet;
use tickbench_analysis::{Analysis, Row, SetResult, analyse};
use tickbench_model::record::{Record, Set};
use tickbench_model::side::Side;

/// A record with its analysis.
pub struct Results<'a> {
    pub record: &'a Record,
    pub analysis: Analysis,
}

/// Empty for a row that has no time, such as one that failed.
pub(super) fn timed_forks_ns(row: &Row) -> &[f64] {
    if row.time_ns.is_some() { &row.forks_ns } else { &[] }
}

impl<'a> Results<'a> {
    pub fn of(record: &'a Record) -> Results<'a> {
        Results { record, analysis: analyse(record) }
    }

    pub(super) fn label(&self, case: usize) -> String {
        self.record.cases[case].label()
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

    /// A row as numbers for programs.
    pub fn line(&self, result: &SetResult, row: &Row) -> ResultLine {
        let inference = result.inference;
        let line = ResultLine {
            mode: inference.mode,
            ns_per_op: row.time_ns.into(),
            ops_per_s: row.time_ns.and_then(|time| time.dividing(1e9 * f64::from(inference.threads))).into(),
            forks_ns: timed_forks_ns(row).to_vec(),
            late_tier: row.late_tier,
            wasm_target: row.facts.wasm_target.clone(),
            warnings: row.diagnoses.clone(),
            error: row.error.clone(),
            level: Some(inference.level),
            forks: Some(row.forks_ns.len()),
            threads: Some(inference.threads),
            name: self.label(row.case),
            params: self.record.cases[row.case].key.params.clone(),
            target: self.record.targets[result.target].target.clone(),
            part: self.record.sets[result.set].part.clone(),
            ..ResultLine::default()
        };
        // A record also knows the bounds of each count.
        let events = row.events.iter().map(|(name, &count)| (name.clone(), Some(count).into())).collect();
        ResultLine { events, ..Exact::of(result, row).fill(line) }
    }

    pub(super) fn summary(&self) -> Summary {
        let (record, set_results) = (self.record, &self.analysis.set_results);
        let mut summary = Summary {
            title: record.title.clone(),
            builds: record.builds.clone(),
            tuning: record.tuning.as_ref().map(Into::into),
            findings: record
                .targets
                .iter()
                .map(|target| target.target.clone())
                .zip(record.findings.clone())
                .collect(),
            environments: record
                .targets
                .iter()
                .map(|target| (target.target.clone(), wording::environment(target)))
                .collect(),
            results: self
                .distinct_rows(set_results)
                .into_iter()
                .map(|(result, row)| self.line(result, row))
                .collect(),
            ..Summary::default()
        };
        summary.added = self.cases_only_on(|side| !side.is_reference());
        summary.removed = self.cases_only_on(Side::is_reference);
        let mut empty_loops_seen = BTreeSet::new();
        for result in set_results {
            for row in &result.rows {
                let line = |comparison| {
                    ComparisonLine::new(
                        self.label(result.comparisons[0].baseline),
                        &self.line(result, row),
                        comparison,
                    )
                };
                summary.comparisons.extend(result.comparison(row.case).map(line));
            }
            let empty_loop = result
                .empty_loop
                .iter()
                .filter(|empty_loop| empty_loops_seen.insert((result.target, empty_loop.case)));
            summary.empty_loops.extend(empty_loop.map(|empty_loop| self.line(result, empty_loop)));
        }
        summary.sweeps.extend(self.analysis.sweeps.iter().map(|sweep| SweepLine {
            name: sweep.label.clone(),
            param: sweep.param.clone(),
            params: sweep.fixed.clone(),
            target: record.targets[set_results[sweep.result].target].target.clone(),
            exponent: sweep.exponent,
            exponent_low: sweep.exponent_bounds.map(|bounds| bounds.0),
            exponent_high: sweep.exponent_bounds.map(|bounds| bounds.1),
        }));
        summary
    }

    /// Where builds are compared: the cases that no other side has.
    fn cases_only_on(&self, is_side: fn(Side) -> bool) -> Vec<String> {
        let cases = &self.record.cases;
        let is_one_sided = |set: &&Set| set.cases.iter().all(|&case| cases[case].side.is_some_and(is_side));
        let wanted = self.record.sets.iter().filter(is_one_sided).map(|set| &cases[set.cases[0]]);
        let names: BTreeSet<String> =
            wanted.map(|case| numbers::with_params(&case.key.name, &case.key.params)).collect();
        names.into_iter().collect()
    }
}
