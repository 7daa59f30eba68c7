//! Across targets or devices: a geometric mean for each, its extremes by name, and then the cases.

use super::standings::{Standing, ratio, reference, standings};
use super::{cells, groups, rows, verdict};
use crate::document::{Bar, Quantity, Section};
use crate::figures::{Line, Run};
use crate::numbers;
use crate::sentence::{Sentence, name, sentence, with_names};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Interval;
use tickbench_model::grouping::grouped;

/// So many targets are columns of one table. More are rows, in a section for each case.
const MAX_SIDE_BY_SIDE: usize = 3;

/// More columns of counts and rates than this stay in each target's own table.
const MAX_ASKED_SIDE_BY_SIDE: usize = 2;

/// The reference against itself.
const ONE: Interval = Interval { estimate: 1.0, bounds: Some((1.0, 1.0)) };

pub fn sections(runs: &[Run]) -> Vec<Section> {
    let reference = reference(runs);
    let standings = standings(runs, reference);
    let mut overview = Section {
        axis: Quantity::Factor,
        axis_title: sentence!["against ", name(&reference.target)],
        is_dense: true,
        leads: leads(&standings, reference),
        ..Section::default()
    };
    overview.notes.extend(runs.iter().filter(|run| run.settings != reference.settings).map(other_settings));
    overview.notes.extend(
        standings.iter().filter_map(|standing| ranking_note(reference, standing.run)).take(MAX_SIDE_BY_SIDE),
    );
    let by_case =
        grouped(runs.iter().flat_map(|run| run.rows.iter().map(move |line| (run, line))), |(_, line)| {
            line.label()
        });
    if runs.len() > MAX_SIDE_BY_SIDE {
        let names_builds = runs.iter().any(|run| run.builds != reference.builds);
        let device = |run: &Run| device(run, names_builds);
        add_row_for_each_run(&mut overview, &standings, reference, device);
        return [overview]
            .into_iter()
            .chain(by_case.iter().map(|lines| case_section(lines, device)))
            .collect();
    }
    overview.heading = format!("Each case against {}", reference.target);
    let asked = runs.iter().flat_map(|run| &run.rows).flat_map(|line| cells::of(line).asked);
    let columns: BTreeSet<String> = asked.map(|(column, _)| column).collect();
    let has_room_for_asked = columns.len() <= MAX_ASKED_SIDE_BY_SIDE;
    for lines in &by_case {
        add_row_for_case(&mut overview, lines, reference, has_room_for_asked);
    }
    let mut own: Vec<Section> =
        runs.iter().flat_map(|run| groups::sections(run, Some(&run.target))).collect();
    own.iter_mut().for_each(|section| section.is_summed_up = has_room_for_asked);
    [overview].into_iter().chain(own).collect()
}

fn other_settings(run: &Run) -> String {
    let settings = run.settings.clone().unwrap_or_default();
    let settings: Vec<String> = settings.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let settings = if settings.is_empty() { "none".into() } else { settings.join(", ") };
    format!("{} ran with other settings ({settings}), so it is not compared.", run.target)
}

/// Every sentence in this file that calls one time lower than another must pass this test.
fn is_surely_below(lower: Interval, higher: Interval) -> bool {
    lower.bounds.zip(higher.bounds).is_some_and(|(lower, higher)| lower.1 < higher.0)
}

fn is_sure(ratio: Interval) -> bool {
    is_surely_below(ratio, ONE) || is_surely_below(ONE, ratio)
}

fn leads(standings: &[Standing], reference: &Run) -> Vec<Sentence> {
    let mut measured: Vec<(&Standing, Interval)> =
        standings.iter().filter_map(|standing| Some((standing, standing.mean?))).collect();
    measured.sort_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate));
    let mut leads = Vec::new();
    if measured.is_empty() {
        return leads;
    } else if measured.len() > 1 {
        let all = measured.iter().map(|(standing, mean)| (standing.run, *mean)).chain([(reference, ONE)]);
        leads.extend(spread_sentence(all.collect()));
    }
    if measured.len() < MAX_SIDE_BY_SIDE {
        for (standing, mean) in measured {
            leads.push(mean_sentence(standing, mean, reference));
            leads.extend(extremes(standing));
        }
    }
    let runs: Vec<&Run> =
        [reference].into_iter().chain(standings.iter().map(|standing| standing.run)).collect();
    leads.extend(findings(&runs));
    leads
}

fn spread_sentence(mut all: Vec<(&Run, Interval)>) -> Option<Sentence> {
    all.sort_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate));
    let [fastest, between @ .., slowest] = &all[..] else { return None };
    let undecided = format!("Can't tell which of the {} targets is fastest", all.len());
    if !is_surely_below(fastest.1, slowest.1) {
        let ends = sentence![name(&fastest.0.target), " and ", name(&slowest.0.target)];
        return Some(sentence![undecided, ": the intervals of ", ends, ", at the two ends, overlap."]);
    }
    let spread = numbers::significant(slowest.1.estimate / fastest.1.estimate, 3);
    let (quick, slow) = (name(&fastest.0.target), name(&slowest.0.target));
    let is_least = between.iter().all(|other| is_surely_below(fastest.1, other.1));
    let is_most = between.iter().all(|other| is_surely_below(other.1, slowest.1));
    let opening = format!("Of {} targets, ", all.len());
    Some(match (is_least, is_most) {
        (true, true) => {
            sentence![opening, quick, " took least time and ", slow, format!(" most, {spread}× as long.")]
        }
        (true, false) => {
            sentence![opening, quick, " took least time. ", slow, format!(" took {spread}× as long.")]
        }
        (false, _) => {
            sentence![undecided, ", but ", slow, format!(" took {spread}× as long as "), quick, "."]
        }
    })
}

/// What is known of a ratio that leaves open which side is faster.
fn open_range(ratio: Interval) -> String {
    numbers::judged_interval(ratio, 0.0)
        .1
        .unwrap_or_else(|| format!("{} in one fork", numbers::brief(ratio.estimate)))
}

fn mean_sentence(standing: &Standing, mean: Interval, reference: &Run) -> Sentence {
    let over = match standing.ratios.len() {
        1 => String::new(),
        count => format!(", as the geometric mean of {count} cases"),
    };
    let (target, reference) = (name(&standing.run.target), name(&reference.target));
    if is_sure(mean) {
        return sentence![target, " ", verdict::predicate(mean, 0.0, reference), over, "."];
    }
    let known = match numbers::judged_interval(mean, 0.0).1 {
        Some(bounds) => format!(": it may take {bounds} times as long{over}."),
        None => ": that takes two forks of each.".into(),
    };
    sentence!["Can't tell ", target, " from ", reference, known]
}

/// Names the best and the worst case. Both must surely differ from the reference, and from each other.
fn extremes(standing: &Standing) -> Option<Sentence> {
    let sure: Vec<_> = standing.ratios.iter().filter(|(_, ratio)| is_sure(*ratio)).collect();
    let [(best, best_ratio), .., (worst, worst_ratio)] = sure[..] else { return None };
    is_surely_below(*best_ratio, *worst_ratio).then(|| {
        let [best_factor, worst_factor] =
            [best_ratio, worst_ratio].map(|ratio| verdict::factor(*ratio, 0.0).0);
        sentence![
            "Where it differs, that ranges from ",
            name(&best.label()),
            format!(", {best_factor}, to "),
            name(&worst.label()),
            format!(", {worst_factor}.")
        ]
    })
}

fn findings(runs: &[&Run]) -> Vec<Sentence> {
    let found: Vec<_> = runs.iter().filter_map(|run| Some((&run.target, run.finding.as_ref()?))).collect();
    if found.len() <= MAX_SIDE_BY_SIDE {
        return found
            .iter()
            .map(|(target, finding)| sentence!["On ", name(target), ": ", with_names(&finding.conclusion)])
            .collect();
    }
    let held = found.iter().filter(|(_, finding)| finding.held).count();
    vec![format!("The lesson's effect showed on {held} of {}.", found.len()).into()]
}

/// Names a case that surely beats its baseline on one target and surely loses to it on the other.
fn ranking_note(reference: &Run, other: &Run) -> Option<String> {
    let verdicts: BTreeMap<String, Verdict> =
        other.rows.iter().filter_map(|line| Some((line.label(), line.against.as_ref()?.verdict))).collect();
    reference.rows.iter().find_map(|line| {
        let against = line.against.as_ref().filter(|against| against.verdict.is_different())?;
        let (winner, loser) = if against.verdict == Verdict::Faster {
            (&line.name, &against.baseline)
        } else {
            (&against.baseline, &line.name)
        };
        (verdicts.get(&line.label()) == Some(&against.inverted().verdict)).then(|| {
            let winner = numbers::with_params(winner, &line.params);
            format!(
                "The ranking differs: {winner} beats {loser} on {}, but loses to it on {}.",
                reference.target, other.target
            )
        })
    })
}

fn ratio_text(ratio: Interval) -> String {
    let (factor, bounds) = verdict::factor(ratio, 0.0);
    if is_sure(ratio) { factor + &bounds } else { format!("can't tell ({})", open_range(ratio)) }
}

fn add_row_for_case(overview: &mut Section, lines: &[(&Run, &Line)], reference: &Run, with_asked: bool) {
    let label = lines[0].1.label();
    let base = lines.iter().find(|(run, _)| run.target == reference.target).map(|(_, line)| *line);
    let mut row = vec![("case".to_owned(), label.clone())];
    for same in lines.chunk_by(|a, b| a.0.target == b.0.target) {
        let (run, line) = same[0];
        row.push((run.target.clone(), rows::brief_value(line, None)));
        let asked = cells::of(line).asked.into_iter().filter(|_| with_asked);
        row.extend(asked.map(|(column, text)| (format!("{} {column}", run.target), text)));
        let is_compared = run.target != reference.target && run.settings == reference.settings;
        let Some(ratio) = base.filter(|_| is_compared).and_then(|base| ratio(base, line)) else { continue };
        let ratio = ratio.interval(line.level());
        let (label, value_text) = (format!("{label} · {}", run.target), ratio_text(ratio));
        row.push((format!("{} against {}", run.target, reference.target), value_text.clone()));
        let case = line.case.clone();
        overview.bars.push(Bar { label, case, value_text, value: Some(ratio), ..Bar::default() });
    }
    overview.table.push(row);
}

/// Its name, with its engine and platform, and its commit where those differ.
fn device(run: &Run, names_builds: bool) -> String {
    let commits = run.builds.iter().filter(|_| names_builds).filter_map(|build| build.split(", ").next());
    let commits: String = commits.map(|commit| format!(", {commit}")).collect();
    format!("{} · {}{commits}", run.target, run.short_environment())
}

fn add_row_for_each_run(
    overview: &mut Section,
    standings: &[Standing],
    reference: &Run,
    device: impl Fn(&Run) -> String,
) {
    overview.heading = format!("Time against {}, as the geometric mean over cases", reference.target);
    let mut means: Vec<(&Run, Interval)> =
        standings.iter().filter_map(|standing| Some((standing.run, standing.mean?))).collect();
    means.push((reference, ONE));
    means.sort_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate));
    for (run, mean) in means {
        let value_text = if run.target == reference.target { "reference".into() } else { ratio_text(mean) };
        overview.table.push([("target", device(run)), ("time", value_text.clone())]);
        overview.bars.push(Bar { label: device(run), value_text, value: Some(mean), ..Bar::default() });
    }
}

fn case_section(lines: &[(&Run, &Line)], device: impl Fn(&Run) -> String) -> Section {
    let mut section = Section {
        heading: lines[0].1.label(),
        axis: rows::axis(lines[0].1),
        is_dense: true,
        ..Section::default()
    };
    for (run, line) in lines {
        rows::add(&mut section, "target", line, rows::bar(line, device(run), None));
    }
    section
}
