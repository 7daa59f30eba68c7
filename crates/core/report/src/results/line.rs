//! The one place where a row of the analysis becomes a line of a result.

use super::record::Results;
use crate::figures::{Against, Batches, Cold, Extras, Line, Payback, Purpose, USUAL_LEVEL};
use crate::numbers;
use tickbench_analysis::warm_up::{LateTier, WARM_FACTOR};
use tickbench_analysis::{Comparison, Diagnosis, Row, SetResult, Verdict};
use tickbench_model::record::Role;

/// Nobody waits longer for one comparison.
const WORTHWHILE_NS: f64 = 60e9;
/// A number of forks that is advised is a multiple of this.
const FORKS_STEP: usize = 10;

impl Results<'_> {
    /// With every digit.
    pub fn line(&self, result: &SetResult, row: &Row) -> Line {
        let (case, set) = (&self.record.cases[row.case], &self.record.sets[result.set]);
        let inference = result.inference;
        let against = |comparison: &Comparison| Against {
            more_forks: more_forks(comparison, result),
            payback: payback(comparison, result),
            ..Against::of(comparison, self.record.cases[comparison.baseline].label())
        };
        let behind = result.against_fastest.iter().find(|comparison| comparison.candidate == row.case);
        let answers =
            row.differing_answers.as_ref().filter(|_| row.diagnoses.contains(&Diagnosis::ResultsDiffer));
        Line {
            name: case.label(),
            case: case.key.name.clone(),
            group: set.group.clone(),
            params: case.key.params.clone(),
            mode: inference.mode,
            part: set.part.clone(),
            build: case.build.clone(),
            side: case.side,
            purpose: match case.role {
                _ if inference.is_smoke_test() && row.batches > 0 => Purpose::Test,
                Role::Control => Purpose::Control,
                _ if row.is_empty_on_purpose => Purpose::Empty,
                _ => Purpose::Rival,
            },
            ns: row.time_ns,
            forks_ns: if row.time_ns.is_some() { row.forks_ns.clone() } else { Vec::new() },
            against: result.comparison(row.case).map(against),
            behind: behind.map(against),
            warnings: row.diagnoses.clone(),
            error: row.error.clone(),
            returned: answers.map(|(found, expected)| (found.preview.clone(), expected.preview.clone())),
            level: Some(inference.level).filter(|level| *level != USUAL_LEVEL),
            threads: Some(inference.threads).filter(|threads| *threads > 1),
            time_unit_ns: inference.time_unit_ns,
            batches: row.time_ns.map(|_| batches(row)),
            extras: extras(result, row),
            events: row.events.clone(),
            curve: row.percentiles.as_ref().map(|all| all.curve.clone()).unwrap_or_default(),
            cold: row.cold.as_ref().map(Cold::of),
            remarks: remarks(result, row),
            wasm_target: row.facts.wasm_target.clone(),
            watched_calls: row.calls_short_of_top_tier,
            ..Line::default()
        }
    }
}

fn payback(comparison: &Comparison, result: &SetResult) -> Option<Payback> {
    let pair = [comparison.baseline, comparison.candidate];
    let found = result
        .paybacks
        .iter()
        .find(|found| pair.contains(&found.overtaking) && pair.contains(&found.overtaken))?;
    Some(Payback {
        calls: Some(found.calls),
        is_baselines: found.overtaking == comparison.baseline,
        is_extrapolated: found.is_extrapolated,
    })
}

fn batches(row: &Row) -> Batches {
    Batches {
        count: row.batches,
        median_ns: row.median_ns,
        spread_ns: row.spread_ns,
        outliers: row.outliers,
        readings: row.percentiles.as_ref().map(|all| all.readings),
    }
}

fn extras(result: &SetResult, row: &Row) -> Extras {
    let ops_per_s = row.time_ns.and_then(|time| time.dividing(1e9 * f64::from(result.inference.threads)));
    let per_s = |per_op: Option<f64>| Some(per_op? * ops_per_s.filter(|_| row.cold.is_none())?.estimate);
    let profile = row.profile.clone().unwrap_or_default();
    let per_op = |total: u64| total as f64 / (f64::from(profile.ops) * row.ops_per_call);
    let if_asked = |count: Option<u64>| count.filter(|_| result.inference.shows_allocations);
    Extras {
        bytes_per_s: per_s(row.facts.bytes),
        elements_per_s: per_s(row.facts.elements),
        percentiles_ns: row.percentiles.as_ref().map(|all| {
            let points = all.points.iter().map(|&(percent, ns)| (format!("p{percent}"), ns));
            points.chain([("max".into(), all.max_ns)]).collect()
        }),
        calls_per_reading: row.percentiles.as_ref().map(|all| all.calls_per_reading),
        allocations_per_op: if_asked(profile.allocations).map(per_op),
        allocated_bytes_per_op: if_asked(profile.allocated_bytes).map(per_op),
        peak_bytes: if_asked(profile.peak_bytes),
        memory_growth_bytes: if_asked(profile.memory_growth_bytes),
        counters_per_op: profile
            .counters
            .iter()
            .map(|(name, &total)| (name.clone(), per_op(total)))
            .collect(),
        counters: row.facts.counters.clone().into_iter().collect(),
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

/// What qualifies one row, such as what the platform did in place of what was asked.
fn remarks(result: &SetResult, row: &Row) -> Vec<String> {
    let (inference, facts, mut remarks) = (result.inference, &row.facts, Vec::new());
    if let Some(all) = row.percentiles.as_ref().filter(|all| all.calls_per_reading > 1) {
        let cause = if inference.is_batch_size_given {
            "as asked"
        } else {
            "the clock is too coarse to time one call"
        };
        let calls = numbers::count(all.calls_per_reading.into());
        remarks
            .push(format!("{cause}, so each reading is the mean of {calls} calls, which flattens the tail."));
    }
    if inference.shows_allocations && row.profile.as_ref().is_some_and(|all| all.allocated_bytes.is_none()) {
        remarks.push("allocations are counted for JavaScript in Node and Deno, and for Rust, C and C++ that was built to count them and has no allocator of its own. Natively, C and C++ need glibc.".into());
    }
    remarks.extend(row.late_tier.map(|tier| late_tier(tier, row)));
    remarks.extend(facts.note.clone());
    if row.diagnoses.contains(&Diagnosis::StateChanges) {
        remarks.extend(facts.state_change.clone());
    }
    // Every case runs the same setup, so only the first tells of it.
    let is_first_case = result.set == 0 && result.rows[0].case == row.case;
    if let Some(lines) = facts.setup_output.as_ref().filter(|_| is_first_case) {
        remarks.push(format!("the setup printed {lines}."));
    }
    if let Some(lines) = &facts.call_output {
        remarks.push(format!("its first call printed {lines}. Later calls' output was dropped."));
    }
    remarks
}

/// Only one fork was seen to reach the tier. The others may not have reached it, or may pause, so the row's own time is checked.
fn late_tier(tier: LateTier, row: &Row) -> String {
    /// More calls than this are known only to a batch, so two digits are enough.
    const FEW_CALLS: f64 = 100.0;
    let calls = match tier.after_calls {
        1.0 => "call".into(),
        calls if calls < FEW_CALLS => format!("{} calls", numbers::count(calls)),
        calls => format!("{} calls", numbers::significant(calls, 2)),
    };
    let timed_ns = row.time_ns.map_or(0.0, |time| time.estimate);
    let measured =
        if (1.0 / WARM_FACTOR..=WARM_FACTOR).contains(&(timed_ns * row.ops_per_call / tier.late_ns)) {
            "The later speed is the one measured."
        } else {
            "The timed calls did not keep to that speed."
        };
    format!(
        "in one fork's warm-up, the first {calls} took {}. Then {} went from {} to {}. {measured}",
        numbers::time(tier.after_ns),
        if row.ops_per_call == 1.0 { "a call" } else { "an operation" },
        numbers::time(tier.early_ns / row.ops_per_call),
        numbers::time(tier.late_ns / row.ops_per_call)
    )
}
