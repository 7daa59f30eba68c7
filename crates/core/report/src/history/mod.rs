//! Records of runs over commits, as one report: the changes, a chart for each case, and each commit's figures.

mod chart;
mod joined;

use crate::compose::verdict;
use crate::document::{Document, Section};
use crate::sentence::{Sentence, name, sentence};
use crate::summary::{CommitLine, Report, Summary};
use crate::{numbers, wording};
use joined::{Joined, Measured};
use std::collections::BTreeSet;
use tickbench_analysis::stats::Interval;
use tickbench_model::history::{CaseId, Commit, EventKind, Ratio, SAME_CODE};
use tickbench_model::record::Record;

/// More changes than this are left to the table.
const MOST_LEADS: usize = 10;

/// Each record must have a history.
pub fn report(records: &[Record]) -> Report {
    let joined = Joined::of(records);
    let newest = records.iter().max_by_key(|record| record.started_unix_ms);
    let title = newest.map(|record| record.title.clone()).unwrap_or_default();
    let mut summary = Summary { title: title.clone(), ..summary(&joined) };
    for target in newest.iter().flat_map(|record| &record.targets) {
        summary.environments.insert(target.target.clone(), wording::environment(target));
    }
    let mut context: Vec<String> =
        summary.environments.iter().map(|(target, text)| format!("{target}: {text}")).collect();
    context.extend(newest.map(|record| numbers::date(record.started_unix_ms)));
    context.push(
        "Each ratio is of two builds that took turns on one machine. In brackets: its confidence interval, which is at a higher level where a commit was judged against its parent."
            .into(),
    );
    for (case, _) in joined.cases.iter().filter(|(_, figures)| figures.points.is_empty()) {
        let case = label(&joined, case);
        summary.notes.push(format!(
            "{case} has no chart, since it does not run in the pinned revision. Pin a later one with --against."
        ));
    }
    context.extend(summary.notes.iter().cloned());

    let mut changed_first =
        Vec::from_iter(joined.cases.iter().filter(|(_, figures)| !figures.points.is_empty()));
    changed_first.sort_by_key(|(_, figures)| !figures.steps.values().any(|step| step.is_change));
    let charts =
        changed_first.iter().map(|(case, figures)| chart::section(&joined, &label(&joined, case), figures));
    let sections = [changes(&joined), events(&joined), totals(&joined)]
        .into_iter()
        .chain(charts)
        .chain(each_commit(&joined));
    let headline = Some(headline(&joined));
    Report {
        document: Document { title, headline, context, sections: sections.collect(), ..Document::default() },
        summary,
    }
}

fn label(joined: &Joined, case: &CaseId) -> String {
    let label = numbers::row_label(None, &case.name, &case.params, case.mode);
    if joined.has_several_targets { format!("{label} · {}", case.target) } else { label }
}

/// Newest first.
fn found_changes<'a>(joined: &'a Joined) -> Vec<(&'a CaseId, &'a Measured)> {
    let steps =
        joined.cases.iter().flat_map(|(case, figures)| figures.steps.values().map(move |step| (*case, step)));
    let mut changes: Vec<_> = steps.filter(|(_, step)| step.is_change).collect();
    changes.sort_by_key(|(_, step)| std::cmp::Reverse(step.commit));
    changes
}

/// The commits that a change may be in, if that is more than one.
fn hiding<'a>(joined: &'a Joined, [against, commit]: [usize; 2]) -> &'a [&'a Commit] {
    let is_parent = joined.commits[commit].parent.as_ref() == Some(&joined.commits[against].hash);
    joined.commits.get(against + 1..=commit).filter(|_| !is_parent).unwrap_or_default()
}

/// As git names them.
fn culprit(joined: &Joined, ends: [usize; 2]) -> String {
    let [against, commit] = ends.map(|end| joined.commits[end].short_hash());
    if hiding(joined, ends).is_empty() { commit.into() } else { format!("{against}..{commit}") }
}

/// How a sentence about a commit begins.
fn since(joined: &Joined, ends: [usize; 2]) -> Sentence {
    let culprit = name(&culprit(joined, ends));
    match hiding(joined, ends).len() {
        0 => sentence!["Since ", culprit, " (", joined.commits[ends[1]].subject.as_str(), "), "],
        count => sentence![format!("Since one of the {count} commits in "), culprit, ", "],
    }
}

fn event_sentence(joined: &Joined, case: &CaseId, ends: [usize; 2], kind: &EventKind) -> Sentence {
    let predicate = match kind {
        EventKind::Added => "is a new case, with no earlier time.".into(),
        EventKind::Removed => {
            "is gone: it was removed or renamed. So that commit is not judged for it.".into()
        }
        EventKind::Failed { cause } if ends[0] == ends[1] => {
            let at = name(&culprit(joined, ends));
            return sentence![name(&label(joined, case)), " already failed at ", at, format!(": {cause}")];
        }
        EventKind::Failed { cause } => format!("fails: {cause}"),
        EventKind::NotJudged { cause } => format!("is not judged, since {cause}."),
        EventKind::Mended => "can be measured again.".into(),
    };
    sentence![since(joined, ends), name(&label(joined, case)), " ", predicate]
}

/// Newest first. One commit may rename hundreds of cases, and they then get a table.
fn events(joined: &Joined) -> Section {
    let mut section = Section::default();
    for (&(commit, case), &(before, kind)) in joined.events.iter().rev() {
        if joined.events.len() <= MOST_LEADS {
            section.leads.push(event_sentence(joined, case, [before, commit], kind));
            continue;
        }
        let cause = match kind {
            EventKind::Failed { cause } | EventKind::NotJudged { cause } => cause.clone(),
            _ => String::new(),
        };
        section.table.push([
            ("commit", culprit(joined, [before, commit])),
            ("case", label(joined, case)),
            ("outcome", kind.code().replace('-', " ")),
            ("cause", cause),
        ]);
    }
    section
}

fn headline(joined: &Joined) -> Sentence {
    let changes = found_changes(joined);
    let commits = numbers::counted(joined.judged_count, "commit");
    let unjudged =
        joined.events.iter().filter(|(_, (_, kind))| !matches!(kind, EventKind::Added | EventKind::Mended));
    let unjudged: BTreeSet<usize> = unjudged.map(|(&(commit, _), _)| commit).collect();
    match changes[..] {
        [] if joined.commits.len() == 1 => {
            "This is the first commit. The next one will be held against it.".into()
        }
        [] if !unjudged.is_empty() => format!(
            "A case failed or could not be judged at {} of {commits}. No change of speed is known.",
            numbers::count(unjudged.len() as f64)
        )
        .into(),
        [] => format!("No commit is known to have changed a case's speed, among {commits}.").into(),
        [(case, step)] => change_sentence(joined, case, step),
        _ => {
            let culprits: BTreeSet<usize> = changes.iter().map(|(_, step)| step.commit).collect();
            format!("{} of {commits} changed a case's speed.", numbers::count(culprits.len() as f64)).into()
        }
    }
}

fn change_sentence(joined: &Joined, case: &CaseId, step: &Measured) -> Sentence {
    sentence![
        since(joined, step.ends()),
        name(&label(joined, case)),
        " ",
        verdict::predicate(step.ratio.into(), 0.0, "before".into()),
        "."
    ]
}

fn ratio_text(measured: &Measured) -> String {
    if measured.ratio == SAME_CODE {
        "the same".into()
    } else {
        numbers::with_bounds(measured.ratio.into(), "×")
    }
}

fn changes(joined: &Joined) -> Section {
    let (changes, mut section) = (found_changes(joined), Section::default());
    if (2..=MOST_LEADS).contains(&changes.len()) {
        section.leads = changes.iter().map(|(case, step)| change_sentence(joined, case, step)).collect();
    }
    for (case, step) in changes.iter().filter(|_| changes.len() > MOST_LEADS) {
        let (factor, bounds) = verdict::factor(step.ratio.into(), 0.0);
        let subject =
            if hiding(joined, step.ends()).is_empty() { &joined.commits[step.commit].subject } else { "" };
        let cells = [
            ("commit", culprit(joined, step.ends())),
            ("case", label(joined, case)),
            ("change", factor + &bounds),
        ];
        section.table.push(cells.into_iter().chain([("message", subject.to_owned())]));
    }
    let skipped = |commit: &&Commit| {
        Some(format!(
            "Skipped {} ({}), which does not build: {}",
            commit.short_hash(),
            commit.subject,
            commit.unbuilt.as_ref()?
        ))
    };
    section.notes = joined.commits.iter().filter_map(skipped).collect();
    section
}

/// Small changes that no commit is named for add up here.
fn totals(joined: &Joined) -> Section {
    let mut section = Section { heading: "All changes together".into(), ..Section::default() };
    for (case, figures) in &joined.cases {
        let Some(last) = figures.points.values().next_back() else { continue };
        section.table.push([
            ("case", label(joined, case)),
            ("at", joined.commits[last.commit].short_hash().to_owned()),
            ("against", joined.commits[last.against].short_hash().to_owned()),
            ("time", ratio_text(last)),
        ]);
    }
    section
}

/// What the points of the charts lead to. Newest first.
fn each_commit(joined: &Joined) -> Vec<Section> {
    let section = |commit: &&Commit| Section {
        heading: format!("{} · {} · {}", commit.short_hash(), numbers::date(commit.unix_ms), commit.subject),
        anchor: Some(chart::anchor(commit)),
        url: joined.commit_url.map(|start| format!("{start}{}", commit.hash)),
        is_summed_up: true,
        ..Section::default()
    };
    let mut sections: Vec<Section> = joined.commits.iter().map(section).collect();
    for (case, figures) in &joined.cases {
        let label = label(joined, case);
        let cell = |measured: &Measured| {
            (format!("against {}", joined.commits[measured.against].short_hash()), ratio_text(measured))
        };
        for &commit in figures.points.keys().chain(figures.steps.keys()).collect::<BTreeSet<_>>() {
            let (point, step) = (figures.points.get(&commit), figures.steps.get(&commit));
            let mark = step.filter(|step| step.is_change).map(|_| ("changed".to_owned(), "yes".to_owned()));
            let cells =
                [("case".to_owned(), label.clone())].into_iter().chain(point.map(cell)).chain(step.map(cell));
            sections[commit].table.push(cells.chain(mark));
        }
    }
    sections.into_iter().rev().filter(|section| !section.table.rows.is_empty()).collect()
}

fn summary(joined: &Joined) -> Summary {
    let line = |case: &CaseId, ends @ [against, commit]: [usize; 2], ratio: Option<Ratio>| CommitLine {
        commit: joined.commits[commit].hash.clone(),
        name: case.name.clone(),
        params: case.params.clone(),
        target: case.target.clone(),
        mode: case.mode,
        against: joined.commits[against].hash.clone(),
        ratio: ratio.map(Interval::from).into(),
        range: hiding(joined, ends).iter().map(|commit| commit.hash.clone()).collect(),
        event: None,
    };
    let mut summary = Summary { notes: joined.notes.clone(), ..Summary::default() };
    for (case, figures) in &joined.cases {
        for point in figures.points.values() {
            // Its ends lie far apart, and a list of the commits between them would say nothing.
            let against = joined.commits[point.against].hash.clone();
            summary.history.push(CommitLine { against, ..line(case, [point.commit; 2], Some(point.ratio)) });
        }
    }
    for (case, step) in found_changes(joined).into_iter().rev() {
        summary.changes.push(line(case, step.ends(), Some(step.ratio)));
    }
    for (&(commit, case), &(before, kind)) in &joined.events {
        summary.outcomes.push(CommitLine { event: Some(kind.clone()), ..line(case, [before, commit], None) });
        match kind {
            EventKind::Added => summary.added.push(label(joined, case)),
            EventKind::Removed => summary.removed.push(label(joined, case)),
            _ => {}
        }
    }
    let skipped =
        joined.commits.iter().filter_map(|commit| Some((commit.hash.clone(), commit.unbuilt.clone()?)));
    Summary { skipped: skipped.collect(), ..summary }
}
