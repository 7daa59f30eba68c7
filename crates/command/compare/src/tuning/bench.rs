//! Makes a suite's builds for a search, and compares them.

use super::search::{Contest, Effort, Skipped, Workbench};
use crate::comparison::{Aim, Comparison, Conditions, Question, compare};
use crate::outcome::{Outcome, outcomes};
use crate::sides::Sides;
use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};
use tickbench_analysis::Evidence;
use tickbench_builder::{Build, Needs, OpenedSuite, Size, Switches, Variant};
use tickbench_engine::drive::Halt;
use tickbench_model::history::CaseId;
use tickbench_model::record::Record;
use tickbench_model::side::{BuildLabel, Side};
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::TriedBuild;
use tickbench_os::{interrupt, say};
use tickbench_report::numbers;
use tickbench_report::render::printable;
use tickbench_targets::Target;

/// The search times this many cases. The winner then meets the others too.
const SEARCHED_CASES: usize = 10;
/// A brief run gives each build about this many forks over all its cases, and a full one twice as many.
const BRIEF_FORKS_IN_ALL: usize = 24;

pub struct Bench {
    /// Its builds are those that were compared last.
    pub suite: OpenedSuite,
    /// The first target is the one that is tuned.
    pub conditions: Conditions,
    /// For whatever is done now.
    pub deadline: Instant,
    /// By name: a build for each benchmark file.
    pub built: BTreeMap<String, Vec<Build>>,
    /// In a fixed order that favours none.
    pub cases: Vec<CaseId>,
    /// The cases that were taken out of those since they fail, each with the cause.
    pub failures: BTreeMap<String, String>,
    /// How long a fork of the last run took.
    pub fork_time: Duration,
}

impl Bench {
    /// Also returns a record with no rounds. A bad filter is refused here, before the long part.
    pub fn new(suite: OpenedSuite, conditions: Conditions) -> Result<(Bench, Record)> {
        let listed = Comparison::start(Sides::Built(&suite), &conditions)?;
        let mut cases = Vec::from_iter(listed.cases());
        cases.sort_by_key(|case| BuildHasherDefault::<DefaultHasher>::default().hash_one(case.to_string()));
        let built = BTreeMap::from([(Switches::default().to_string(), suite.builds.clone())]);
        let (deadline, fork_time) = (Instant::now(), Duration::ZERO);
        Ok((
            Bench { suite, conditions, deadline, built, cases, failures: BTreeMap::new(), fork_time },
            listed.record,
        ))
    }

    /// Runs the first so many cases, until their forks are done or the deadline comes. The first build is the reference.
    pub fn compare(&mut self, builds: &[Switches], cases: usize, forks: usize) -> Result<Record> {
        self.suite.builds.clear();
        for (position, name) in builds.iter().map(Switches::to_string).enumerate() {
            let label = BuildLabel { side: if position == 0 { Side::Usual } else { Side::Variant }, name };
            let files = self.built[&label.name]
                .iter()
                .map(|file| Build { label: Some(label.clone()), ..file.clone() });
            self.suite.builds.extend(files);
        }
        self.suite.wasm_only_builds = builds[1..].iter().map(Switches::to_string).collect();
        let question = Question {
            aim: Aim::Ratio { forks: forks as u32 },
            cases: Some(self.cases.iter().take(cases).cloned().collect()),
            deadline: Some(self.deadline),
        };
        let ended = compare(Sides::Built(&self.suite), &self.conditions, &question)?;
        if let Some(cause) = ended.halt.filter(|halt| *halt != Halt::Stopped) {
            return Err(cause.into());
        }
        let forks: usize = ended.record.rounds.iter().map(|round| round.forks.len()).sum();
        let spent_us: u64 = ended.record.rounds.iter().map(|round| round.duration_us).sum();
        self.fork_time = Duration::from_micros(spent_us / forks.max(1) as u64);
        for (case, outcome) in Bench::outcomes(&ended.record, &builds[0]) {
            if let Outcome::Failed { in_reference: Some(cause), .. } = outcome {
                self.cases.retain(|other| *other != case);
                self.failures.insert(case.to_string(), cause);
            }
        }
        if let Some((case, cause)) = self.failures.first_key_value().filter(|_| self.cases.is_empty()) {
            bail!("no case runs in {}. {case}: {cause}", self.conditions.kinds[0].name());
        }
        Ok(ended.record)
    }

    /// Each case's outcome in a build, on the tuned target.
    pub fn outcomes(record: &Record, build: &Switches) -> BTreeMap<CaseId, Outcome> {
        let mut all = outcomes(record, |case| case.build == Some(build.to_string()));
        all.retain(|case, _| case.target == record.targets[0].target);
        all
    }

    /// Starts an engine, and returns its name and why it cannot load the build, if it cannot.
    pub fn try_loading(&self, kind: TargetKind, build: &Build) -> Result<(String, Option<String>)> {
        let mut target =
            Target::start(kind, &self.conditions.options, std::slice::from_ref(build), &self.suite.dir())?;
        let failure = target.describe(0).err().map(|cause| cause.root_cause().to_string());
        interrupt::check()?;
        Ok((target.environment.engine.clone(), failure))
    }

    fn made(&mut self, build: &Switches, best: &Switches) -> Result<Vec<Build>> {
        self.suite.builds = self.built[&Switches::default().to_string()].clone();
        self.suite.request.deadline = Some(self.deadline);
        let made = self.suite.builds_of(&Variant::Switched(build.clone()), Needs::WASM)?;
        let code = |files: &[Build]| files.iter().map(Build::wasm_code).collect::<Vec<_>>();
        if code(&made) == code(&self.built[&best.to_string()]) {
            bail!("it changes nothing");
        }
        let kind = self.conditions.kinds[0];
        for (file, usual) in made.iter().zip(&self.suite.builds) {
            if let (_, Some(cause)) = self.try_loading(kind, file)?
                && self.try_loading(kind, usual)?.1.is_none()
            {
                bail!("{} cannot load it: {cause}", kind.name());
            }
        }
        Ok(made)
    }
}

/// A build against the reference, over all the cases that could be judged.
pub fn contest(outcomes: &BTreeMap<CaseId, Outcome>) -> Result<Contest, Skipped> {
    let (mut measured, mut why_none) = (Vec::new(), "no case runs".to_owned());
    for (case, outcome) in outcomes {
        match outcome {
            Outcome::Measured(of_case) => measured.push(of_case),
            Outcome::NotJudged(cause) => why_none = format!("{case} was not judged, since {cause}"),
            // That is no fault of this build.
            Outcome::Failed { in_reference: Some(_), .. } => {}
            Outcome::Failed { in_build, .. } => {
                return Err(Skipped(format!("{case} fails: {}", in_build.clone().unwrap_or_default())));
            }
            Outcome::Absent => return Err(Skipped(format!("only one of the two builds has {case}"))),
        }
    }
    if measured.is_empty() {
        return Err(Skipped(why_none));
    }
    let answers: Vec<Option<bool>> = measured.iter().map(|of_case| of_case.answers_match).collect();
    Ok(Contest {
        evidence: Evidence::overall(&measured.iter().map(|of_case| of_case.evidence).collect::<Vec<_>>()),
        answers_match: if answers.contains(&Some(false)) {
            Some(false)
        } else {
            (!answers.contains(&None)).then_some(true)
        },
    })
}

impl Workbench for Bench {
    fn reason_to_stop(&self) -> Option<String> {
        if interrupt::happened() {
            Some("The search was stopped.".into())
        } else {
            (Instant::now() > self.deadline)
                .then(|| "The budget ended the search. A longer --budget tries more.".into())
        }
    }

    fn build(&mut self, build: &Switches, best: &Switches) -> Result<Size, Skipped> {
        say!("Building {build}");
        let made = self.made(build, best).map_err(|cause| match self.reason_to_stop() {
            Some(_) => Skipped("there was no time to build it".into()),
            None => Skipped(cause.to_string().lines().next().unwrap_or_default().into()),
        })?;
        let size = Size::of(&made);
        self.built.insert(build.to_string(), made);
        Ok(size)
    }

    fn measure(
        &mut self,
        best: &Switches,
        rivals: &[Switches],
        effort: Effort,
    ) -> Result<Vec<Result<Contest, Skipped>>> {
        let cases = self.cases.len().clamp(1, SEARCHED_CASES);
        let forks = (BRIEF_FORKS_IN_ALL / cases).clamp(3, 6) * if effort == Effort::Full { 2 } else { 1 };
        let builds = [std::slice::from_ref(best), rivals].concat();
        let compared = self.reason_to_stop().is_none().then(|| self.compare(&builds, cases, forks));
        let Some(record) = compared.filter(|ran| ran.is_ok() || !interrupt::happened()).transpose()? else {
            return Ok(vec![Err(Skipped("there was no time to measure it".into())); rivals.len()]);
        };
        Ok(rivals.iter().map(|rival| contest(&Bench::outcomes(&record, rival))).collect())
    }

    fn tell(&self, tried: &TriedBuild) {
        let gain = tried.gain.map(|gain| numbers::with_bounds(gain.into(), "×"));
        say!("  {}: {}", tried.added, printable(&tried.skipped.clone().or(gain).unwrap_or_default()));
    }
}
