//! The best of many noisy tries is overrated. So it meets the default again, on fresh forks, with native beside them.

use super::bench::{Bench, contest};
use super::search::{Skipped, bounds};
use crate::outcome::Outcome;
use anyhow::Result;
use std::time::Instant;
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Estimate;
use tickbench_builder::Switches;
use tickbench_model::record::Record;
use tickbench_model::tuning::Tuning;
use tickbench_os::interrupt;
use tickbench_report::numbers;
use tickbench_report::sentence::{list, name};

const MOST_CASES: usize = 200;
const FORKS_IN_ALL: usize = 120;
const FEWEST_FORKS: usize = 5;
const MOST_FORKS: usize = 22;

/// Notes in `tuning` what the run says of the finalist.
pub fn run(bench: &mut Bench, best: &Switches, tuning: &mut Tuning) -> Result<Record> {
    let mut builds = vec![Switches::default(), best.clone()];
    builds.dedup();
    let case_time =
        bench.fork_time * (FEWEST_FORKS * (builds.len() + bench.conditions.kinds.len() - 1)) as u32;
    let affordable =
        bench.deadline.saturating_duration_since(Instant::now()).div_duration_f64(case_time) as usize;
    let (all, taken) = (bench.cases.len(), affordable.min(bench.cases.len()).clamp(1, MOST_CASES));
    if taken < all {
        tuning
            .notes
            .push(format!("Only {taken} of the {all} cases were measured at the end. Choose with --filter."));
    }
    let mut record = bench.compare(&builds, taken, (FORKS_IN_ALL / taken).clamp(FEWEST_FORKS, MOST_FORKS))?;
    // The budget may end it after fewer forks than were planned, which are a whole run all the same.
    record.complete |= record.has_figures() && !interrupt::happened();
    if !best.is_usual() && record.complete {
        judge_finalist(&record, best, tuning);
    }
    Ok(record)
}

fn judge_finalist(record: &Record, finalist: &Switches, tuning: &mut Tuning) {
    let outcomes = Bench::outcomes(record, finalist);
    let contest = match contest(&outcomes) {
        Ok(contest) => contest,
        Err(Skipped(cause)) => return tuning.notes.push(format!("At the end, {cause}.")),
    };
    let inference = record.sets[0].plan.inference;
    let (level, threshold) = (inference.level, inference.threshold);
    tuning.speedup =
        contest.evidence.deciding_ratio(level, threshold).map(Estimate::inverse).and_then(bounds);
    tuning.has_won = contest.evidence.verdict(level, threshold).0 == Verdict::Faster
        && contest.answers_match != Some(false);
    for tried in tuning.tried.iter_mut().filter(|tried| tried.build == finalist.to_string()) {
        tried.answers_match = contest.answers_match;
    }
    let (mut checked, mut unchecked) = (0, Vec::new());
    for (case, outcome) in &outcomes {
        match outcome {
            Outcome::Measured(measured) if measured.answers_match.is_some() => checked += 1,
            Outcome::Measured(_) => unchecked.push(name(&case.to_string())),
            Outcome::NotJudged(cause) => {
                tuning.notes.push(format!("{case} is left out of the gain, since {cause}."))
            }
            Outcome::Failed { .. } | Outcome::Absent => {}
        }
    }
    tuning.notes.push(match contest.answers_match {
        Some(true) => format!("Its answers match the default's, in {}.", numbers::counted(checked, "case")),
        Some(false) => "Its answers differ from the default's, so it cannot win.".into(),
        None if checked == 0 => {
            "Its answers could not be checked, since no case gives one that can be compared. Run your tests with it.".into()
        }
        None => format!("Its answers match, but could not be checked in {}.", list(unchecked)),
    });
}
