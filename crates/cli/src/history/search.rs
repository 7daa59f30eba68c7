//! Finds the commits that changed each case. Glances against the oldest commit narrow down where to look, and only
//! fresh forks against a commit's parent can name it. So however many glances there are, they add no false alarm.

use super::lab::{Built, Effort, Lab, Question};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Basis, Evidence};
use tickbench_model::history::{CaseId, Point, Ratio, Step, Track};
use tickbench_model::plan::Inference;

/// The range is cut into at least this many stretches, so that a change shows though a later one undoes it.
const FEWEST_STRETCHES: usize = 8;
/// A stretch is left alone once it is known to hold no change of this many thresholds.
const SOUGHT_THRESHOLDS: f64 = 3.0;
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
        Search { lab, inference, built: BTreeMap::new(), glances: BTreeMap::new(), steps: BTreeMap::new() }
    }

    /// Commit 0 is the reference. Those after `base` and up to `last` may be named.
    pub fn over_range(mut self, base: usize, last: usize) -> Result<Findings> {
        let mut newest = last;
        while !self.build(newest)? && newest > base + 1 {
            newest -= 1;
        }
        self.need_reference()?;
        self.build(base)?;
        self.glance(newest, None)?;
        self.glance(base, None)?;
        self.survey(base, newest, (last - base).div_ceil(FEWEST_STRETCHES))?;
        let suspects = self.narrow_down(base)?;
        let count = suspects.values().map(BTreeSet::len).sum();
        for ((old, new), cases) in suspects {
            self.judge(old, new, cases, count)?;
        }
        Ok(self.findings())
    }

    /// One commit against its parent, which is just before it, and against commit 0.
    pub fn at_commit(mut self, commit: usize) -> Result<Findings> {
        if !self.build(commit)? {
            return Ok(self.findings());
        }
        self.need_reference()?;
        let has_other_parent =
            self.build(commit - 1)? && self.fingerprint(commit - 1) != self.fingerprint(commit);
        let level = self.inference.level;
        self.measure(commit, None, Effort::Verdict { level })?;
        if has_other_parent {
            // The parent may have cases that the reference lacks.
            let count = self.glances.len();
            let question =
                Question { old: commit - 1, new: commit, cases: None, effort: self.effort_among(count) };
            self.take_verdicts(&question, count)?;
        }
        // The parent has a record of its own.
        self.built.retain(|&other, built| {
            other != commit - 1 || other == 0 || matches!(built, Built::Failed { .. })
        });
        Ok(self.findings())
    }

    /// Whether it builds.
    fn build(&mut self, commit: usize) -> Result<bool> {
        if !self.built.contains_key(&commit) {
            self.built.insert(commit, self.lab.build(commit)?);
        }
        Ok(self.fingerprint(commit).is_some())
    }

    fn need_reference(&mut self) -> Result<()> {
        self.build(0)?;
        match &self.built[&0] {
            Built::Failed { cause } => {
                bail!("the revision to compare with does not build, so name a later one: {cause}")
            }
            Built::Code { .. } => Ok(()),
        }
    }

    fn fingerprint(&self, commit: usize) -> Option<&String> {
        match self.built.get(&commit)? {
            Built::Code { fingerprint } => Some(fingerprint),
            Built::Failed { .. } => None,
        }
    }

    /// Measures a commit against the reference, unless its code has been measured in another commit.
    fn glance(&mut self, commit: usize, cases: Option<BTreeSet<CaseId>>) -> Result<()> {
        let is_known =
            |fingerprint: &String| self.glances.values().any(|by_code| by_code.contains_key(fingerprint));
        if cases.is_none() && (commit == 0 || self.fingerprint(commit).is_none_or(is_known)) {
            return Ok(());
        }
        self.measure(commit, cases, Effort::Glance)
    }

    fn measure(&mut self, commit: usize, cases: Option<BTreeSet<CaseId>>, effort: Effort) -> Result<()> {
        let Some(fingerprint) = self.fingerprint(commit).cloned() else { return Ok(()) };
        // The reference's own code is run only to learn its cases.
        let is_reference = Some(&fingerprint) == self.fingerprint(0);
        if is_reference && !self.glances.is_empty() {
            return Ok(());
        }
        let mut question = Question {
            old: 0,
            new: commit,
            cases,
            effort: if is_reference { Effort::Glance } else { effort },
        };
        let mut found: BTreeMap<CaseId, Evidence> = self.lab.compare(&question)?.into_iter().collect();
        let asked = question
            .cases
            .take()
            .unwrap_or_else(|| self.glances.keys().chain(found.keys()).cloned().collect());
        for case in asked {
            let evidence = found.remove(&case);
            let glances = self.glances.entry(case).or_default().entry(fingerprint.clone()).or_default();
            // A case that fails now and then must not be asked for without end.
            *glances = evidence.map_or(Vec::new(), |evidence| [&glances[..], &[evidence]].concat());
        }
        Ok(())
    }

    /// Glances at every case until no stretch is longer than `longest`.
    fn survey(&mut self, first: usize, last: usize, longest: usize) -> Result<()> {
        for middle in by_distance_from_middle(first, last).filter(|_| last - first > longest) {
            if self.build(middle)? {
                self.glance(middle, None)?;
                self.survey(first, middle, longest)?;
                return self.survey(middle, last, longest);
            }
        }
        Ok(())
    }

    /// Nothing, if it has not been tried there.
    fn glances_at(&self, case: &CaseId, commit: usize) -> Option<&[Evidence]> {
        match self.built.get(&commit)? {
            Built::Failed { .. } => Some(&[]),
            Built::Code { fingerprint } => self.glances[case].get(fingerprint).map(Vec::as_slice),
        }
    }

    /// A commit against the reference, by all its glances.
    fn standing(&self, case: &CaseId, commit: usize) -> Option<Evidence> {
        if self.fingerprint(commit) == self.fingerprint(0) {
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
            for case in self.glances.keys() {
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
                if !cases.is_empty() {
                    self.glance(commit, Some(cases))?;
                }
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
        let ends = [old, new].into_iter().filter(|&end| self.fingerprint(end) != self.fingerprint(0));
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

    /// So many verdicts share the risk (Bonferroni).
    fn level_among(&self, count: usize) -> f64 {
        1.0 - RISK_SHARE * (1.0 - self.inference.level) / count.max(1) as f64
    }

    fn effort_among(&self, count: usize) -> Effort {
        Effort::Verdict { level: self.level_among(count).min(HIGHEST_LEVEL) }
    }

    fn judge(&mut self, old: usize, new: usize, cases: BTreeSet<CaseId>, count: usize) -> Result<()> {
        self.take_verdicts(
            &Question { old, new, cases: Some(cases), effort: self.effort_among(count) },
            count,
        )
    }

    fn take_verdicts(&mut self, question: &Question, count: usize) -> Result<()> {
        let found = self.lab.compare(question)?;
        let level = self.level_among(count.max(found.len()));
        for (case, evidence) in found {
            let (verdict, basis) = evidence.verdict(level, self.inference.threshold);
            let ratio = self.ratio(if verdict.is_different() && basis == Basis::Mean {
                evidence.mean
            } else {
                self.surest(&evidence)
            });
            let step = ratio.map(|ratio| Step {
                from: question.old,
                to: question.new,
                ratio,
                is_change: verdict.is_different(),
            });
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

    fn ratio(&self, estimate: Option<Estimate>) -> Option<Ratio> {
        let interval = estimate?.interval(self.inference.level);
        let (low, high) = interval.bounds?;
        let rounded = |value: f64| format!("{value:.4e}").parse().unwrap_or(value);
        Some([interval.estimate, low, high].map(rounded))
    }

    fn findings(mut self) -> Findings {
        let mut tracks = BTreeMap::new();
        for case in self.glances.keys() {
            let point = |&commit: &usize| {
                let is_reference = self.fingerprint(commit) == self.fingerprint(0);
                let ratio = if is_reference {
                    SAME_BUILD
                } else {
                    self.ratio(self.surest(&self.standing(case, commit)?))?
                };
                Some(Point(commit, ratio))
            };
            tracks.insert(case.clone(), self.built.keys().skip(1).filter_map(point).collect());
        }
        let cases: BTreeSet<CaseId> = tracks.keys().chain(self.steps.keys()).cloned().collect();
        let track = |case| Track {
            points: tracks.remove(&case).unwrap_or_default(),
            steps: self.steps.remove(&case).unwrap_or_default(),
            case,
        };
        let tracks = cases.into_iter().map(track).collect();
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
