//! Builds and measures commits for a search.

use super::lab::{Built, Effort, Lab, Question};
use crate::measuring;
use crate::targets::{Started, TargetOptions};
use anyhow::{Result, bail};
use std::collections::BTreeSet;
use tickbench_abi::settings::Settings;
use tickbench_analysis::{Diagnosis, Evidence, analyse};
use tickbench_builder::Pairs;
use tickbench_model::history::{CaseId, Commit};
use tickbench_model::params::with_params;
use tickbench_model::record::{Record, Role};
use tickbench_model::side::Side;
use tickbench_model::target::TargetKind;
use tickbench_report::numbers::counted;
use tickbench_report::render::printable;
use tickbench_system::{interrupt, say};
use tickbench_toolchain::cache_dir;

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

fn id_of(record: &Record, set: usize, target: usize) -> CaseId {
    let (set, target) = (&record.sets[set], record.targets[target].target.clone());
    let key = &record.cases[set.cases[0]].key;
    CaseId { name: key.name.clone(), params: key.params.clone(), target, mode: set.plan.inference.mode }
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
    /// A script has no build that could fail, so it is loaded. The outer error is not the commit's fault.
    fn try_loading(&mut self, hash: &str) -> Result<Result<()>> {
        let suite = self.pairs.alone(hash)?;
        if suite.builds.iter().all(|build| build.script.is_none()) {
            return Ok(Ok(()));
        }
        let mut targets = Started::start(self.kinds, self.targets, &suite.builds, &suite.dir())?;
        Ok((0..suite.builds.len()).try_for_each(|source| targets.describe(source).map(drop)))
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

    /// Leaves only the sets that are asked for, and that both commits have.
    fn choose_sets(&mut self, record: &mut Record, question: &Question) {
        let (old, mut chosen) = (self.commits[question.old].short_hash(), Vec::new());
        for (index, set) in record.sets.iter().enumerate() {
            let has = |side: Side| set.cases.iter().any(|&case| record.cases[case].side == Some(side));
            let is_asked = |target| {
                question.cases.as_ref().is_none_or(|cases| cases.contains(&id_of(record, index, target)))
            };
            let key = &record.cases[set.cases[0]].key;
            let name = with_params(&key.name, &key.params);
            if !has(Side::Old) {
                self.remarks
                    .notes
                    .insert(format!("{name} was added after {old}, so it is not held against that."));
            } else if !has(Side::New) {
                self.remarks.notes.insert(format!(
                    "{name} was removed after {old}, and is followed only while it is there."
                ));
            } else if (0..record.targets.len()).any(is_asked) {
                chosen.push(set.clone());
            }
        }
        record.sets = chosen;
    }

    fn read(&mut self, record: &Record, question: &Question) -> Vec<(CaseId, Evidence)> {
        let mut found = Vec::new();
        for result in analyse(record).set_results {
            let case = id_of(record, result.set, result.target);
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
            let is_asked = question.cases.as_ref().is_none_or(|cases| cases.contains(&case));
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
            Ok(fingerprint) => self.try_loading(&commit.hash)?.map(|()| fingerprint),
            failed => failed,
        };
        // A build that Ctrl-C has cut off has not failed.
        interrupt::check()?;
        Ok(match built {
            Ok(fingerprint) => Built::Code { fingerprint },
            Err(cause) => {
                let cause = short_cause(&format!("{cause:#}"));
                say!("  It does not build, and is skipped: {}", printable(&cause));
                Built::Failed { cause }
            }
        })
    }

    fn compare(&mut self, question: &Question) -> Result<Vec<(CaseId, Evidence)>> {
        let (old, new) = (&self.commits[question.old], &self.commits[question.new]);
        let settings = self.settings_for(question.effort);
        let suite = self.pairs.paired(&old.hash, &new.hash)?;
        let (mut targets, mut record) = measuring::start(suite, self.kinds, self.targets, &settings)?;
        self.choose_sets(&mut record, question);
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
        if self.remarks.targets.is_empty() {
            (self.remarks.title, self.remarks.targets) =
                (ended.record.title.clone(), ended.record.targets.clone());
            self.remarks
                .targets
                .iter_mut()
                .flat_map(|target| &mut target.clock)
                .for_each(|clock| clock.ticks.clear());
        }
        Ok(self.read(&ended.record, question))
    }
}
