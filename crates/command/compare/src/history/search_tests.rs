//! The search, on a made-up repository and a seeded machine.

use super::lab::{Built, Lab};
use super::search::Search;
use crate::comparison::{Aim, Question};
use crate::outcome::{Measured, Outcome};
use anyhow::Result;
use std::collections::BTreeMap;
use std::ops::Range;
use tickbench_analysis::Evidence;
use tickbench_analysis::stats::Estimate;
use tickbench_model::history::{CaseId, Event, Track};
use tickbench_model::plan::Plan;

const COMMITS: usize = 30;

#[derive(Default)]
struct MadeUp {
    /// Each a case, a commit and the factor on its time from there on.
    changes: Vec<(&'static str, usize, f64)>,
    broken: Vec<usize>,
    /// From this commit on, the case `b` is called `c`.
    renaming: Option<usize>,
    /// Only these commits alter the build. All do, if there are none.
    altering: Vec<usize>,
    /// The case `a` fails in these.
    failing: Range<usize>,
    seed: u64,
    asked: Vec<(usize, usize)>,
}

impl Lab for MadeUp {
    fn build(&mut self, commit: usize) -> Result<Built> {
        let version = if self.altering.is_empty() {
            commit
        } else {
            self.altering.iter().filter(|&&at| at <= commit).count()
        };
        let names = ["a", if self.renaming.is_some_and(|at| at <= commit) { "c" } else { "b" }];
        let cases = names.map(|name| CaseId { name: name.into(), ..CaseId::default() }).into();
        Ok(match self.broken.contains(&commit) {
            true => Built::Failed { cause: "it is broken".into() },
            false => Built::Code { fingerprint: version.to_string(), cases },
        })
    }

    /// A fork's ratio scatters by 1.7%.
    fn compare(&mut self, old: usize, new: usize, question: &Question) -> Result<BTreeMap<CaseId, Outcome>> {
        self.asked.push((old, new));
        let mut random = fastrand::Rng::with_seed(1000 * self.seed + self.asked.len() as u64);
        let rounds = if let Aim::Ratio { forks } = question.aim { forks as usize } else { 22 };
        let measure = |case: CaseId| {
            let failure =
                |commit| (case.name == "a" && self.failing.contains(&commit)).then(|| "it throws".to_owned());
            let (in_reference, in_build) = (failure(old), failure(new));
            if in_reference.is_some() || in_build.is_some() {
                return (case, Outcome::Failed { in_reference, in_build });
            }
            let time_at = |commit: usize| -> f64 {
                let made = self.changes.iter().filter(|(name, at, _)| *name == case.name && *at <= commit);
                made.map(|(.., factor)| factor).product()
            };
            let factor = time_at(new) / time_at(old);
            let mut fork = |_| factor.ln() + 0.02 * (random.f64() + random.f64() + random.f64() - 1.5) * 1.7;
            let ratio = Some(Estimate::of_logs(&(0..rounds).map(&mut fork).collect::<Vec<_>>()));
            let evidence = Evidence { mean: ratio, typical: ratio, rounds, ..Evidence::default() };
            (case, Outcome::Measured(Measured { evidence, ..Measured::default() }))
        };
        Ok(question.cases.iter().flatten().cloned().map(measure).collect())
    }
}

fn search(lab: &mut MadeUp) -> (Vec<Track>, Vec<Event>, Vec<usize>) {
    let plan = Plan::parse(&Default::default()).unwrap();
    let search = Search::run(lab, &plan, 0, COMMITS).unwrap();
    let unbuilt = search.builds.iter().filter(|(_, built)| matches!(built, Built::Failed { .. }));
    (search.tracks(0), search.events(), unbuilt.map(|(&commit, _)| commit).collect())
}

fn events(lab: &mut MadeUp) -> Vec<String> {
    let in_words =
        |event: &Event| format!("{} {}..{} {}", event.case, event.from, event.to, event.kind.code());
    search(lab).1.iter().map(in_words).collect()
}

/// Each as its case, and the two commits that it lies between.
fn named(lab: &mut MadeUp) -> Vec<String> {
    let tracks = search(lab).0;
    let steps = tracks.iter().flat_map(|track| track.steps.iter().map(move |step| (&track.case.name, step)));
    steps
        .filter(|(_, step)| step.is_change)
        .map(|(name, step)| format!("{name} {}..{}", step.from, step.to))
        .collect()
}

#[test]
fn five_percent_is_found_wherever_it_is_and_noise_is_not_named() {
    let (mut found, mut false_alarms) = (0, 0);
    for seed in 0..300 {
        let at = 1 + seed as usize % COMMITS;
        found += usize::from(
            named(&mut MadeUp { changes: vec![("b", at, 1.05)], seed, ..MadeUp::default() })
                == [format!("b {}..{at}", at - 1)],
        );
        false_alarms += named(&mut MadeUp { seed, ..MadeUp::default() }).len();
    }
    assert!(found >= 290 && false_alarms <= 1, "{found} found, {false_alarms} false");
}

#[test]
fn several_changes_are_named_though_they_cancel() {
    let mut lab = MadeUp {
        changes: vec![("a", 5, 1.25), ("a", 12, 0.8), ("b", 29, 0.5), ("b", 30, 1.2)],
        ..MadeUp::default()
    };
    assert_eq!(named(&mut lab), ["a 4..5", "a 11..12", "b 28..29", "b 29..30"]);
}

#[test]
fn commits_that_do_not_build_widen_a_change_to_a_range() {
    let lab = || MadeUp { changes: vec![("a", 15, 1.3)], broken: vec![14, 15, 16, 30], ..MadeUp::default() };
    assert_eq!(named(&mut lab()), ["a 13..17"]);
    assert_eq!(search(&mut lab()).2, [14, 15, 16, 30]);
    let mut without_ends =
        MadeUp { changes: vec![("a", 2, 1.3), ("a", 29, 2.0)], broken: vec![0, 30], ..MadeUp::default() };
    assert_eq!(named(&mut without_ends), ["a 1..2", "a 28..29"]);
}

#[test]
fn a_case_is_followed_from_its_first_commit_to_its_last() {
    let changes = vec![("b", 12, 1.3), ("c", 14, 1.3), ("c", 25, 0.5)];
    let mut lab = MadeUp { changes, renaming: Some(13), ..MadeUp::default() };
    assert_eq!(named(&mut lab), ["b 11..12", "c 13..14", "c 24..25"]);
    assert_eq!(events(&mut lab), ["b 12..13 removed", "c 12..13 added"]);
}

#[test]
fn the_commits_that_break_and_mend_a_case_are_named_and_so_are_its_other_changes() {
    let lab = |failing| MadeUp { changes: vec![("a", 21, 2.0)], failing, ..MadeUp::default() };
    assert_eq!(events(&mut lab(5..13)), ["a 4..5 failed", "a 12..13 mended"]);
    assert_eq!(events(&mut lab(0..9)), ["a 8..9 mended"]);
    assert_eq!(events(&mut lab(30..31)), ["a 29..30 failed"]);
    assert_eq!(events(&mut lab(0..31)), ["a 0..0 failed"]);
    for failing in [5..13, 0..9, 25..31] {
        assert_eq!(named(&mut lab(failing)), ["a 20..21"]);
    }
    assert_eq!(named(&mut lab(18..24)), ["a 17..24"]);
}

#[test]
fn a_build_that_has_been_measured_is_not_measured_again() {
    let mut lab =
        MadeUp { changes: vec![("a", 9, 1.5), ("b", 9, 1.5)], altering: vec![9], ..MadeUp::default() };
    assert_eq!(named(&mut lab), ["a 8..9", "b 8..9"]);
    assert_eq!(lab.asked, [(0, 30), (8, 9)]);
}
