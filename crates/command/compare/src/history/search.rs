//! Finds the commits that changed each case. Glances against its reference, the oldest commit that has it, narrow down
//! where to look. Only fresh forks against a commit's parent can name it, so glances add no false alarm.

use super::lab::{Built, Effort, Lab, Question};
use anyhow::Result;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Basis, Evidence};
use tickbench_model::history::{CaseId, Point, Ratio, Step, Track};
use tickbench_model::plan::Inference;

/// The range is cut into at least this many stretches, so that a change shows though a later one undoes it.
const FEWEST_STRETCHES: usize = 8;
/// A stretch is left alone once it is known to hold no change of this many thresholds.
pub const SOUGHT_THRESHOLDS: f64 = 3.0;
/// A wrong lead costs only time, so glances are read at a low level.
const GLANCE_LEVEL: f64 = 0.9;
const MOST_GLANCES: usize = 3;
/// Timings have heavier tails than Student's t expects, so verdicts take only this share of the level's risk.
const RISK_SHARE: f64 = 0.2;
const HIGHEST_LEVEL: f64 = 0.9999;
const SAME_BUILD: Ratio = [1.0; 3];

#[derive(Default)]
pub struct Findings {
    pub tracks: Vec<Track>,
    /// By commit: why it does not build.
    pub unbuilt: BTreeMap<usize, String>,
}

pub struct Search<'a, L> {
    lab: &'a mut L,
    inference: Inference,
    /// The commits that have been built, or have failed to.
    built: BTreeMap<usize, Built>,
    references: BTreeMap<CaseId, usize>,
    /// By case and fingerprint. It is empty where the case could not be measured.
    glances: BTreeMap<CaseId, BTreeMap<String, Vec<Evidence>>>,
    steps: BTreeMap<CaseId, Vec<Step>>,
}

/// What to do about the commits between two that were measured.
enum Move {
    GlanceAt(usize),
    Suspect,
    Nothing,
}

impl<'a, L: Lab> Search<'a, L> {
    pub fn new(lab: &'a mut L, inference: Inference) -> Self {
        let (built, references) = (BTreeMap::new(), BTreeMap::new());
        Search { lab, inference, built, references, glances: BTreeMap::new(), steps: BTreeMap::new() }
    }

    /// Commit 0 is the range's old end. Those after `base` and up to `last` may be named.
    pub fn over_range(mut self, base: usize, last: usize) -> Result<Findings> {
        for stretch in (0..=FEWEST_STRETCHES).rev() {
            self.build(base + (last - base) * stretch / FEWEST_STRETCHES)?;
        }
        self.build(0)?;
        while let Some(commit) = self.commit_where_cases_may_change() {
            self.build(commit)?;
        }
        let surveyed: Vec<usize> = self.built.keys().copied().collect();
        for &commit in surveyed.iter().rev() {
            self.references.extend(self.cases_at(commit).into_iter().map(|case| (case, commit)));
        }
        for commit in surveyed {
            self.measure(commit, self.untried_cases_at(commit), Effort::Glance)?;
        }
        let suspects = self.narrow_down(base)?;
        let count = suspects.values().map(BTreeSet::len).sum();
        for ((old, new), cases) in suspects {
            self.judge(old, new, cases, count)?;
        }
        Ok(self.findings())
    }

    /// One commit against its parent, which is just before it, and against commit 0.
    pub fn at_commit(mut self, commit: usize) -> Result<Findings> {
        let parent = commit - 1;
        for other in [commit, parent, 0] {
            self.build(other)?;
        }
        self.references.extend(self.cases_at(0).into_iter().map(|case| (case, 0)));
        self.measure(commit, self.untried_cases_at(commit), Effort::Verdict { level: self.inference.level })?;
        let shared = &self.cases_at(parent) & &self.cases_at(commit);
        if self.fingerprint(parent) != self.fingerprint(commit) && !shared.is_empty() {
            let count = shared.len();
            self.judge(parent, commit, shared, count)?;
        }
        Ok(self.findings())
    }

    fn build(&mut self, commit: usize) -> Result<()> {
        if let Entry::Vacant(place) = self.built.entry(commit) {
            place.insert(self.lab.build(commit)?);
        }
        Ok(())
    }

    fn code(&self, commit: usize) -> Option<(&String, &BTreeSet<CaseId>)> {
        match self.built.get(&commit)? {
            Built::Code { fingerprint, cases } => Some((fingerprint, cases)),
            Built::Failed { .. } => None,
        }
    }

    fn fingerprint(&self, commit: usize) -> Option<&String> {
        Some(self.code(commit)?.0)
    }

    fn cases_at(&self, commit: usize) -> BTreeSet<CaseId> {
        self.code(commit).map(|(_, cases)| cases.clone()).unwrap_or_default()
    }

    /// Halving finds where a case is added or removed, and where building stops or starts again.
    fn commit_where_cases_may_change(&self) -> Option<usize> {
        let neighbours = self.built.keys().zip(self.built.keys().skip(1));
        let mut unlike = neighbours.filter(|&(&old, &new)| self.cases_at(old) != self.cases_at(new));
        unlike.find_map(|(&old, &new)| by_distance_from_middle(old, new).next())
    }

    fn is_reference_code(&self, case: &CaseId, commit: usize) -> bool {
        let has_case = self.code(commit).is_some_and(|(_, cases)| cases.contains(case));
        has_case && self.fingerprint(commit) == self.fingerprint(self.references[case])
    }

    /// Code that has been measured in another commit counts as tried.
    fn untried_cases_at(&self, commit: usize) -> BTreeSet<CaseId> {
        self.references.keys().filter(|case| self.glances_at(case, commit).is_none()).cloned().collect()
    }

    /// Holds each case at this commit against its reference.
    fn measure(&mut self, commit: usize, cases: BTreeSet<CaseId>, effort: Effort) -> Result<()> {
        let Some(fingerprint) = self.fingerprint(commit).cloned() else { return Ok(()) };
        let mut by_reference: BTreeMap<usize, BTreeSet<CaseId>> = BTreeMap::new();
        for case in cases {
            by_reference.entry(self.references[&case]).or_default().insert(case);
        }
        for (old, cases) in by_reference {
            let question = Question { old, new: commit, cases, effort };
            let mut found = BTreeMap::from_iter(self.lab.compare(&question)?);
            for case in question.cases {
                let evidence = found.remove(&case);
                let glances = self.glances.entry(case).or_default().entry(fingerprint.clone()).or_default();
                // A case that fails now and then must not be asked for without end.
                *glances = evidence.map_or(Vec::new(), |evidence| [&glances[..], &[evidence]].concat());
            }
        }
        Ok(())
    }

    /// Nothing, if it is still to be tried there.
    fn glances_at(&self, case: &CaseId, commit: usize) -> Option<&[Evidence]> {
        match self.built.get(&commit)? {
            Built::Code { fingerprint, cases }
                if cases.contains(case) && !self.is_reference_code(case, commit) =>
            {
                self.glances.get(case)?.get(fingerprint).map(Vec::as_slice)
            }
            _ => Some(&[]),
        }
    }

    /// A commit against the reference, by all its glances.
    fn standing(&self, case: &CaseId, commit: usize) -> Option<Evidence> {
        if self.is_reference_code(case, commit) {
            let exactly_one = Some(Estimate::new(1.0, 0.0, f64::from(u16::MAX)));
            return Some(Evidence {
                mean: exactly_one,
                typical: exactly_one,
                rounds: usize::MAX,
                ..Evidence::default()
            });
        }
        self.glances_at(case, commit).filter(|glances| !glances.is_empty()).map(Evidence::overall)
    }

    /// Each pair of commits to be judged, with its cases.
    fn narrow_down(&mut self, base: usize) -> Result<BTreeMap<(usize, usize), BTreeSet<CaseId>>> {
        loop {
            let (mut wanted, mut suspects) =
                (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
            for case in self.references.keys() {
                let measured = self
                    .built
                    .range(base..)
                    .filter_map(|(&commit, _)| Some((commit, self.standing(case, commit)?)));
                for pair in measured.collect::<Vec<_>>().windows(2) {
                    let [(old, before), (new, after)] = [pair[0], pair[1]];
                    match self.next_move(case, old, new, &after.over(&before)) {
                        Move::GlanceAt(commit) => wanted.entry(commit).or_default().insert(case.clone()),
                        Move::Suspect => suspects.entry((old, new)).or_default().insert(case.clone()),
                        Move::Nothing => false,
                    };
                }
            }
            if wanted.is_empty() {
                return Ok(suspects);
            }
            for (commit, mut cases) in wanted {
                let is_new = !self.built.contains_key(&commit);
                self.build(commit)?;
                cases.retain(|case| !is_new || self.glances_at(case, commit).is_none());
                self.measure(commit, cases, Effort::Glance)?;
            }
        }
    }

    fn next_move(&self, case: &CaseId, old: usize, new: usize, change: &Evidence) -> Move {
        let threshold = self.inference.threshold;
        let sought = (1.0 + SOUGHT_THRESHOLDS * threshold).ln();
        let ratio = change.typical.or(change.mean);
        let bounds = ratio.and_then(|ratio| ratio.interval(GLANCE_LEVEL).bounds);
        let differs = change.verdict(GLANCE_LEVEL, threshold).0.is_different();
        let is_flat = !differs && bounds.is_some_and(|(low, high)| high.ln().max(-low.ln()) <= sought);
        if self.fingerprint(old) == self.fingerprint(new) || is_flat {
            return Move::Nothing;
        }
        let glances = |commit: usize| self.glances_at(case, commit).map_or(0, <[_]>::len);
        let ends = [old, new].into_iter().filter(|&end| !self.is_reference_code(case, end));
        let vaguer_end = ends.min_by_key(|&end| glances(end)).filter(|&end| glances(end) < MOST_GLANCES);
        match vaguer_end {
            Some(end) if !differs => Move::GlanceAt(end),
            None if !differs && ratio.is_none_or(|ratio| ratio.value.ln().abs() < sought) => Move::Nothing,
            _ => {
                let is_untried = |&commit: &usize| self.glances_at(case, commit).is_none();
                by_distance_from_middle(old, new).find(is_untried).map_or(Move::Suspect, Move::GlanceAt)
            }
        }
    }

    /// `count` verdicts share the risk (Bonferroni).
    fn judge(&mut self, old: usize, new: usize, cases: BTreeSet<CaseId>, count: usize) -> Result<()> {
        let level = 1.0 - RISK_SHARE * (1.0 - self.inference.level) / count as f64;
        let effort = Effort::Verdict { level: level.min(HIGHEST_LEVEL) };
        for (case, evidence) in self.lab.compare(&Question { old, new, cases, effort })? {
            let (verdict, basis) = evidence.verdict(level, self.inference.threshold);
            let deciding = match basis {
                _ if !verdict.is_different() => self.surest(&evidence),
                Basis::Mean => evidence.mean,
                Basis::Typical => evidence.typical,
            };
            let ratio = Self::ratio(deciding, level);
            let step =
                ratio.map(|ratio| Step { from: old, to: new, ratio, is_change: verdict.is_different() });
            self.steps.entry(case).or_default().extend(step);
        }
        Ok(())
    }

    /// The typical ratio is the narrower, but it leaves pauses out. So the mean stands where the two disagree.
    fn surest(&self, evidence: &Evidence) -> Option<Estimate> {
        let interval = |ratio: Estimate| ratio.interval(self.inference.level);
        let agrees = |typical: &Estimate| {
            evidence.mean.is_some_and(|mean| interval(mean).overlaps(interval(*typical)))
        };
        evidence.typical.filter(agrees).or(evidence.mean)
    }

    fn ratio(estimate: Option<Estimate>, level: f64) -> Option<Ratio> {
        let interval = estimate?.interval(level);
        let (low, high) = interval.bounds?;
        let rounded = |value: f64| format!("{value:.4e}").parse().unwrap_or(value);
        Some([interval.estimate, low, high].map(rounded))
    }

    fn point(&self, case: &CaseId, commit: usize) -> Option<Point> {
        let measured = || Self::ratio(self.surest(&self.standing(case, commit)?), self.inference.level);
        Some(Point(commit, if self.is_reference_code(case, commit) { SAME_BUILD } else { measured()? }))
    }

    fn findings(self) -> Findings {
        let track = |case: &CaseId| {
            let reference = self.references.get(case).copied();
            let later = reference.into_iter().flat_map(|reference| self.built.range(reference + 1..));
            Track {
                case: case.clone(),
                reference: reference.unwrap_or(0),
                points: later.filter_map(|(&commit, _)| self.point(case, commit)).collect(),
                steps: self.steps.get(case).cloned().unwrap_or_default(),
            }
        };
        let cases: BTreeSet<&CaseId> = self.references.keys().chain(self.steps.keys()).collect();
        let tracks =
            cases.into_iter().map(track).filter(|track| track.points.len() + track.steps.len() > 0).collect();
        let cause =
            |(commit, built)| if let Built::Failed { cause } = built { Some((commit, cause)) } else { None };
        Findings { tracks, unbuilt: self.built.into_iter().filter_map(cause).collect() }
    }
}

/// The commits between two.
fn by_distance_from_middle(old: usize, new: usize) -> impl Iterator<Item = usize> {
    let mut between: Vec<usize> = (old + 1..new).collect();
    between.sort_by_key(|commit| (2 * commit).abs_diff(old + new));
    between.into_iter()
}
