//! Against a baseline or another build: what changed, what did not, and what was added or removed.

use super::{cells, rows, verdict};
use crate::document::{Bar, Quantity, Section};
use crate::figures::{Line, Purpose, Run};
use crate::numbers;
use crate::sentence::{Sentence, list, name, sentence};
use tickbench_analysis::Verdict;
use tickbench_model::grouping::grouped;
use tickbench_model::side::Side;

/// What became of a case, in the order in which readers want to hear of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ChangeKind {
    Failed,
    Slower,
    Faster,
    Added,
    Removed,
    Unsure,
    Same,
    /// Such as a script beside the compiled cases that a switch changes.
    OnlyUsual,
}

impl ChangeKind {
    fn words(self) -> &'static str {
        match self {
            ChangeKind::Failed => "failed",
            ChangeKind::Slower => "slower",
            ChangeKind::Faster => "faster",
            ChangeKind::Added => "added",
            ChangeKind::Removed => "removed",
            ChangeKind::Unsure => "too close to tell",
            ChangeKind::Same => "the same",
            ChangeKind::OnlyUsual => "with no other build",
        }
    }
}

/// One case in the first build and in a later one.
struct Change<'a> {
    label: String,
    before: Option<&'a Line>,
    after: Option<&'a Line>,
}

impl Change<'_> {
    /// By column: what was counted for each call on both sides, as "before → after".
    fn counts(&self) -> Vec<(String, String)> {
        let Some((before, after)) = self.before.zip(self.after) else { return Vec::new() };
        let earlier = cells::of(before).per_op;
        let count = |(column, now): (String, String)| {
            let (_, then) = earlier.iter().find(|(other, _)| *other == column)?;
            Some((column, format!("{then} → {now}")))
        };
        cells::of(after).per_op.into_iter().filter_map(count).collect()
    }

    fn kind(&self) -> ChangeKind {
        match (self.before, self.after.map(|after| after.against.as_ref().map(|against| against.verdict))) {
            _ if self.before.into_iter().chain(self.after).any(|line| line.error.is_some()) => {
                ChangeKind::Failed
            }
            (None, _) => ChangeKind::Added,
            (Some(before), None) if before.side == Some(Side::Usual) => ChangeKind::OnlyUsual,
            (_, None) => ChangeKind::Removed,
            (_, Some(Some(Verdict::Slower))) => ChangeKind::Slower,
            (_, Some(Some(Verdict::Faster))) => ChangeKind::Faster,
            (_, Some(Some(Verdict::Same))) => ChangeKind::Same,
            _ => ChangeKind::Unsure,
        }
    }
}

/// One table of changes, and then each build's own figures for those who ask. The runs have one reference build.
pub fn section(runs: &[&Run], names_target: bool) -> Section {
    let first = runs.iter().find_map(|run| reference_name(run)).unwrap_or("the old build");
    let later_builds = build_names(runs, |side| !side.is_reference());
    let mut changes: Vec<Change> =
        runs.iter().flat_map(|run| changes_of(run, later_builds.len() > 1, names_target)).collect();
    changes.sort_by_key(Change::kind);
    let (later, drawn) = match later_builds[..] {
        [only] => (only, name(only)),
        _ => ("other build", "each build".into()),
    };
    let mut section = Section {
        axis: Quantity::Factor,
        axis_title: sentence![drawn, " against ", name(first)],
        leads: leads(&changes, first, later),
        ..Section::default()
    };
    for change in &changes {
        let against = change.after.and_then(|after| after.against.as_ref());
        let relation = against.map_or(change.kind().words().into(), verdict::relation);
        let resolution = rows::resolution(change.after);
        let [before, after] = [change.before, change.after]
            .map(|line| line.map_or("–".into(), |line| rows::brief_value(line, resolution)));
        // A build may have any name, even that of another column.
        let times = [
            ("case".to_owned(), change.label.clone()),
            (format!("[{first}]"), before.clone()),
            (format!("[{later}]"), after.clone()),
            ("change".to_owned(), relation.clone()),
        ];
        section.table.push(times.into_iter().chain(change.counts()));
        let mut warnings: Vec<_> =
            change.after.into_iter().chain(change.before).flat_map(rows::warnings).collect();
        warnings.sort_by(|a, b| a.code.cmp(&b.code));
        warnings.dedup_by(|a, b| a.code == b.code);
        for line in change.before.into_iter().chain(change.after) {
            let first =
                [("case".to_owned(), line.label()), ("time".to_owned(), rows::value_text(line, resolution))];
            let cells = cells::of(line);
            section.details.push(first.into_iter().chain(cells.asked).chain(cells.details));
            section.notes.extend(line.remarks.iter().map(|remark| format!("{}: {remark}", line.label())));
        }
        let value = against.and_then(|against| against.deciding_ratio());
        section.bars.push(Bar {
            label: change.label.clone(),
            case: change.after.or(change.before).map(|line| line.case.clone()).unwrap_or_default(),
            value_text: format!("{before} → {after}"),
            relation,
            value,
            warnings,
            ..Bar::default()
        });
    }
    section
}

/// The build that a run's others are held against.
pub fn reference_name(run: &Run) -> Option<&str> {
    build_names(&[run], Side::is_reference).first().copied()
}

fn build_names<'a>(runs: &[&'a Run], is_side: fn(Side) -> bool) -> Vec<&'a str> {
    let lines = runs.iter().flat_map(|run| &run.rows).filter(|line| line.side.is_some_and(is_side));
    let names = lines.filter_map(|line| line.build.as_deref());
    grouped(names, |name| *name).into_iter().map(|same| same[0]).collect()
}

fn changes_of(run: &Run, names_build: bool, names_target: bool) -> Vec<Change<'_>> {
    let mut changes: Vec<Change> = Vec::new();
    let label = |line: &Line| {
        let name = if names_build { line.name.clone() } else { line.case_name() };
        let label = numbers::row_label(line.part.as_deref(), &name, &line.params, line.mode);
        if names_target { format!("{label} · {}", run.target) } else { label }
    };
    let is_first =
        |line: &Line| line.side.is_some_and(Side::is_reference) && line.purpose != Purpose::Control;
    // A case's builds are neighbours, the first build first.
    let is_same_case = |a: &Line, b: &Line| {
        !is_first(b) && (&a.case, &a.params, a.mode, &a.part) == (&b.case, &b.params, b.mode, &b.part)
    };
    for lines in run.rows.chunk_by(is_same_case) {
        let before = lines.first().filter(|line| is_first(line));
        let later = &lines[usize::from(before.is_some())..];
        changes.extend(later.iter().map(|after| Change { label: label(after), before, after: Some(after) }));
        if let (Some(line), []) = (before, later) {
            changes.push(Change { label: label(line), before, after: None });
        }
    }
    changes
}

fn leads(changes: &[Change], first: &str, later: &str) -> Vec<Sentence> {
    if let [only] = changes
        && let Some(against) = only.after.and_then(|after| after.against.as_ref())
    {
        let candidate = sentence![name(&only.label), " in ", name(later)];
        return vec![verdict::sentence(against, candidate, sentence!["in ", name(first)])];
    }
    let by_kind: Vec<&[Change]> = changes.chunk_by(|a, b| a.kind() == b.kind()).collect();
    let counts = by_kind
        .iter()
        .map(|same| format!("{} {}", numbers::count(same.len() as f64), same[0].kind().words()));
    let is_changed =
        changes.iter().any(|change| matches!(change.kind(), ChangeKind::Slower | ChangeKind::Faster));
    let opening = if is_changed { "Against " } else { "No case is surely faster or slower than in " };
    let mut leads = vec![sentence![opening, name(first), ": ", counts.collect::<Vec<_>>().join(", "), "."]];
    let headings = [
        (ChangeKind::Slower, "Slower: "),
        (ChangeKind::Faster, "Faster: "),
        (ChangeKind::Added, "Added: "),
        (ChangeKind::Removed, "Removed: "),
    ];
    for (kind, heading) in headings {
        if let Some(same) = by_kind.iter().find(|same| same[0].kind() == kind) {
            leads.push(sentence![heading, list(same.iter().map(|change| name(&change.label))), "."]);
        }
    }
    leads
}
