//! Builds and measures commits for a search.

use super::lab::{Built, Effort, Lab, Question};
use crate::measuring;
use anyhow::{Result, bail};
use std::collections::BTreeSet;
use tickbench_abi::settings::Settings;
use tickbench_analysis::{Diagnosis, Evidence, analyse};
use tickbench_builder::Pairs;
use tickbench_installer::cache_dir;
use tickbench_model::history::{CaseId, Commit};
use tickbench_model::params::with_params;
use tickbench_model::record::{Record, Role, Set};
use tickbench_model::side::Side;
use tickbench_model::target::TargetKind;
use tickbench_os::{interrupt, say};
use tickbench_report::numbers::counted;
use tickbench_report::render::printable;
use tickbench_targets::{Started, TargetOptions};

const GLANCE_FORKS: u32 = 8;
const MOST_CAUSE_CHARS: usize = 200;
/// With one of these, a ratio may not be of the work that was meant.
const DOUBTS: [Diagnosis; 5] = [
    Diagnosis::DeadCode,
    Diagnosis::NotScaling,
    Diagnosis::StateChanges,
    Diagnosis::UnfinishedWork,
    Diagnosis::DebugBuild,
];

pub struct Bench<'a> {
    pub pairs: Pairs,
    pub commits: &'a [Commit],
    pub kinds: &'a [TargetKind],
    pub targets: &'a TargetOptions,
    pub settings: &'a Settings,
    pub remarks: Remarks,
}

/// What the runs have shown besides ratios.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Remarks {
    pub title: String,
    pub targets: Vec<tickbench_model::record::Environment>,
    pub notes: BTreeSet<String>,
}

impl Remarks {
    fn take_setting_of(&mut self, record: &Record) {
        (self.title, self.targets) = (record.title.clone(), record.targets.clone());
        self.targets.iter_mut().flat_map(|target| &mut target.clock).for_each(|clock| clock.ticks.clear());
    }
}

/// A set's cases on one target. Where two builds are compared, they all have one id.
fn ids_of<'a>(record: &'a Record, set: &'a Set, target: usize) -> impl Iterator<Item = CaseId> + 'a {
    let cases = set.cases.iter().map(|&case| &record.cases[case]).filter(|case| case.role == Role::Case);
    cases.map(move |case| CaseId {
        name: case.key.name.clone(),
        params: case.key.params.clone(),
        target: record.targets[target].target.clone(),
        mode: set.plan.inference.mode,
    })
}

fn ids_on_all_targets<'a>(record: &'a Record, set: &'a Set) -> impl Iterator<Item = CaseId> + 'a {
    (0..record.targets.len()).flat_map(|target| ids_of(record, set, target))
}

/// A record is published, so of a file in the cache it keeps only the name.
fn short_cause(text: &str) -> String {
    const CACHE: &str = "\0";
    let line = text.lines().next().unwrap_or_default().replace(&*cache_dir().to_string_lossy(), CACHE);
    let shortened = |word: &str| match word.split_once(CACHE) {
        Some((before, path)) => before.to_owned() + path.rsplit(['/', '\\']).next().unwrap_or_default(),
        None => word.to_owned(),
    };
    line.split(' ').map(shortened).collect::<Vec<_>>().join(" ").chars().take(MOST_CAUSE_CHARS).collect()
}

impl Bench<'_> {
    /// This is where a script fails that does not parse. The outer error is not the commit's fault.
    fn list_cases(&mut self, hash: &str) -> Result<Result<BTreeSet<CaseId>>> {
        let suite = self.pairs.alone(hash)?;
        let mut targets = Started::start(self.kinds, self.targets, &suite.builds, &suite.dir())?;
        Ok(measuring::lay_out_on(&mut targets, suite, self.settings).map(|record| {
            self.remarks.take_setting_of(&record);
            record.sets.iter().flat_map(|set| ids_on_all_targets(&record, set)).collect()
        }))
    }

    fn settings_for(&self, effort: Effort) -> Settings {
        let mut settings = self.settings.clone();
        match effort {
            Effort::Glance if settings.get("forks").is_none() => settings.set("forks", GLANCE_FORKS),
            Effort::Glance => {}
            Effort::Verdict { level } => settings.set("level", format!("{:.2}", 100.0 * level)),
        }
        settings
    }

    fn read(&mut self, record: &Record, question: &Question) -> Vec<(CaseId, Evidence)> {
        let mut found = Vec::new();
        for result in analyse(record).set_results {
            let Some(case) = ids_of(record, &record.sets[result.set], result.target).next() else { continue };
            let name = with_params(&case.name, &case.params);
            for row in &result.rows {
                let commit =
                    if record.cases[row.case].side == Some(Side::Old) { question.old } else { question.new };
                let hash = self.commits[commit].short_hash();
                let failure =
                    row.error.as_ref().map(|cause| format!("{name} fails at {hash}: {}", short_cause(cause)));
                let doubts = row.diagnoses.iter().filter(|diagnosis| DOUBTS.contains(diagnosis));
                let doubts = doubts.map(|doubt| {
                    format!("{name} got the warning {}. Run it by itself to see why.", doubt.code())
                });
                self.remarks.notes.extend(failure.into_iter().chain(doubts));
            }
            let is_asked = question.cases.contains(&case);
            let comparison =
                result.comparisons.iter().find(|it| record.cases[it.candidate].role == Role::Case);
            let is_sound = is_asked && result.rows.iter().all(|row| row.error.is_none());
            found.extend(
                comparison.filter(|it| is_sound && it.evidence.mean.is_some()).map(|it| (case, it.evidence)),
            );
        }
        found
    }
}

impl Lab for Bench<'_> {
    fn build(&mut self, position: usize) -> Result<Built> {
        let commit = &self.commits[position];
        say!(
            "Building {} ({position} of {}): {}",
            commit.short_hash(),
            self.commits.len() - 1,
            printable(&commit.subject)
        );
        let built = match self.pairs.fingerprint(&commit.hash) {
            Ok(fingerprint) => self.list_cases(&commit.hash)?.map(|cases| Built::Code { fingerprint, cases }),
            Err(cause) => Err(cause),
        };
        // A build that Ctrl-C has cut off has not failed.
        interrupt::check()?;
        Ok(built.unwrap_or_else(|cause| {
            let cause = short_cause(&format!("{cause:#}"));
            say!("  It does not build, and is skipped: {}", printable(&cause));
            Built::Failed { cause }
        }))
    }

    fn compare(&mut self, question: &Question) -> Result<Vec<(CaseId, Evidence)>> {
        let (old, new) = (&self.commits[question.old], &self.commits[question.new]);
        let settings = self.settings_for(question.effort);
        let suite = self.pairs.paired(&old.hash, &new.hash)?;
        let (mut targets, mut record) = measuring::start(suite, self.kinds, self.targets, &settings)?;
        let is_asked =
            |set: &&Set| ids_on_all_targets(&record, set).any(|case| question.cases.contains(&case));
        record.sets = record.sets.iter().filter(is_asked).cloned().collect();
        let verb = if question.effort == Effort::Glance { "Measuring" } else { "Judging" };
        say!(
            "{verb} {} against {}: {}",
            new.short_hash(),
            old.short_hash(),
            counted(record.sets.len(), "case")
        );
        let ended = measuring::run(record, &mut targets)?;
        if let Some(cause) = ended.halt {
            bail!("the run did not finish: {cause}");
        }
        self.remarks.take_setting_of(&ended.record);
        Ok(self.read(&ended.record, question))
    }
}
