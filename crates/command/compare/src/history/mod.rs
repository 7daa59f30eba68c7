//! Runs over commits: a search through a range, and one more record for a history in CI.

mod case_log;
mod commits_lab;
mod findings;
mod journal;
mod lab;
mod search;
#[cfg(test)]
mod search_tests;

use crate::comparison::Conditions;
use crate::machines::now_unix_ms;
use anyhow::{Result, bail, ensure};
use commits_lab::{CommitsLab, Heading};
use journal::Journal;
use search::Search;
use std::collections::BTreeSet;
use tickbench_abi::settings::Settings;
use tickbench_builder::commits::Repository;
use tickbench_builder::{OpenedSuite, Pairs};
use tickbench_model::history::{Commit, History};
use tickbench_model::plan::Plan;
use tickbench_model::record::{RECORD_FORMAT, RECORD_VERSION, Record};
use tickbench_os::{interrupt, say};
use tickbench_targets::TargetOptions;

/// Which commits are judged.
pub enum Span<'a> {
    Range {
        old: &'a str,
        new: &'a str,
    },
    /// Those up to HEAD that the earlier records have not judged, or else HEAD alone. The records are in the
    /// order of their making, and `pinned` replaces their pin.
    SinceRecords {
        earlier: Vec<&'a History>,
        pinned: Option<&'a str>,
    },
}

impl Span<'_> {
    /// Nothing, if the text is one revision. An end that is left out is HEAD, as in git.
    pub fn of_range(text: &str) -> Result<Option<Span<'_>>> {
        ensure!(!text.contains("..."), "a range has two dots, as in main..HEAD");
        let Some((old, new)) = text.split_once("..") else { return Ok(None) };
        let [old, new] = [old, new].map(|end| if end.is_empty() { "HEAD" } else { end });
        Ok(Some(Span::Range { old, new }))
    }

    /// The first is the reference. The second value is the position of the last commit that is not judged.
    fn commits(&self, repository: &Repository) -> Result<(Vec<Commit>, usize)> {
        let (reference, mut line) = match self {
            Span::Range { old, new } => (repository.commit(old)?, repository.range(old, new)?),
            Span::SinceRecords { earlier, pinned } => {
                // What came after a record's last good build is still to be judged.
                let whole = earlier
                    .iter()
                    .filter(|history| history.commits.last().is_some_and(|last| last.unbuilt.is_none()));
                let judged: BTreeSet<&String> =
                    whole.flat_map(|history| &history.commits).map(|commit| &commit.hash).collect();
                let line = repository.since(|commit| judged.contains(&commit.hash))?;
                // A range that fills in older commits must not move the pin.
                let pinning = earlier.iter().rfind(|history| !history.is_range).or(earlier.first());
                let pinned = pinned.or(pinning.map(|history| history.commits[0].hash.as_str()));
                (repository.commit(pinned.unwrap_or(&line[0].hash))?, line)
            }
        };
        let base = usize::from(reference.hash != line[0].hash);
        if base == 1 {
            line.insert(0, reference);
        }
        Ok((line, base))
    }
}

pub fn run(suite: OpenedSuite, span: &Span, options: &TargetOptions, settings: Settings) -> Result<Record> {
    let plan = Plan::parse(&settings)?;
    ensure!(
        plan.inference.allowed_slowdown.is_none(),
        "--fail-if-slower gates one change: give --against one revision, without --history"
    );
    ensure!(!plan.inference.is_smoke_test(), "--test measures nothing, so it cannot follow commits");
    ensure!(plan.stopping.rounds.is_none_or(|forks| forks >= 2), "following commits takes two forks or more");
    let repository = Repository::of(&suite.path()?)?;
    let ((commits, base), started_unix_ms) = (span.commits(&repository)?, now_unix_ms());

    interrupt::catch();
    let conditions = Conditions::new(&suite, options, settings)?;
    let pairs = Pairs::of(suite, &repository, tickbench_targets::needs(&conditions.kinds))?;
    let hashes: Vec<&String> = commits.iter().map(|commit| &commit.hash).collect();
    let journal = Journal::open(
        pairs.journal_path(&format!("{hashes:?} {:?} {:?}", conditions.kinds, conditions.settings))?,
    )?;
    let mut lab = CommitsLab {
        pairs,
        journal,
        repository: &repository,
        commits: &commits,
        conditions: &conditions,
        heading: Heading::default(),
    };
    let search = Search::run(&mut lab, &plan, base, commits.len() - 1);
    if interrupt::happened() {
        say!("Stopped. The same command goes on from here.");
    }
    let is_range = matches!(span, Span::Range { .. });
    let mut history = History {
        commits: commits.clone(),
        base,
        is_range,
        commit_url: repository.commit_url(),
        ..History::default()
    };
    let search = search?;
    let is_any_built = !search.logs.is_empty();
    findings::fill_in(&mut history, &search);
    lab.journal.remove();
    if !is_any_built {
        let cause = history.commits.iter().find_map(|commit| commit.unbuilt.clone()).unwrap_or_default();
        bail!("no commit has a case to measure: {cause}");
    }
    Ok(Record {
        format: RECORD_FORMAT.into(),
        version: RECORD_VERSION,
        title: lab.heading.title,
        started_unix_ms,
        complete: true,
        targets: lab.heading.targets,
        history: Some(history),
        ..Record::default()
    })
}
