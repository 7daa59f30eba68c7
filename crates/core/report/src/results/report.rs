//! A record's whole report.

use super::record::Results;
use crate::compose::{self, NOT_COMPLETE};
use crate::summary::{ComparisonLine, CrossoverLine, Report, ResultLine, Summary, SweepLine};
use crate::{numbers, wording};
use std::collections::BTreeSet;
use tickbench_analysis::{Row, SetResult};
use tickbench_model::record::Set;
use tickbench_model::side::Side;

impl Results<'_> {
    pub fn report(&self) -> Report {
        let (runs, mut summary) = (self.runs(), self.summary());
        let document = compose::document(&self.record.title, &runs);
        summary.notes.extend((!self.record.complete).then(|| NOT_COMPLETE.to_owned()));
        summary.notes.extend(runs.iter().flat_map(|run| run.notes.clone()));
        summary.crossovers = runs.iter().flat_map(CrossoverLine::all_of).collect();
        if runs.len() > 1 {
            compose::standings::add_to_summary(&runs, &mut summary);
            let overview = document.sections.iter().find(|section| section.is_dense);
            summary.notes.extend(overview.into_iter().flat_map(|section| section.notes.clone()));
        }
        let mut report = Report { document, summary };
        if let Some(limit) = self.record.sets.iter().find_map(|set| set.plan.inference.allowed_slowdown) {
            report.apply_gate(limit);
        }
        report
    }

    /// In the order of the record's sets, and with every digit.
    pub(super) fn summary(&self) -> Summary {
        let (record, set_results) = (self.record, &self.analysis.set_results);
        let target_of = |result: &SetResult| &record.targets[result.target].target;
        // A link has neither of these two.
        let result_line = |(result, row): (&SetResult, &Row)| ResultLine {
            late_tier: row.late_tier,
            forks: Some(row.forks_ns.len()),
            ..ResultLine::of(target_of(result), &self.line(result, row))
        };
        let mut summary = Summary {
            title: record.title.clone(),
            builds: record.builds.clone(),
            tuning: record.tuning.as_ref().map(Into::into),
            results: self.distinct_rows(set_results).into_iter().map(result_line).collect(),
            added: self.cases_only_on(|side| !side.is_reference()),
            removed: self.cases_only_on(Side::is_reference),
            ..Summary::default()
        };
        for (index, target) in record.targets.iter().enumerate() {
            summary.environments.insert(target.target.clone(), wording::environment(target));
            summary
                .findings
                .extend(record.findings.get(index).map(|found| (target.target.clone(), found.clone())));
        }
        let mut empty_loops_seen = BTreeSet::new();
        for result in set_results {
            for row in &result.rows {
                summary.comparisons.extend(ComparisonLine::of(target_of(result), &self.line(result, row)));
            }
            if let Some(row) = &result.empty_loop
                && empty_loops_seen.insert((result.target, row.case))
            {
                summary.empty_loops.push(result_line((result, row)));
            }
        }
        summary.sweeps.extend(self.analysis.sweeps.iter().map(|sweep| SweepLine {
            name: sweep.label.clone(),
            param: sweep.param.clone(),
            params: sweep.fixed.clone(),
            target: target_of(&set_results[sweep.result]).clone(),
            ..SweepLine::of_cost(&super::sweeps::growth(sweep, 0))
        }));
        summary
    }

    /// Where builds are compared: the cases that no other side has.
    fn cases_only_on(&self, is_side: fn(Side) -> bool) -> Vec<String> {
        let cases = &self.record.cases;
        let is_one_sided = |set: &&Set| set.cases.iter().all(|&case| cases[case].side.is_some_and(is_side));
        let wanted = self.record.sets.iter().filter(is_one_sided).map(|set| &cases[set.cases[0]]);
        // No switch changes a script, so it has no other build to be missing from.
        let wanted = wanted.filter(|case| case.side != Some(Side::Usual) || case.key.language.is_compiled());
        let names: BTreeSet<String> =
            wanted.map(|case| numbers::with_params(&case.key.name, &case.key.params)).collect();
        names.into_iter().collect()
    }
}
