//! What a search over commits has found out so far, of one case.

use super::lab::Built;
use crate::outcome::Outcome;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Diagnosis, Evidence};
use tickbench_model::history::{CaseId, EventKind, Step};

/// The commits that have been built, or have failed to.
pub type Builds = BTreeMap<usize, Built>;

/// What is known of a case at one commit.
#[derive(Clone, PartialEq)]
pub enum State {
    Absent,
    /// A fork could not tell this commit from the reference.
    Reference,
    /// Each brief run against the reference.
    Measured(Vec<Evidence>),
    Fails(String),
    NotJudged(String),
}

#[derive(Default)]
pub struct CaseLog {
    pub case: CaseId,
    /// The commit that the others are measured against: the oldest in which the case runs.
    pub reference: Option<usize>,
    by_fingerprint: BTreeMap<String, State>,
    pub steps: Vec<Step>,
    pub doubts: BTreeSet<Diagnosis>,
}

impl State {
    /// Its time over the reference's, if it has one.
    pub fn evidence(&self) -> Option<Evidence> {
        let one = Some(Estimate::new(1.0, 0.0, f64::from(u16::MAX)));
        match self {
            State::Reference => {
                Some(Evidence { mean: one, typical: one, rounds: usize::MAX, ..Evidence::default() })
            }
            State::Measured(runs) => Some(Evidence::overall(runs)),
            _ => None,
        }
    }

    /// What happened between a commit in this state and a later one, if it was more than a change of speed.
    pub fn event_until(&self, later: &State) -> Option<EventKind> {
        match (self, later) {
            (State::Fails(_), State::Fails(_)) | (State::NotJudged(_), State::NotJudged(_)) => None,
            (State::Absent, State::Absent) => None,
            (_, State::Absent) => Some(EventKind::Removed),
            (_, State::Fails(cause)) => Some(EventKind::Failed { cause: cause.clone() }),
            (_, State::NotJudged(cause)) => Some(EventKind::NotJudged { cause: cause.clone() }),
            (State::Absent, _) => Some(EventKind::Added),
            (State::Fails(_) | State::NotJudged(_), _) => Some(EventKind::Mended),
            _ => None,
        }
    }
}

impl CaseLog {
    pub fn of(case: CaseId) -> CaseLog {
        CaseLog { case, ..CaseLog::default() }
    }

    /// Nothing, if the commit has not been tried or does not build.
    pub fn state_at(&self, commit: usize, builds: &Builds) -> Option<&State> {
        match builds.get(&commit)? {
            Built::Code { cases, .. } if !cases.contains(&self.case) => Some(&State::Absent),
            Built::Code { fingerprint, .. } => self.by_fingerprint.get(fingerprint),
            Built::Failed { .. } => None,
        }
    }

    pub fn is_untried_at(&self, commit: usize, builds: &Builds) -> bool {
        !matches!(builds.get(&commit), Some(Built::Failed { .. })) && self.state_at(commit, builds).is_none()
    }

    /// The commits from `base` on whose states are known.
    pub fn states_from(&self, base: usize, builds: &Builds) -> Vec<(usize, &State)> {
        builds
            .range(base..)
            .filter_map(|(&commit, _)| Some((commit, self.state_at(commit, builds)?)))
            .collect()
    }

    fn set(&mut self, commit: usize, state: State, builds: &Builds) {
        if let Built::Code { fingerprint, .. } = &builds[&commit] {
            self.by_fingerprint.insert(fingerprint.clone(), state);
        }
    }

    /// Takes in an outcome of `new` against `old`, and returns its evidence if it has any.
    pub fn note(&mut self, [old, new]: [usize; 2], outcome: Outcome, builds: &Builds) -> Option<Evidence> {
        match outcome {
            Outcome::Measured(measured) => {
                self.doubts.extend(measured.doubts);
                return Some(measured.evidence);
            }
            Outcome::Failed { in_reference, in_build } => {
                for (commit, cause) in [(old, in_reference), (new, in_build)] {
                    let Some(cause) = cause else { continue };
                    self.set(commit, State::Fails(cause), builds);
                }
            }
            Outcome::NotJudged(cause) => self.set(new, State::NotJudged(cause), builds),
            Outcome::Absent => self.set(
                new,
                State::NotJudged("it has moved to another file, or was not listed again".into()),
                builds,
            ),
        }
        None
    }

    /// Takes in a brief run against `reference`. If the case fails there, it needs another, and its ratios are void.
    pub fn note_brief_run(&mut self, [reference, commit]: [usize; 2], outcome: Outcome, builds: &Builds) {
        self.reference = Some(reference);
        self.set(reference, State::Reference, builds);
        let evidence = self.note([reference, commit], outcome, builds);
        match (evidence, self.state_at(commit, builds)) {
            (Some(evidence), None) => self.set(commit, State::Measured(vec![evidence]), builds),
            (Some(evidence), Some(State::Measured(runs))) => {
                self.set(commit, State::Measured([&runs[..], &[evidence]].concat()), builds);
            }
            _ => {}
        }
        if self.state_at(reference, builds) != Some(&State::Reference) {
            self.reference = None;
            self.by_fingerprint.retain(|_, state| !matches!(state, State::Measured(_)));
        }
    }
}
