//! A record's figures, without its raw batches.

use super::cells;
use super::record::{Results, timed_forks_ns};
use crate::exact::Exact;
use crate::figures::{Against, Growth, Line, Purpose, Run, USUAL_LEVEL, rounded};
use crate::{numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::WASM_INSTRUCTIONS;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_analysis::{Comparison, Diagnosis, Row, SetResult, Sweep, Verdict};
use tickbench_model::plan::unknown_names;
use tickbench_model::record::Role;

/// Nobody waits longer for one comparison.
const WORTHWHILE_NS: f64 = 60e9;
/// A number of forks that is advised is a multiple of this.
const FORKS_STEP: usize = 10;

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
        let own = self
            .analysis
            .set_results
            .iter()
            .enumerate()
            .filter(|(_, result)| result.target == target && !result.is_skipped);
        for (index, result) in own {
            for row in &result.rows {
                first_rows.insert((index, self.label(row.case)), run.rows.len());
                run.rows.push(self.packed_line(result, row));
            }
            let set = &record.sets[result.set];
            if let Some(row) = result
                .empty_loop
                .as_ref()
                .filter(|_| has_empty_loop.insert((&set.group, &set.part, result.inference.mode)))
            {
                // Far from any case it gets two forks, whose interval would say nothing.
                let ns = row
                    .time_ns
                    .map(|ns| Interval { bounds: ns.bounds.filter(|_| row.forks_ns.len() > 2), ..ns });
                run.empty_loops.push(Line {
                    ns: ns.into(),
                    details: Vec::new(),
                    exact: Exact::default(),
                    ..self.packed_line(result, row)
                });
            }
        }
        // Any power fits two points.
        let fitted = self.analysis.sweeps.iter().filter(|sweep| sweep.exponent_bounds.is_some());
        run.sweeps.extend(
            fitted.filter_map(|sweep| {
                Some(growth(sweep, *first_rows.get(&(sweep.result, sweep.label.clone()))?))
            }),
        );
        run
    }

    pub(super) fn packed_line(&self, result: &SetResult, row: &Row) -> Line {
        let (case, inference, exact) =
            (&self.record.cases[row.case], result.inference, Exact::of(result, row));
        let against = |comparison: &Comparison| Against {
            more_forks: more_forks(comparison, result),
            ..Against::of(comparison, self.label(comparison.baseline), inference.threshold)
        };
        let answers =
            row.differing_answers.as_ref().filter(|_| row.diagnoses.contains(&Diagnosis::ResultsDiffer));
        let curve = row.percentiles.iter().flat_map(|percentiles| &percentiles.curve);
        let line = Line {
            asked: cells::asked(&exact, row),
            exact: exact.rounded(),
            details: cells::details(result, row),
            remarks: cells::remarks(result, row),
            wasm_target: row.facts.wasm_target.clone(),
            build: case.build.clone(),
            side: case.side,
            purpose: match case.role {
                _ if inference.is_smoke_test() && row.batches > 0 => Purpose::Test,
                Role::Control => Purpose::Control,
                _ if row.is_empty_on_purpose => Purpose::Empty,
                _ => Purpose::Rival,
            },
            ns: row.time_ns.into(),
            forks_ns: timed_forks_ns(row).iter().copied().map(rounded).collect(),
            against: result.comparison(row.case).map(against),
            behind: result
                .against_fastest
                .iter()
                .find(|comparison| comparison.candidate == row.case)
                .map(against),
            warnings: row.diagnoses.iter().map(|diagnosis| diagnosis.code().into()).collect(),
            error: row.error.clone(),
            returned: answers.map(|(found, expected)| (found.preview.clone(), expected.preview.clone())),
            level: Some(rounded(inference.level)).filter(|level| *level != USUAL_LEVEL),
            threads: Some(inference.threads).filter(|threads| *threads > 1),
            time_unit_ns: inference.time_unit_ns,
            curve: curve.map(|&(nines, ns)| (nines, rounded(ns))).collect(),
            watched_calls: row.calls_short_of_top_tier,
            name: case.label(),
            params: case.key.params.clone(),
            mode: inference.mode,
            part: self.record.sets[result.set].part.clone(),
            group: None,
        };
        let group = &self.record.sets[result.set].group;
        Line { group: (line.group() != group).then(|| group.clone()), ..line }
    }

    fn notes(&self, target: usize) -> Vec<String> {
        let (record, mut notes) = (self.record, Vec::new());
        let skipped =
            self.analysis.set_results.iter().filter(|result| result.target == target && result.is_skipped);
        let mut groups: BTreeSet<String> =
            skipped.map(|result| record.sets[result.set].group.clone()).collect();
        let sets_that_ran = (0..record.sets.len()).filter(|&set| record.runs_on(set, target));
        let left_out = sets_that_ran
            .flat_map(|set| &record.sets[set].cases)
            .filter(|&&case| !record.case_runs_on(case, target));
        groups.extend(left_out.map(|&case| record.cases[case].label()));
        if !groups.is_empty() && record.tuning.is_none() {
            let names: Vec<&str> =
                groups.iter().map(|group| if group.is_empty() { "the snippet" } else { group }).collect();
            let environment = &record.targets[target];
            let place = if environment.kind().is_native() { "in a browser or runtime" } else { "natively" };
            notes.push(format!(
                "Not run on {}, since it runs only {place}: {}.",
                environment.target,
                names.join(", ")
            ));
        }
        let own = || self.analysis.set_results.iter().filter(|result| result.target == target);
        let comparisons = own().flat_map(|result| result.comparisons.iter().chain(&result.against_fastest));
        notes.extend(wording::may_be_chance(comparisons));
        // A lesson's settings are not its reader's.
        let mut chosen_by_user = own().filter(|result| record.sets[result.set].part.is_none());
        notes.extend(chosen_by_user.find_map(missed_precision).filter(|_| record.complete));
        // In wasm, its instructions are all that there is to count.
        let rows =
            own().flat_map(|result| &result.rows).filter(|row| !row.events.contains_key(WASM_INSTRUCTIONS));
        let uncounted: BTreeSet<&String> = rows.flat_map(|row| &row.facts.uncounted).collect();
        notes.extend(
            uncounted
                .into_iter()
                .map(|cause| format!("Not counted on {}: {cause}.", record.targets[target].target)),
        );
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

fn growth(sweep: &Sweep, row: usize) -> Growth {
    Growth {
        row,
        param: sweep.param.clone(),
        points: sweep.points.iter().map(|(value, time)| (value.min(1e15), rounded(time.estimate))).collect(),
        exponent: Some(Interval { estimate: sweep.exponent, bounds: sweep.exponent_bounds }).into(),
    }
}

/// As many as should decide it, but no more than are worth waiting for, unless that would hardly add any.
fn more_forks(comparison: &Comparison, result: &SetResult) -> Option<usize> {
    let worthwhile = (WORTHWHILE_NS * result.rounds as f64 / result.spent_ns.max(1.0)) as usize;
    let forks = comparison
        .rounds_to_resolve
        .unwrap_or(0)
        .min(worthwhile)
        .min(FORKS_STEP * FORKS_STEP)
        .max(2 * result.rounds);
    (comparison.verdict == Verdict::Unsure && comparison.evidence.can_be_judged())
        .then_some(forks.next_multiple_of(FORKS_STEP))
}
