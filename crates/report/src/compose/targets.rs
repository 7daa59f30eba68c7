//! Across targets or devices: a geometric mean for each, its extremes by name, and then the cases.

use super::{groups, rows, verdict};
use crate::document::{Bar, Quantity, Section};
use crate::figures::{Line, Purpose, Run};
use crate::numbers;
use crate::sentence::{Sentence, name, sentence};
use std::collections::BTreeMap;
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_model::target::TargetKind;

/// So many targets are columns of one table. More are rows, in a section for each case.
const MAX_SIDE_BY_SIDE: usize = 3;

/// The reference against itself.
const ONE: Interval = Interval { estimate: 1.0, bounds: Some((1.0, 1.0)) };

/// One run against the reference.
struct Standing<'a> {
    run: &'a Run,
    /// By the label of each case that both have, ascending.
    ratios: Vec<(String, Interval)>,
    mean: Option<Interval>,
}

pub fn sections(runs: &[Run]) -> Vec<Section> {
    let reference = reference(runs);
    let standings = standings(runs, reference);
    let mut overview = Section {
        axis: Quantity::Ratio,
        is_dense: true,
        leads: leads(&standings, reference),
        ..Section::default()
    };
    overview.notes.extend(runs.iter().filter(|run| run.settings != reference.settings).map(other_settings));
    overview.notes.extend(
        standings.iter().filter_map(|standing| ranking_note(reference, standing.run)).take(MAX_SIDE_BY_SIDE),
    );
    let by_case = groups::grouped(
        runs.iter().flat_map(|run| run.rows.iter().map(move |line| (run, line))),
        |(_, line)| line.label(),
    );
    if runs.len() > MAX_SIDE_BY_SIDE {
        add_row_for_each_run(&mut overview, &standings, reference);
        return [overview].into_iter().chain(by_case.iter().map(|lines| case_section(lines))).collect();
    }
    overview.heading = format!("Each case against {}", reference.target);
    for lines in &by_case {
        add_row_for_case(&mut overview, lines, reference);
    }
    let mut own: Vec<Section> =
        runs.iter().flat_map(|run| groups::sections(run, Some(&run.target))).collect();
    own.iter_mut().for_each(|section| section.is_summed_up = true);
    [overview].into_iter().chain(own).collect()
}

/// Among the runs with the commonest settings: the native one, or else the first.
fn reference(runs: &[Run]) -> &Run {
    let alike = groups::grouped(runs, |run| format!("{:?}", run.settings))
        .into_iter()
        .rev()
        .max_by_key(Vec::len)
        .unwrap_or_default();
    alike.iter().find(|run| TargetKind::of_name(&run.target).is_native()).unwrap_or(&alike[0])
}

fn other_settings(run: &Run) -> String {
    let settings: Vec<String> = run
        .settings
        .iter()
        .flat_map(|settings| settings.iter())
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let settings = if settings.is_empty() { "none".into() } else { settings.join(", ") };
    format!("{} ran with other settings ({settings}), so it is not compared.", run.target)
}

/// A link of the first release has no forks, and so gives a ratio without an interval.
fn ratio(base: &Line, line: &Line) -> Option<Estimate> {
    let forks = |line: &Line| {
        Some(
            Some(line.forks_ns.clone())
                .filter(|forks| !forks.is_empty())
                .unwrap_or(vec![line.ns.get()?.estimate]),
        )
    };
    Estimate::of_unpaired_ratio(&forks(base)?, &forks(line)?)
}

fn standings<'a>(runs: &'a [Run], reference: &Run) -> Vec<Standing<'a>> {
    let rivals = |run: &'_ Run| -> BTreeMap<String, Line> {
        run.rows
            .iter()
            .rev()
            .filter(|line| line.purpose == Purpose::Rival)
            .map(|line| (line.label(), line.clone()))
            .collect()
    };
    let bases = rivals(reference);
    let level = reference.rows.first().map_or(crate::figures::USUAL_LEVEL, Line::level);
    let standing = |run: &'a Run| {
        let against_base = |(label, line): (String, Line)| Some((ratio(bases.get(&label)?, &line)?, label));
        let mut estimates: Vec<(Estimate, String)> =
            rivals(run).into_iter().filter_map(against_base).collect();
        estimates.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
        let mean =
            Estimate::geometric_mean(&estimates.iter().map(|(estimate, _)| *estimate).collect::<Vec<_>>());
        let ratios =
            estimates.into_iter().map(|(estimate, label)| (label, estimate.interval(level))).collect();
        Standing { run, ratios, mean: mean.map(|mean| mean.interval(level)) }
    };
    runs.iter()
        .filter(|run| run.target != reference.target && run.settings == reference.settings)
        .map(standing)
        .collect()
}

fn leads(standings: &[Standing], reference: &Run) -> Vec<Sentence> {
    let mut measured: Vec<(&Standing, Interval)> =
        standings.iter().filter_map(|standing| Some((standing, standing.mean?))).collect();
    measured.sort_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate));
    let (Some(first), Some(last)) = (measured.first(), measured.last()) else { return Vec::new() };
    let mut leads = Vec::new();
    if measured.len() > 1 {
        let fastest = if first.1.estimate < 1.0 { (first.0.run, first.1) } else { (reference, ONE) };
        let slowest = if last.1.estimate > 1.0 { (last.0.run, last.1) } else { (reference, ONE) };
        leads.push(spread_sentence(measured.len() + 1, fastest, slowest));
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

fn spread_sentence(count: usize, fastest: (&Run, Interval), slowest: (&Run, Interval)) -> Sentence {
    if fastest.1.overlaps(slowest.1) {
        return format!("Can't tell which of the {count} targets is fastest: their intervals overlap.")
            .into();
    }
    let spread = numbers::significant(slowest.1.estimate / fastest.1.estimate, 3);
    sentence![
        format!("Of {count} targets, "),
        name(&fastest.0.target),
        " took least time and ",
        name(&slowest.0.target),
        format!(" most, {spread}× as long.")
    ]
}

/// A ratio's bounds, if they leave open which side is faster.
fn open_bounds(ratio: Interval) -> Option<String> {
    numbers::interval(ratio).1.filter(|_| ratio.overlaps(ONE))
}

fn mean_sentence(standing: &Standing, mean: Interval, reference: &Run) -> Sentence {
    let over = match standing.ratios.len() {
        1 => String::new(),
        count => format!(", as the geometric mean of {count} cases"),
    };
    let (target, reference) = (name(&standing.run.target), name(&reference.target));
    match open_bounds(mean) {
        Some(bounds) => sentence![
            "Can't tell ",
            target,
            " from ",
            reference,
            format!(": it may take {bounds} times as long"),
            over,
            "."
        ],
        None => sentence![target, " ", verdict::predicate(mean, reference), over, "."],
    }
}

fn extremes(standing: &Standing) -> Option<Sentence> {
    let [(best, best_ratio), .., (worst, worst_ratio)] = &standing.ratios[..] else { return None };
    Some(sentence![
        "It does best on ",
        name(best),
        ", ",
        verdict::factor(*best_ratio).0,
        ", and worst on ",
        name(worst),
        ", ",
        verdict::factor(*worst_ratio).0,
        ".",
    ])
}

fn findings(runs: &[&Run]) -> Vec<Sentence> {
    let found: Vec<_> = runs.iter().filter_map(|run| Some((&run.target, run.finding.as_ref()?))).collect();
    if found.len() <= MAX_SIDE_BY_SIDE {
        return found
            .iter()
            .map(|(target, finding)| sentence!["On ", name(target), ": ", finding.conclusion.as_str()])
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
    let (factor, bounds) = verdict::factor(ratio);
    open_bounds(ratio).map_or(factor + &bounds, |bounds| format!("can't tell ({bounds})"))
}

fn add_row_for_case(overview: &mut Section, lines: &[(&Run, &Line)], reference: &Run) {
    let label = lines[0].1.label();
    let base = lines.iter().find(|(run, _)| run.target == reference.target).map(|(_, line)| *line);
    let mut cells = vec![("case".to_owned(), label.clone())];
    for same in lines.chunk_by(|a, b| a.0.target == b.0.target) {
        let (run, line) = same[0];
        cells.push((run.target.clone(), rows::brief_value(line)));
        cells.extend(
            line.asked.iter().map(|(column, text)| (format!("{} {column}", run.target), text.clone())),
        );
        let is_compared = run.target != reference.target && run.settings == reference.settings;
        let Some(ratio) = base.filter(|_| is_compared).and_then(|base| ratio(base, line)) else { continue };
        let ratio = ratio.interval(line.level());
        cells.push((format!("{} against {}", run.target, reference.target), ratio_text(ratio)));
        let label = format!("{label} · {}", run.target);
        overview.bars.push(Bar {
            label,
            value_text: ratio_text(ratio),
            value: Some(ratio),
            ..Bar::default()
        });
    }
    overview.table.push(cells);
}

/// Its name, with its engine and platform.
fn device(run: &Run) -> String {
    format!("{} · {}", run.target, run.environment.split(", ").take(2).collect::<Vec<_>>().join(", "))
}

fn add_row_for_each_run(overview: &mut Section, standings: &[Standing], reference: &Run) {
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

fn case_section(lines: &[(&Run, &Line)]) -> Section {
    let mut section = Section {
        heading: lines[0].1.label(),
        axis: rows::axis(lines[0].1),
        is_dense: true,
        ..Section::default()
    };
    for (run, line) in lines {
        rows::add(&mut section, "target", line, rows::bar(line, device(run)));
    }
    section
}
