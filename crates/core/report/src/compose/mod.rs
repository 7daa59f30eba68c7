//! From figures to the one document that the page, a link, the terminal and every export show.
//! Only a verdict, and the interval test in `targets`, may call one thing faster than another.
//! The document leads with the question that the run asked: of rivals, of builds, or of targets.

mod builds;
mod cells;
mod crossings;
mod failures;
mod groups;
mod one_question;
mod paybacks;
mod plots;
mod rivals;
pub mod room;
pub mod rows;
mod sizes;
pub mod standings;
mod targets;
mod tests_run;
mod tuning;
pub(crate) mod verdict;

pub use rivals::quotient;

use crate::document::{Document, Quantity, Section, Warning};
use crate::figures::{Line, Purpose, Run};
use crate::numbers;
use crate::sentence::{Sentence, sentence, with_names};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::{Diagnosis, FORKS_FOR_SAME};
use tickbench_model::grouping::grouped;
use tickbench_model::side::Side;

pub const NOT_COMPLETE: &str = "The run is not complete.";

/// Each run's `target` is its name, and must be its own.
pub fn document(title: &str, runs: &[Run]) -> Document {
    let lines = || runs.iter().flat_map(|run| &run.rows);
    let is_test = lines().any(|line| line.purpose == Purpose::Test) && lines().all(|line| line.ns.is_none());
    let tuned = runs.iter().find_map(|run| Some((run, run.tuning.as_ref()?)));
    let (headline, sections) = match (runs, tuned) {
        (_, Some((run, found))) => with_first_lead(tuning::sections(found, run, runs)),
        _ if is_test => with_first_lead(vec![tests_run::section(runs)]),
        _ if runs.iter().any(compares_builds) => of_builds(runs),
        ([], _) => (None, Vec::new()),
        _ => {
            let (answer, sections) = of_rivals_and_targets(runs);
            let sentences = failures::of_some(runs).into_iter().chain(answer);
            (sentences.reduce(|failed, answer| sentence![failed, " ", answer]), sections)
        }
    };
    Document {
        title: title.into(),
        headline: failures::of_all(runs).filter(|_| !is_test).or(headline),
        warnings: run_warnings(runs),
        more_forks: more_forks(runs).filter(|_| tuned.is_none()),
        builds: shared_builds(runs).cloned().unwrap_or_default(),
        context: context(runs),
        sections,
        cases: lines().map(|line| line.case.clone()).collect(),
    }
}

/// Makes the first lead the headline.
fn with_first_lead(mut sections: Vec<Section>) -> (Option<Sentence>, Vec<Section>) {
    let first = sections.first_mut().filter(|first| !first.leads.is_empty());
    (first.map(|first| first.leads.remove(0)), sections)
}

/// The usual build alone is held against nothing.
fn compares_builds(run: &Run) -> bool {
    run.rows.iter().any(|line| line.build.is_some() && line.side != Some(Side::Usual))
}

/// A lesson's conclusions come first. Merged links may hold runs against several builds, and runs of just one.
fn of_builds(runs: &[Run]) -> (Option<Sentence>, Vec<Section>) {
    let (compared, plain): (Vec<&Run>, Vec<&Run>) = runs.iter().partition(|run| compares_builds(run));
    let mut sections = Vec::new();
    for alike in grouped(compared, |run| builds::reference_name(run)) {
        sections.push(builds::section(&alike, runs.len() > 1));
    }
    match &plain[..] {
        [] => {}
        [run] => sections.extend(groups::sections(run, Some(&run.target))),
        _ => sections.extend(targets::sections(&plain.into_iter().cloned().collect::<Vec<_>>())),
    }
    let conclusion = |run: &Run| {
        let target = if runs.len() > 1 { format!("On {}: ", run.target) } else { String::new() };
        Some(sentence![target, with_names(&run.finding.as_ref()?.conclusion)])
    };
    sections[0].leads.splice(..0, runs.iter().filter_map(conclusion));
    with_first_lead(sections)
}

fn of_rivals_and_targets(runs: &[Run]) -> (Option<Sentence>, Vec<Section>) {
    let (answer, mut sections) = match (one_question::answer(runs), runs) {
        (None, [run]) => return of_one_target(run),
        (None, _) => return with_first_lead(targets::sections(runs)),
        (Some(answer), [run]) => (answer, groups::sections(run, None)),
        (Some(answer), _) => (answer, targets::sections(runs)),
    };
    let is_told = |lead: &Sentence| answer.headline.to_string().contains(&lead.to_string());
    for section in &mut sections {
        section.leads.retain(|lead| !is_told(lead));
        if !answer.section.plots.is_empty() {
            section.plots.retain(|plot| plot.x.quantity == Quantity::Nines);
        }
        let is_of_cold_starts = section.table.columns.iter().any(|column| column == cells::LOAD_COLUMN);
        if answer.sums_up_sizes && !is_of_cold_starts {
            section.is_summed_up = true;
            section.leads.retain(|_| section.is_dense);
        }
    }
    // A chart without a table of its own follows the table of what it shows.
    match sections.iter_mut().rfind(|section| section.table.columns.len() > 1) {
        Some(last) if !answer.sums_up_sizes => last.plots.extend(answer.section.plots),
        _ => sections.insert(0, answer.section),
    }
    (Some(answer.headline), sections)
}

/// A run of several groups has no single answer, so it gets a headline only from a lesson.
fn of_one_target(run: &Run) -> (Option<Sentence>, Vec<Section>) {
    let mut sections = groups::sections(run, None);
    match (&run.finding, &mut sections[..]) {
        (None, [_]) => return with_first_lead(sections),
        (Some(_), [only]) => only.leads.clear(),
        _ => {}
    }
    (run.finding.as_ref().map(|finding| with_names(&finding.conclusion)), sections)
}

fn run_warnings(runs: &[Run]) -> Vec<Warning> {
    let all = runs.iter().flat_map(|run| &run.rows).flat_map(|line| line.warnings.iter().copied());
    let mut found: Vec<Diagnosis> = all.filter(|diagnosis| diagnosis.is_of_the_run()).collect();
    found.sort_by_key(|diagnosis| diagnosis.code());
    found.dedup();
    let warning = |diagnosis: Diagnosis| {
        let has_it = |run: &&Run| run.rows.iter().any(|line| line.warnings.contains(&diagnosis));
        let targets: Vec<&str> = runs.iter().filter(has_it).map(|run| run.target.as_str()).collect();
        let mut warning = Warning::of(diagnosis);
        if targets.len() < runs.len() {
            warning.text = format!("On {}: {}", targets.join(", "), warning.text);
        }
        warning
    };
    found.into_iter().map(warning).collect()
}

/// Nothing, if the runs are of different commits or flags.
fn shared_builds(runs: &[Run]) -> Option<&Vec<String>> {
    Some(&runs.first()?.builds).filter(|&first| runs.iter().all(|run| run.builds == *first))
}

/// What a run's Rust was built for. Where that differs between groups, those of the rarer targets are named.
fn wasm_targets(run: &Run) -> String {
    let mut groups_by_target: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for line in &run.rows {
        if let Some(target) = &line.wasm_target {
            groups_by_target.entry(target).or_default().insert(&line.group);
        }
    }
    let Some(usual) =
        groups_by_target.iter().max_by_key(|(_, groups)| groups.len()).map(|(target, _)| *target)
    else {
        return String::new();
    };
    let others = groups_by_target.iter().filter(|(target, _)| **target != usual);
    let exceptions = others.map(|(target, groups)| {
        format!(", {target} for {}", Vec::from_iter(groups.iter().copied()).join(", "))
    });
    format!(", built for {usual}{}", exceptions.collect::<String>())
}

fn context(runs: &[Run]) -> Vec<String> {
    let when = |run: &Run| {
        numbers::date(run.unix_ms) + &run.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default()
    };
    let occasion = |run: &Run| (run.unix_ms, run.seed, run.is_partial);
    let is_one_run = runs.iter().all(|run| occasion(run) == occasion(&runs[0]));
    let has_own_builds = shared_builds(runs).is_none();
    let mut lines = Vec::new();
    for run in runs {
        let mut line = format!("{}: {}{}", run.target, run.environment, wasm_targets(run));
        if !is_one_run {
            line += &format!(", {}{}", when(run), if run.is_partial { ", not complete" } else { "" });
        }
        if has_own_builds {
            line.extend(run.builds.iter().map(|build| format!("; {build}")));
        }
        lines.push(line);
    }
    if let Some(first) = runs.first().filter(|_| is_one_run) {
        lines.push(when(first));
        lines.extend(first.is_partial.then(|| NOT_COMPLETE.to_owned()));
    }
    lines.extend(intervals_note(runs));
    for note in runs.iter().flat_map(|run| &run.notes) {
        if !lines.contains(note) {
            lines.push(note.clone());
        }
    }
    lines
}

/// What the figures in brackets are, if there are any.
pub(crate) fn intervals_note(runs: &[Run]) -> Option<String> {
    let lines = || runs.iter().flat_map(|run| &run.rows);
    lines().find_map(|line| line.ns?.bounds)?;
    let levels: BTreeSet<String> = lines().map(|line| numbers::percent(line.level())).collect();
    let comparisons = || lines().flat_map(Line::comparisons);
    let mut note = format!("In brackets: {} confidence intervals", Vec::from_iter(levels).join(" and "));
    if comparisons().any(|against| against.level.is_some()) {
        note += ", unless they name another level";
    }
    if comparisons().any(|against| against.allows_for_slow_fork) {
        note +=
            &format!(". Where fewer than {FORKS_FOR_SAME} forks agree, a ratio's is widened for a slow fork");
    }
    Some(note + ".")
}

/// How many forks to advise. A lesson whose claim held needs no more.
fn more_forks(runs: &[Run]) -> Option<usize> {
    let open = runs.iter().filter(|run| run.finding.as_ref().is_none_or(|finding| !finding.held));
    let comparisons = open.flat_map(|run| &run.rows).flat_map(Line::comparisons);
    comparisons.filter_map(|against| against.more_forks).max()
}
