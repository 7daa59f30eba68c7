//! A record's runs, as links hold them and documents show them.

use super::record::Results;
use super::sweeps::growth;
use crate::figures::{Line, Run};
use crate::{numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::WASM_INSTRUCTIONS;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_analysis::{Comparison, SetResult};
use tickbench_model::plan::{Mode, unknown_names};

impl Results<'_> {
    /// One for each target.
    pub fn runs(&self) -> Vec<Run> {
        (0..self.record.targets.len()).map(|target| self.run(target)).collect()
    }

    fn run(&self, target: usize) -> Run {
        let (record, environment) = (self.record, &self.record.targets[target]);
        let occasion = record.occasion(target);
        let mut run = Run {
            target: environment.target.clone(),
            environment: wording::environment(environment),
            unix_ms: occasion.started_unix_ms,
            seed: Some(occasion.seed),
            is_partial: !occasion.complete,
            notes: self.notes(target),
            builds: occasion.builds,
            finding: record.findings.get(target).cloned(),
            tuning: record.tuning.clone().filter(|_| target == 0),
            ..Run::default()
        };
        let (mut first_rows, mut has_empty_loop) = (BTreeMap::new(), BTreeSet::new());
        for index in self.results_in_order(target) {
            let result = &self.analysis.set_results[index];
            for row in &result.rows {
                let line = self.line(result, row).rounded();
                first_rows.insert((index, line.name.clone()), run.rows.len());
                run.rows.push(line);
            }
            let set = &record.sets[result.set];
            if let Some(row) = &result.empty_loop
                && has_empty_loop.insert((&set.group, &set.part, result.inference.mode))
            {
                let line = self.line(result, row).rounded();
                // Far from any case it gets two forks, whose interval would say nothing.
                let ns =
                    line.ns.map(|ns| Interval { bounds: ns.bounds.filter(|_| row.forks_ns.len() > 2), ..ns });
                run.empty_loops.push(Line { case: line.name.clone(), ns, batches: None, ..line });
            }
        }
        for sweep in &self.analysis.sweeps {
            // Any curve fits two points.
            if let Some(&row) =
                first_rows.get(&(sweep.result, sweep.label.clone())).filter(|_| sweep.points.len() > 2)
            {
                run.sweeps.push(growth(sweep, row));
            }
        }
        for rivalry in &self.analysis.rivalries {
            let first = &rivalry.points[0];
            if let Some(&row) =
                first_rows.get(&(first.result, record.cases[first.comparison.baseline].label()))
            {
                run.rivalries.push(self.rivalry(rivalry, row));
            }
        }
        run
    }

    fn notes(&self, target: usize) -> Vec<String> {
        let (record, environment) = (self.record, &self.record.targets[target]);
        let own = || self.analysis.set_results.iter().filter(|result| result.target == target);
        let mut notes = if target == 0 { record.notes.clone() } else { Vec::new() };
        let skipped = own().filter(|result| result.is_skipped && record.sets[result.set].added_for.is_none());
        let mut groups: BTreeSet<String> = skipped
            .map(|result| match result.inference.mode {
                Mode::Cold => "a cold start".into(),
                _ => record.sets[result.set].group.clone(),
            })
            .collect();
        let sets_that_ran = (0..record.sets.len()).filter(|&set| record.runs_on(set, target));
        let left_out = sets_that_ran
            .flat_map(|set| &record.sets[set].cases)
            .filter(|&&case| !record.case_runs_on(case, target));
        groups.extend(left_out.map(|&case| record.cases[case].label()));
        if !groups.is_empty() && record.tuning.is_none() {
            let names: Vec<&str> =
                groups.iter().map(|group| if group.is_empty() { "the snippet" } else { group }).collect();
            let place = if environment.kind().is_native() { "in a browser or runtime" } else { "natively" };
            notes.push(format!(
                "Not run on {}, since it runs only {place}: {}.",
                environment.target,
                names.join(", ")
            ));
        }
        let comparisons = own().flat_map(|result| result.comparisons.iter().chain(&result.against_fastest));
        notes.extend(wording::may_be_chance(comparisons));
        // A lesson's settings are not its reader's.
        let mut chosen_by_user = own().filter(|result| record.sets[result.set].part.is_none());
        notes.extend(chosen_by_user.find_map(missed_precision).filter(|_| record.complete));
        // In wasm, its instructions are all that there is to count.
        let rows =
            own().flat_map(|result| &result.rows).filter(|row| !row.events.contains_key(WASM_INSTRUCTIONS));
        let uncounted: BTreeSet<&String> = rows.flat_map(|row| &row.facts.uncounted).collect();
        for cause in uncounted {
            notes.push(format!("Not counted on {}: {cause}.", environment.target));
        }
        let unknown: BTreeSet<&str> =
            record.sets.iter().flat_map(|set| unknown_names(set.plan.text())).collect();
        notes.extend((!unknown.is_empty()).then(|| wording::not_understood(unknown)));
        notes
    }
}

fn missed_precision(result: &SetResult) -> Option<String> {
    let precision = result.inference.asked_precision?;
    // As the stopping rule sees it, before a verdict widens it.
    let is_wide = |ratio: Option<Estimate>| {
        let interval = ratio.map(|ratio| ratio.interval(result.inference.level));
        interval.and_then(Interval::relative_half_width).is_none_or(|width| width > precision)
    };
    let is_missed = |comparison: &Comparison| {
        is_wide(comparison.evidence.mean)
            && (is_wide(comparison.evidence.typical) || !comparison.verdict.is_different())
    };
    result.comparisons.iter().any(is_missed).then(|| {
        format!(
            "The precision of {} was not reached in {}. A longer --budget allows more.",
            numbers::percent(precision),
            numbers::counted(result.rounds, "fork")
        )
    })
}
