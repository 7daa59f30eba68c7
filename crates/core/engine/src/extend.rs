//! Going on with a run that has ended.

use crate::schedule::MOST_ROUNDS;
use tickbench_analysis::{SetResult, Verdict, analyse};
use tickbench_model::plan::SettingError;
use tickbench_model::record::{Record, Stage};

/// Enough for the interval to narrow although it allows for one more look.
const ROUNDS_FACTOR: usize = 3;

/// Plans more rounds for the sets with an unsure comparison, or for all if none has one.
/// A run that was stopped only goes on as it was planned.
pub fn extended(mut record: Record) -> Result<Record, SettingError> {
    record.findings.clear();
    if !std::mem::take(&mut record.complete) {
        return Ok(record);
    }
    let analysis = analyse(&record);
    let is_unsure = |result: &SetResult| {
        let mut comparisons = result.comparisons.iter().chain(&result.against_fastest);
        comparisons.any(|comparison| comparison.verdict == Verdict::Unsure)
    };
    let is_any_unsure = analysis.set_results.iter().any(is_unsure);
    let results_by_set = analysis.set_results.chunks(record.targets.len().max(1));
    let is_extended: Vec<bool> =
        results_by_set.clone().map(|results| !is_any_unsure || results.iter().any(is_unsure)).collect();
    for (index, results) in results_by_set.enumerate().filter(|&(index, _)| is_extended[index]) {
        let rounds = results.iter().map(|result| result.rounds).max().unwrap_or(0);
        let forks = (ROUNDS_FACTOR * rounds).clamp(2 * ROUNDS_FACTOR, MOST_ROUNDS as usize).to_string();
        let set = &mut record.sets[index];
        set.plan = set.plan.with(&[("forks", &forks), ("budget", "24h")])?;
        set.extensions = set.extensions.saturating_add(1);
    }
    // The number of rounds is now fixed, so they all count towards the degrees of freedom.
    for round in &mut record.rounds {
        if is_extended[round.set] && round.stage == Stage::Second {
            round.stage = Stage::First;
        }
    }
    Ok(record)
}
