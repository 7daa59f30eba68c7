//! Runs over commits: a search through a range, and one more record for a history in CI.

mod bench;
mod journal;
mod lab;
mod search;
#[cfg(test)]
mod search_tests;

use anyhow::{Result, bail, ensure};
use bench::{Bench, Remarks};
use journal::Journalled;
use search::{SOUGHT_THRESHOLDS, Search};
use std::time::SystemTime;
use tickbench_abi::settings::Settings;
use tickbench_builder::commits::Repository;
use tickbench_builder::{OpenedSuite, Pairs};
use tickbench_model::history::{Commit, History, Ratio, Step, Track};
use tickbench_model::params::with_params;
use tickbench_model::plan::Plan;
use tickbench_model::record::{RECORD_FORMAT, RECORD_VERSION, Record};
use tickbench_os::{interrupt, say};
use tickbench_report::numbers::with_bounds;
use tickbench_targets::{self as targets, TargetOptions};

/// Which commits are measured.
pub enum Span<'a> {
    Range {
        old: &'a str,
        new: &'a str,
    },
    /// HEAD, against its parent and against a pinned revision. That is the parent too, unless it is given.
    Head {
        pinned: Option<&'a str>,
    },
}

impl Span<'_> {
    /// Nothing, if the text is one revision. An end that is left out is HEAD, as in git.
    pub fn of_range(text: &str) -> Result<Option<Span<'_>>> {
        ensure!(!text.contains("..."), "a range has two dots, as in main..HEAD");
        let ends = text
            .split_once("..")
            .map(|ends| <[&str; 2]>::from(ends).map(|end| if end.is_empty() { "HEAD" } else { end }));
        Ok(ends.map(|[old, new]| Span::Range { old, new }))
    }

    /// What the run could not find out about a case.
    fn gaps_in(&self, track: &Track, commits: &[Commit], threshold: f64) -> Vec<String> {
        let name = with_params(&track.case.name, &track.case.params);
        match self {
            Span::Range { .. } => {
                let may_differ =
                    |[_, low, high]: Ratio| high.max(low.recip()) > 1.0 + SOUGHT_THRESHOLDS * threshold;
                let unsure = track.steps.iter().filter(|step| !step.is_change && may_differ(step.ratio));
                let note = |step: &Step| {
                    let (hash, ratio) = (commits[step.to].short_hash(), with_bounds(step.ratio.into(), "×"));
                    format!("Could not tell whether {hash} changed {name}: its time came to {ratio}.")
                };
                unsure.map(note).collect()
            }
            Span::Head { .. } if track.points.is_empty() => {
                let pinned = commits[0].short_hash();
                vec![format!(
                    "{name} cannot be held against {pinned}. For its chart, pin a later revision with --against."
                )]
            }
            Span::Head { .. } => Vec::new(),
        }
    }

    fn commits(&self, repository: &Repository) -> Result<Vec<Commit>> {
        match *self {
            Span::Range { old, new } => repository.range(old, new),
            Span::Head { pinned } => {
                let (head, parent) = (repository.commit("HEAD")?, repository.commit("HEAD^")?);
                let pinned = pinned.map(|name| repository.commit(name)).transpose()?;
                let pinned = pinned.filter(|pinned| pinned.hash != parent.hash && pinned.hash != head.hash);
                Ok(pinned.into_iter().chain([parent, head]).collect())
            }
        }
    }
}

pub fn run(suite: &OpenedSuite, span: &Span, options: &TargetOptions, settings: &Settings) -> Result<Record> {
    let plan = Plan::parse(settings)?;
    ensure!(
        plan.inference.allowed_slowdown.is_none(),
        "--fail-if-slower gates one change: give --against one revision, without --history"
    );
    ensure!(!plan.inference.is_smoke_test(), "--test measures nothing, so it cannot follow commits");
    ensure!(plan.stopping.rounds.is_none_or(|forks| forks >= 2), "following commits takes two forks or more");
    let repository = Repository::of(&suite.path()?)?;
    let (mut commits, kinds) = (span.commits(&repository)?, options.choose(suite.usual_target())?);
    let started_unix_ms = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH)?.as_millis() as u64;

    interrupt::catch();
    options.start_browsers(&kinds);
    let pairs = Pairs::of(suite, &repository, targets::needs(&kinds))?;
    let hashes: Vec<&String> = commits.iter().map(|commit| &commit.hash).collect();
    let (bench_file, features) = (&suite.request.bench, &suite.request.features);
    let journal_path =
        pairs.journal_path(&format!("{hashes:?} {kinds:?} {settings:?} {bench_file:?} {features:?}"));
    let bench = Bench {
        pairs,
        commits: &commits,
        kinds: &kinds,
        targets: options,
        settings,
        remarks: Remarks::default(),
    };
    let mut lab = Journalled::open(bench, journal_path)?;
    let (search, last) = (Search::new(&mut lab, plan.inference), commits.len() - 1);
    let found = match span {
        Span::Range { .. } => {
            search.over_range(usize::from(commits[1].parent.as_ref() != Some(&commits[0].hash)), last)
        }
        Span::Head { .. } => search.at_commit(last),
    };
    if interrupt::happened() {
        say!("Stopped. The same command goes on from here.");
    }
    let (found, Remarks { title, targets, mut notes }) = (found?, lab.finish());
    notes.extend(
        found.tracks.iter().flat_map(|track| span.gaps_in(track, &commits, plan.inference.threshold)),
    );
    if found.tracks.is_empty() {
        let causes: Vec<String> = found.unbuilt.into_values().take(1).chain(notes).collect();
        bail!("no case could be measured at two commits. {}", causes.join(" "));
    }
    for (position, cause) in found.unbuilt {
        commits[position].unbuilt = Some(cause);
    }
    let history = History {
        commits,
        cases: found.tracks,
        commit_url: repository.commit_url(),
        notes: Vec::from_iter(notes),
    };
    let (format, version, history) = (RECORD_FORMAT.into(), RECORD_VERSION, Some(history));
    Ok(Record {
        format,
        version,
        title,
        started_unix_ms,
        complete: true,
        targets,
        history,
        ..Record::default()
    })
}
