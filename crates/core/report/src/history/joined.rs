//! Any number of records' histories on one line of commits.

use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::history::{CaseId, Commit, EventKind, History, Point, Ratio};
use tickbench_model::record::Record;

pub struct Joined<'a> {
    /// Oldest first.
    pub commits: Vec<&'a Commit>,
    /// How many of them were judged, and are not only there to be compared with.
    pub judged_count: usize,
    pub cases: BTreeMap<&'a CaseId, Figures>,
    /// By the position of their commit. Each has the position of the commit before it too.
    pub events: BTreeMap<(usize, &'a CaseId), (usize, &'a EventKind)>,
    pub has_several_targets: bool,
    pub commit_url: Option<&'a str>,
    pub notes: Vec<String>,
}

/// Both are by the position of their commit.
#[derive(Default)]
pub struct Figures {
    pub points: BTreeMap<usize, Measured>,
    pub steps: BTreeMap<usize, Measured>,
}

pub struct Measured {
    /// These two are positions among the commits.
    pub commit: usize,
    pub against: usize,
    pub ratio: Ratio,
    pub is_change: bool,
}

impl Measured {
    pub fn ends(&self) -> [usize; 2] {
        [self.against, self.commit]
    }
}

impl Joined<'_> {
    /// Where a commit was measured twice, the later run counts.
    pub fn of(records: &[Record]) -> Joined<'_> {
        let mut records: Vec<&Record> = records.iter().collect();
        records.sort_by_key(|record| record.started_unix_ms);
        let histories: Vec<&History> = records.iter().flat_map(|record| &record.history).collect();
        let commits = in_order(histories.iter().flat_map(|history| &history.commits));
        let positions: BTreeMap<&str, usize> =
            commits.iter().map(|commit| commit.hash.as_str()).zip(0..).collect();

        let mut cases: BTreeMap<&CaseId, Figures> = BTreeMap::new();
        let mut events = BTreeMap::new();
        for history in &histories {
            let at: Vec<usize> =
                history.commits.iter().map(|commit| positions[commit.hash.as_str()]).collect();
            for event in &history.events {
                // A case that failed from the start says less than the commit that broke it.
                if event.from < event.to || !events.keys().any(|(_, case)| *case == &event.case) {
                    events.insert((at[event.to], &event.case), (at[event.from], &event.kind));
                }
            }
            for track in &history.cases {
                let figures = cases.entry(&track.case).or_default();
                for &Point(commit, ratio) in &track.points {
                    figures.points.insert(
                        at[commit],
                        Measured {
                            commit: at[commit],
                            against: at[track.reference],
                            ratio,
                            is_change: false,
                        },
                    );
                }
                for step in &track.steps {
                    let (commit, against) = (at[step.to], at[step.from]);
                    figures.steps.insert(
                        commit,
                        Measured { commit, against, ratio: step.ratio, is_change: step.is_change },
                    );
                }
            }
        }
        let mut seen = BTreeSet::new();
        let judged =
            histories.iter().flat_map(|history| history.commits.iter().skip(history.base.saturating_add(1)));
        Joined {
            judged_count: judged.map(|commit| &commit.hash).collect::<BTreeSet<_>>().len(),
            has_several_targets: cases.keys().map(|case| &case.target).collect::<BTreeSet<_>>().len() > 1,
            commit_url: histories.iter().rev().find_map(|history| history.commit_url.as_deref()),
            notes: histories
                .iter()
                .flat_map(|history| &history.notes)
                .filter(|note| seen.insert(*note))
                .cloned()
                .collect(),
            commits,
            cases,
            events,
        }
    }
}

/// By date, but never before a parent: a rebase gives many commits one date, and clocks can be wrong.
fn in_order<'a>(commits: impl Iterator<Item = &'a Commit>) -> Vec<&'a Commit> {
    let mut unplaced: BTreeMap<&str, &Commit> =
        commits.map(|commit| (commit.hash.as_str(), commit)).collect();
    let mut by_date: Vec<&Commit> = unplaced.values().copied().collect();
    by_date.sort_by_key(|commit| commit.unix_ms);
    let mut ordered = Vec::new();
    for commit in by_date {
        let (mut next, mut ancestry) = (Some(commit.hash.as_str()), Vec::new());
        while let Some(commit) = next.and_then(|hash| unplaced.remove(hash)) {
            ancestry.push(commit);
            next = commit.parent.as_deref();
        }
        ordered.extend(ancestry.into_iter().rev());
    }
    ordered
}
