//! Builds and compares real commits for a search.

use super::journal::Journal;
use super::lab::{Built, Lab};
use crate::comparison::{Aim, Comparison, Conditions, Question, compare};
use crate::outcome::{Outcome, outcomes};
use crate::sides::Sides;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_builder::commits::Repository;
use tickbench_builder::{Build, Pairs};
use tickbench_installer::cache_dir;
use tickbench_model::history::{CaseId, Commit};
use tickbench_model::record::{Environment, Record};
use tickbench_model::side::Side;
use tickbench_os::{interrupt, say};
use tickbench_report::numbers::counted;
use tickbench_report::render::printable;

const MOST_CAUSE_CHARS: usize = 200;

pub struct CommitsLab<'a> {
    pub pairs: Pairs,
    pub journal: Journal,
    pub repository: &'a Repository,
    pub commits: &'a [Commit],
    pub conditions: &'a Conditions,
    /// That of the last run.
    pub heading: Heading,
}

/// What a record says of itself.
#[derive(Default, Serialize, Deserialize)]
pub struct Heading {
    pub title: String,
    pub targets: Vec<Environment>,
}

impl Heading {
    fn of(Record { title, mut targets, .. }: Record) -> Heading {
        for clock in targets.iter_mut().filter_map(|target| target.clock.as_mut()) {
            clock.ticks.clear();
        }
        Heading { title, targets }
    }
}

/// A record is published, so of a file in the cache it keeps only the name.
pub fn short_cause(text: &str) -> String {
    const CACHE: &str = "\0";
    let line = text.lines().next().unwrap_or_default().replace(&*cache_dir().to_string_lossy(), CACHE);
    let shortened = |word: &str| match word.split_once(CACHE) {
        Some((before, path)) => before.to_owned() + path.rsplit(['/', '\\']).next().unwrap_or_default(),
        None => word.to_owned(),
    };
    line.split(' ').map(shortened).collect::<Vec<_>>().join(" ").chars().take(MOST_CAUSE_CHARS).collect()
}

impl CommitsLab<'_> {
    /// The outer error is not the commit's fault.
    fn build_and_list(&mut self, commit: &Commit) -> Result<Result<Built>> {
        let suite = match self.pairs.alone(commit) {
            Ok(suite) => suite,
            Err(cause) => return Ok(Err(cause)),
        };
        // Code may load any file while it runs, so an identical build proves nothing where it can.
        let fingerprint = match self.conditions.kinds.iter().any(|kind| kind.can_read_files()) {
            true => self.repository.tree_of(commit)?,
            false => suite.builds.iter().map(Build::fingerprint).collect(),
        };
        let listed = Comparison::on(self.conditions.start_targets(suite)?, suite, &self.conditions.settings);
        Ok(listed.map(|listed| Built::Code { fingerprint, cases: listed.cases() }))
    }
}

impl Lab for CommitsLab<'_> {
    fn build(&mut self, position: usize) -> Result<Built> {
        let commit = &self.commits[position];
        if let Some(built) = self.journal.earlier_answer(&commit.hash) {
            return Ok(built);
        }
        let last = self.commits.len() - 1;
        say!("Building {} ({position} of {last}): {}", commit.short_hash(), printable(&commit.subject));
        let built = self.build_and_list(commit)?;
        // A build that Ctrl-C has cut off has not failed.
        interrupt::check()?;
        match built {
            Ok(built) => self.journal.add(&commit.hash, &built).map(|()| built),
            // It may have lacked only the network, so it stays out of the journal, and is tried again next time.
            Err(cause) => {
                let cause = short_cause(&format!("{cause:#}"));
                say!("  It is skipped: {}", printable(&cause));
                Ok(Built::Failed { cause })
            }
        }
    }

    fn compare(&mut self, old: usize, new: usize, question: &Question) -> Result<BTreeMap<CaseId, Outcome>> {
        let in_words = format!("{old} {new} {question:?}");
        if let Some((heading, found)) = self.journal.earlier_answer::<(_, Vec<_>)>(&in_words) {
            self.heading = heading;
            return Ok(BTreeMap::from_iter(found));
        }
        let (old, new) = (&self.commits[old], &self.commits[new]);
        let verb = if matches!(question.aim, Aim::Verdict { .. }) { "Judging" } else { "Measuring" };
        let count = question.cases.iter().flatten().count();
        say!("{verb} {} against {}: {}", new.short_hash(), old.short_hash(), counted(count, "case"));
        let ended = compare(Sides::Commits { pairs: &mut self.pairs, old, new }, self.conditions, question)?;
        if let Some(cause) = ended.halt {
            bail!("the run did not finish: {cause}");
        }
        let found = outcomes(&ended.record, |case| case.side == Some(Side::New));
        self.heading = Heading::of(ended.record);
        self.journal.add(&in_words, &(&self.heading, Vec::from_iter(&found)))?;
        Ok(found)
    }
}
