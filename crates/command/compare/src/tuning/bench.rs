//! Makes a suite's builds, and runs them against each other.

use super::judging::{case_name, judge};
use super::search::{Contest, Effort, Skipped, Workbench};
use crate::measuring;
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};
use tickbench_abi::protocol::Manifest;
use tickbench_abi::settings::Settings;
use tickbench_analysis::analyse;
use tickbench_builder::{Build, Needs, OpenedSuite, Size, Switches, Variant};
use tickbench_engine::drive::Halt;
use tickbench_engine::layout::lay_out;
use tickbench_exchange::sections::without_custom_sections;
use tickbench_model::record::{Record, Set};
use tickbench_model::side::{BuildLabel, Side};
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::TriedBuild;
use tickbench_os::{interrupt, say};
use tickbench_report::numbers;
use tickbench_report::render::printable;
use tickbench_targets::{Started, TargetOptions};

/// The search times this many cases. The winner then meets the others too.
const SEARCHED_CASES: usize = 10;
/// A brief run gives each build about this many forks over all its cases, and a full one twice as many.
const BRIEF_FORKS_IN_ALL: usize = 24;

pub struct Bench {
    /// Its builds are the default's.
    pub suite: OpenedSuite,
    pub kind: TargetKind,
    pub options: TargetOptions,
    pub settings: Settings,
    /// For whatever is done now.
    pub deadline: Instant,
    /// By name: a build for each benchmark file.
    built: BTreeMap<String, Vec<Build>>,
    /// By the build's name and its file's.
    manifests: BTreeMap<(String, String), Result<Manifest, String>>,
    /// The cases that fail in the default build, each with the cause.
    pub failures: BTreeMap<String, String>,
    /// How long a fork of the last run took.
    pub fork_time: Duration,
}

/// Builds that are ready to take turns.
pub struct Prepared {
    pub targets: Started,
    /// With a set for each case that can run, in a fixed but unbiased order.
    pub record: Record,
    /// Its sources.
    pub builds: Vec<Build>,
    /// By name: the builds that the engine cannot load.
    unloadable: BTreeMap<String, String>,
}

impl Prepared {
    /// Gives each set so many forks, within bounds, that there are about `in_all`.
    pub fn share_out_forks(&mut self, in_all: usize, fewest: usize, most: usize) -> Result<()> {
        let forks = (in_all / self.record.sets.len().max(1)).clamp(fewest, most).to_string();
        for set in &mut self.record.sets {
            set.plan = set.plan.with(&[("forks", &forks)])?;
        }
        Ok(())
    }
}

impl Bench {
    pub fn new(suite: OpenedSuite, kind: TargetKind, options: TargetOptions, settings: Settings) -> Bench {
        let built = BTreeMap::from([(Switches::default().to_string(), suite.builds.clone())]);
        let (manifests, failures, fork_time) = Default::default();
        Bench {
            suite,
            kind,
            options,
            settings,
            deadline: Instant::now(),
            built,
            manifests,
            failures,
            fork_time,
        }
    }

    pub fn builds_named(&mut self, build: &Switches) -> &mut Vec<Build> {
        self.built.entry(build.to_string()).or_default()
    }

    /// The first of `compared` is the baseline. `kinds` begin with the tuned target.
    pub fn prepare(&mut self, compared: &[Switches], kinds: &[TargetKind]) -> Result<Prepared> {
        let mut builds = Vec::new();
        for (position, build) in compared.iter().enumerate() {
            let label = BuildLabel {
                side: if position == 0 { Side::Usual } else { Side::Variant },
                name: build.to_string(),
            };
            builds.extend(
                self.builds_named(build)
                    .iter()
                    .map(|file| Build { label: Some(label.clone()), ..file.clone() }),
            );
        }
        let mut targets = Started::start(kinds, &self.options, &builds, &self.suite.dir())?;
        let key = |build: &Build| {
            (build.label.iter().map(|label| label.name.as_str()).collect(), build.name.clone())
        };
        let (mut unloadable, mut listed_files) = (BTreeMap::new(), BTreeSet::new());
        for (source, build) in builds.iter().enumerate() {
            let list = || targets.0[0].describe(source).map_err(|cause| cause.root_cause().to_string());
            match self.manifests.entry(key(build)).or_insert_with(list) {
                Ok(_) if !build.is_variant() => drop(listed_files.insert(&build.name)),
                Err(cause) if !build.is_variant() => {
                    drop(self.failures.insert(build.name.clone(), cause.clone()))
                }
                Err(cause) if listed_files.contains(&build.name) => {
                    drop(unloadable.insert(key(build).0, cause.clone()))
                }
                _ => {}
            }
        }
        interrupt::check()?;
        self.check_any_case_runs(!listed_files.is_empty())?;

        let default = std::mem::replace(&mut self.suite.builds, builds);
        let listed = self
            .suite
            .parts(|source| Ok(self.manifests[&key(&self.suite.builds[source])].clone().unwrap_or_default()));
        // The others differ only by their names.
        let descriptions = default
            .iter()
            .take(1)
            .map(|build| build.description.clone())
            .filter(|text| !text.is_empty())
            .collect();
        let (builds, (title, mut parts)) = (std::mem::replace(&mut self.suite.builds, default), listed?);
        parts.retain(|part| part.build.iter().all(|label| !unloadable.contains_key(&label.name)));
        let environments = targets.0.iter().map(|target| target.environment.clone()).collect();
        let mut record =
            Record { builds: descriptions, ..lay_out(&title, &parts, &self.settings, environments)? };
        record.sets = self.sets_to_run(&record);
        self.check_any_case_runs(!record.sets.is_empty())?;
        Ok(Prepared { targets, record, builds, unloadable })
    }

    fn check_any_case_runs(&self, is_any_left: bool) -> Result<()> {
        match self.failures.first_key_value() {
            _ if is_any_left => Ok(()),
            Some((name, cause)) => bail!("no case runs in {}. {name}: {cause}", self.kind.name()),
            None => bail!("no case runs in {}", self.kind.name()),
        }
    }

    fn sets_to_run(&self, record: &Record) -> Vec<Set> {
        let name = |set: &Set| case_name(record, set.cases[0]);
        let can_run = |set: &&Set| {
            !set.plan.select.is_native_only
                && record.cases[set.cases[0]].side == Some(Side::Usual)
                && !self.failures.contains_key(&name(set))
        };
        // The empty loop says nothing about which build is faster.
        let mut sets: Vec<Set> =
            record.sets.iter().filter(can_run).map(|set| Set { empty_loop: None, ..set.clone() }).collect();
        sets.sort_by_cached_key(|set| {
            let mut hasher = DefaultHasher::new();
            name(set).hash(&mut hasher);
            hasher.finish()
        });
        sets
    }

    /// Until its forks are done or the deadline comes.
    pub fn run(&mut self, prepared: &mut Prepared) -> Result<Record> {
        let ended =
            measuring::run_until(prepared.record.clone(), &mut prepared.targets, Some(self.deadline))?;
        let record = match ended.halt {
            None | Some(Halt::Stopped) => ended.record,
            Some(cause) => return Err(cause.into()),
        };
        let forks: usize = record.rounds.iter().map(|round| round.forks.len()).sum();
        let spent_us: u64 = record.rounds.iter().map(|round| round.duration_us).sum();
        self.fork_time = Duration::from_micros(spent_us / forks.max(1) as u64);
        for round in record.rounds.iter().filter(|round| round.target == 0) {
            let first = record.sets[round.set].cases[0];
            self.failures
                .extend(round.failure_of(first).map(|cause| (case_name(&record, first), cause.into())));
        }
        Ok(record)
    }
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
        self.suite.request.deadline = Some(self.deadline);
        let made = self.suite.builds_of(&Variant::Switched(build.clone()), Needs::WASM);
        let made = made.map_err(|cause| match self.reason_to_stop() {
            Some(_) => Skipped("there was no time to build it".into()),
            None => Skipped(cause.to_string().lines().next().unwrap_or_default().into()),
        })?;
        let code = |builds: &[Build]| -> Vec<_> {
            builds.iter().map(|file| without_custom_sections(file.module()?)).collect()
        };
        if code(&made) == code(self.builds_named(best)) {
            return Err(Skipped("it changes nothing".into()));
        }
        let size = Size::of(&made);
        *self.builds_named(build) = made;
        Ok(size)
    }

    fn measure(
        &mut self,
        best: &Switches,
        rivals: &[Switches],
        effort: Effort,
    ) -> Result<Vec<Result<Contest, Skipped>>> {
        let compared = [std::slice::from_ref(best), rivals].concat();
        let prepared = self.reason_to_stop().is_none().then(|| self.prepare(&compared, &[self.kind]));
        let Some(mut prepared) = prepared.filter(|_| !interrupt::happened()).transpose()? else {
            return Ok(vec![Err(Skipped("there was no time to measure it".into())); rivals.len()]);
        };
        let is_any_loaded = prepared.unloadable.len() < rivals.len();
        prepared.record.sets.truncate(if is_any_loaded { SEARCHED_CASES } else { 0 });
        let factor = if effort == Effort::Full { 2 } else { 1 };
        prepared.share_out_forks(factor * BRIEF_FORKS_IN_ALL, factor * 3, factor * 6)?;
        let record = self.run(&mut prepared)?;
        let analysis = analyse(&record);
        let outcome = |rival: &Switches| match prepared.unloadable.get(&rival.to_string()) {
            Some(cause) => Err(Skipped(format!("{} cannot load it: {cause}", self.kind.name()))),
            None => judge(&record, &analysis, &rival.to_string()).map(|judged| judged.contest()),
        };
        Ok(rivals.iter().map(outcome).collect())
    }

    fn tell(&self, tried: &TriedBuild) {
        let gain = tried.gain.map(|gain| numbers::with_bounds(gain.into(), "×"));
        say!("  {}: {}", tried.added, printable(&tried.skipped.clone().or(gain).unwrap_or_default()));
    }
}
