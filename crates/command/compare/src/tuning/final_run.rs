//! The best of many noisy tries is overrated. So it meets the default again, on fresh forks, with native beside them.

use super::bench::Bench;
use super::judging::judge;
use super::search::{Skipped, bounds};
use anyhow::Result;
use std::time::Instant;
use tickbench_analysis::analyse;
use tickbench_builder::{Build, Switches};
use tickbench_model::record::{Record, Set};
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::Tuning;
use tickbench_report::numbers;
use tickbench_report::sentence::{list, name};

const MOST_CASES: usize = 200;
const FORKS_IN_ALL: usize = 120;
const FEWEST_FORKS: usize = 5;
const MOST_FORKS: usize = 22;

/// Returns the run and its sources, and notes in `tuning` what it says of the finalist.
pub fn run(
    bench: &mut Bench,
    best: &Switches,
    has_native: bool,
    tuning: &mut Tuning,
) -> Result<(Record, Vec<Build>)> {
    let compared: Vec<Switches> =
        [Switches::default()].into_iter().chain((!best.is_usual()).then(|| best.clone())).collect();
    let kinds: Vec<TargetKind> =
        [bench.kind].into_iter().chain(has_native.then_some(TargetKind::Native)).collect();
    let mut prepared = bench.prepare(&compared, &kinds)?;
    let set_time = bench.fork_time * (FEWEST_FORKS * (compared.len() + kinds.len() - 1)) as u32;
    let affordable =
        bench.deadline.saturating_duration_since(Instant::now()).div_duration_f64(set_time) as usize;
    let (all, taken) = (prepared.record.sets.len(), affordable.clamp(1, MOST_CASES));
    if taken < all {
        tuning
            .notes
            .push(format!("Only {taken} of the {all} cases were measured at the end. Choose with --filter."));
    }
    prepared.record.sets.truncate(taken);
    prepared.record.sets.sort_by_key(|set| set.cases[0]);
    prepared.share_out_forks(FORKS_IN_ALL, FEWEST_FORKS, MOST_FORKS)?;
    prepared.record.sets = with_native_sets(&prepared.record.sets, has_native)?;

    let mut record = bench.run(&mut prepared)?;
    // The budget may end it after fewer forks than were planned, which are a whole run all the same.
    record.complete |= record.has_figures() && !tickbench_os::interrupt::happened();
    if !best.is_usual() && record.complete {
        judge_finalist(&record, &best.to_string(), tuning);
    }
    Ok((record, prepared.builds))
}

/// Each set is followed by one that runs its default build natively, so that the two targets take turns.
fn with_native_sets(sets: &[Set], has_native: bool) -> Result<Vec<Set>> {
    let mut all = Vec::new();
    for set in sets {
        all.push(Set { plan: set.plan.with(&[("wasm-only", "true")])?, ..set.clone() });
        if has_native && !set.plan.select.is_wasm_only {
            all.push(Set {
                cases: vec![set.cases[0]],
                plan: set.plan.with(&[("native-only", "true")])?,
                ..set.clone()
            });
        }
    }
    Ok(all)
}

fn judge_finalist(record: &Record, finalist: &str, tuning: &mut Tuning) {
    let judged = match judge(record, &analyse(record), finalist) {
        Ok(judged) => judged,
        Err(Skipped(cause)) => return tuning.notes.push(format!("At the end, {cause}.")),
    };
    let (is_faster, speedup) = judged.verdict();
    (tuning.speedup, tuning.has_won) =
        (speedup.and_then(bounds), is_faster && judged.answers_match != Some(false));
    for tried in tuning.tried.iter_mut().filter(|tried| tried.build == finalist) {
        tried.answers_match = judged.answers_match;
    }
    let cases = record.sets.iter().filter(|set| set.cases.len() > 1).count();
    tuning.notes.push(match judged.answers_match {
        Some(true) => format!("Its answers match the default's, in {}.", numbers::counted(cases, "case")),
        Some(false) => "Its answers differ from the default's, so it cannot win.".into(),
        None if judged.unchecked.len() == cases => {
            "Its answers could not be checked, since no case gives one that can be compared. Run your tests with it.".into()
        }
        None => format!("Its answers match, but could not be checked in {}.", list(judged.unchecked.iter().map(|case| name(case)))),
    });
}
