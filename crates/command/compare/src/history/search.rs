//! Finds the commits that changed each case. Brief runs against a reference commit narrow down where to look. Only
//! fresh forks against a commit's parent can name it, so the brief runs add no false alarm.

use super::case_log::{Builds, CaseLog, State};
use super::lab::{Built, Lab};
use crate::comparison::{Aim, Question};
use crate::outcome::Outcome;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::risk::{SUSPECT_LEVEL, level_to_name_a_commit};
use tickbench_analysis::stats::Estimate;
use tickbench_model::history::{CaseId, Ratio, Step};
use tickbench_model::plan::Plan;

/// The range is cut into at least this many parts, so that a change shows though a later one undoes it.
const FEWEST_PARTS: usize = 8;
/// A part is left alone once it is known to hold no change of this many thresholds.
pub const SOUGHT_THRESHOLDS: f64 = 3.0;
const BRIEF_FORKS: u32 = 8;
const MOST_BRIEF_RUNS: usize = 3;

/// Cases, by the two commits that they are to be compared at.
type CasesByPair = BTreeMap<[usize; 2], BTreeSet<CaseId>>;

pub struct Search<'a, L> {
    lab: &'a mut L,
    pub plan: &'a Plan,
    /// The commits after this one may be named. Any before it is only a reference.
    pub base: usize,
    pub builds: Builds,
    pub logs: BTreeMap<CaseId, CaseLog>,
}

/// What to do about the commits between two whose states are known.
enum Move {
    Measure(usize),
    Judge,
    Nothing,
}

impl<'a, L: Lab> Search<'a, L> {
    pub fn run(lab: &'a mut L, plan: &'a Plan, base: usize, last: usize) -> Result<Self> {
        let mut search = Search { lab, plan, base, builds: Builds::new(), logs: BTreeMap::new() };
        for part in (0..=FEWEST_PARTS).rev() {
            search.build(base + (last - base) * part / FEWEST_PARTS)?;
        }
        search.build(0)?;
        while let Some(commit) = search.commit_where_cases_may_change() {
            search.build(commit)?;
        }
        // Each comparison also shows that its reference runs, so the oldest commit needs none of its own.
        for commit in search.builds.keys().copied().rev().collect::<Vec<_>>() {
            search.measure_untried(commit)?;
        }
        let suspects = search.narrow_down(last == base + 1)?;
        let level = level_to_name_a_commit(plan.inference.level, suspects.values().map(BTreeSet::len).sum());
        for (pair, cases) in suspects {
            search.judge(pair, cases, level)?;
        }
        Ok(search)
    }

    fn build(&mut self, commit: usize) -> Result<()> {
        if !self.builds.contains_key(&commit) {
            self.builds.insert(commit, self.lab.build(commit)?);
            // A case that only the reference has is no business of these commits.
            for case in self.cases_at(commit).into_iter().filter(|_| commit >= self.base).collect::<Vec<_>>()
            {
                self.logs.entry(case.clone()).or_insert_with(|| CaseLog::of(case));
            }
        }
        Ok(())
    }

    fn cases_at(&self, commit: usize) -> BTreeSet<CaseId> {
        match &self.builds[&commit] {
            Built::Code { cases, .. } => cases.clone(),
            Built::Failed { .. } => BTreeSet::new(),
        }
    }

    /// Halving finds where a case is added or removed, and where building stops or starts again.
    fn commit_where_cases_may_change(&self) -> Option<usize> {
        let neighbours = self.builds.keys().zip(self.builds.keys().skip(1));
        let mut unlike = neighbours.filter(|&(&old, &new)| self.cases_at(old) != self.cases_at(new));
        unlike.find_map(|(&old, &new)| by_distance_from_middle(old, new).next())
    }

    /// It takes another go wherever a reference turns out to fail.
    fn measure_untried(&mut self, commit: usize) -> Result<()> {
        loop {
            let untried = self.logs.values().filter(|log| log.is_untried_at(commit, &self.builds));
            let cases: BTreeSet<CaseId> = untried.map(|log| log.case.clone()).collect();
            if cases.is_empty() {
                return Ok(());
            }
            self.measure(commit, cases)?;
        }
    }

    /// One brief run of each case at this commit against its reference.
    fn measure(&mut self, commit: usize, cases: BTreeSet<CaseId>) -> Result<()> {
        let mut by_pair = CasesByPair::new();
        for case in cases {
            let log = &self.logs[&case];
            let oldest_untried =
                self.builds.keys().copied().find(|&old| log.is_untried_at(old, &self.builds));
            let reference = log.reference.or(oldest_untried).unwrap_or(commit);
            by_pair.entry([reference, commit]).or_default().insert(case);
        }
        let aim = Aim::Ratio { forks: self.plan.stopping.rounds.unwrap_or(BRIEF_FORKS) };
        for (pair, cases) in by_pair {
            for (case, outcome) in self.compare(pair, cases, aim)? {
                self.logs.get_mut(&case).expect("it was asked for").note_brief_run(
                    pair,
                    outcome,
                    &self.builds,
                );
            }
        }
        Ok(())
    }

    fn compare(
        &mut self,
        [old, new]: [usize; 2],
        cases: BTreeSet<CaseId>,
        aim: Aim,
    ) -> Result<Vec<(CaseId, Outcome)>> {
        let mut found =
            self.lab.compare(old, new, &Question { aim, cases: Some(cases.clone()), deadline: None })?;
        Ok(cases
            .into_iter()
            .map(|case| found.remove_entry(&case).unwrap_or((case, Outcome::Absent)))
            .collect())
    }

    /// Returns the suspects. A single commit is one whatever the brief runs show.
    fn narrow_down(&mut self, is_single_commit: bool) -> Result<CasesByPair> {
        loop {
            let (mut wanted, mut suspects) = (BTreeMap::<usize, BTreeSet<CaseId>>::new(), CasesByPair::new());
            for (case, log) in &self.logs {
                for (ends, next_move) in self.moves(log, is_single_commit) {
                    match next_move {
                        Move::Measure(commit) => wanted.entry(commit).or_default().insert(case.clone()),
                        Move::Judge => suspects.entry(ends).or_default().insert(case.clone()),
                        Move::Nothing => false,
                    };
                }
            }
            if wanted.is_empty() {
                return Ok(suspects);
            }
            for (commit, mut cases) in wanted {
                if !self.builds.contains_key(&commit) {
                    self.build(commit)?;
                    cases.retain(|case| self.logs[case].is_untried_at(commit, &self.builds));
                }
                self.measure(commit, cases)?;
            }
        }
    }

    fn moves(&self, log: &CaseLog, is_single_commit: bool) -> Vec<([usize; 2], Move)> {
        let untried_between = |old, new| {
            by_distance_from_middle(old, new).find(|&commit| log.is_untried_at(commit, &self.builds))
        };
        let (states, mut moves) = (log.states_from(self.base, &self.builds), Vec::new());
        let mut last_measured = None;
        for (position, &new) in states.iter().enumerate() {
            let previous = states[..position].last().copied();
            if let Some(old) = previous.filter(|old| old.1.event_until(new.1).is_some()) {
                moves.push((
                    [old.0, new.0],
                    untried_between(old.0, new.0).map_or(Move::Nothing, Move::Measure),
                ));
            }
            if new.1.evidence().is_none() {
                continue;
            }
            if let Some(old) = last_measured.replace(new) {
                // Where the case is broken or gone in between, the change can only be laid to all of those commits.
                let untried = if previous == Some(old) { untried_between(old.0, new.0) } else { None };
                let if_changed = untried.map_or(Move::Judge, Move::Measure);
                moves.push((
                    [old.0, new.0],
                    self.move_if_alike(old, new, is_single_commit).unwrap_or(if_changed),
                ));
            }
        }
        moves
    }

    /// What to do if the speeds at two commits may be the same. Nothing is returned if they seem to differ.
    fn move_if_alike(
        &self,
        old: (usize, &State),
        new: (usize, &State),
        is_single_commit: bool,
    ) -> Option<Move> {
        let (before, after) = old.1.evidence().zip(new.1.evidence())?;
        if self.builds[&old.0] == self.builds[&new.0] {
            return Some(Move::Nothing);
        }
        let (change, threshold) = (after.over(&before), self.plan.inference.threshold);
        if !is_single_commit && !change.verdict(SUSPECT_LEVEL, threshold).0.is_different() {
            let sought = (1.0 + SOUGHT_THRESHOLDS * threshold).ln();
            let Some(ratio) = change.typical.or(change.mean) else { return Some(Move::Nothing) };
            if ratio
                .interval(SUSPECT_LEVEL)
                .bounds
                .is_some_and(|(low, high)| high.ln().max(-low.ln()) <= sought)
            {
                return Some(Move::Nothing);
            }
            let runs_at = |(commit, state): (usize, &State)| match state {
                State::Measured(runs) if runs.len() < MOST_BRIEF_RUNS => Some((runs.len(), commit)),
                _ => None,
            };
            if let Some((_, vaguer_end)) = [old, new].into_iter().filter_map(runs_at).min() {
                return Some(Move::Measure(vaguer_end));
            } else if ratio.value.ln().abs() < sought {
                return Some(Move::Nothing);
            }
        }
        None
    }

    fn judge(&mut self, pair @ [from, to]: [usize; 2], cases: BTreeSet<CaseId>, level: f64) -> Result<()> {
        let threshold = self.plan.inference.threshold;
        for (case, outcome) in self.compare(pair, cases, Aim::Verdict { level })? {
            let log = self.logs.get_mut(&case).expect("it was asked for");
            let Some(evidence) = log.note(pair, outcome, &self.builds) else { continue };
            if let Some(ratio) = as_ratio(evidence.deciding_ratio(level, threshold), level) {
                let is_change = evidence.verdict(level, threshold).0.is_different();
                log.steps.push(Step { from, to, ratio, is_change });
            }
        }
        Ok(())
    }
}

pub fn as_ratio(estimate: Option<Estimate>, level: f64) -> Option<Ratio> {
    let interval = estimate?.interval(level);
    let (low, high) = interval.bounds?;
    Some([interval.estimate, low, high].map(tickbench_report::figures::rounded))
}

/// The commits between two.
fn by_distance_from_middle(old: usize, new: usize) -> impl Iterator<Item = usize> {
    let mut between: Vec<usize> = (old + 1..new).collect();
    between.sort_by_key(|commit| (2 * commit).abs_diff(old + new));
    between.into_iter()
}
