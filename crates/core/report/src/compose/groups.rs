//! One target's run, as a section for each group in each mode.

use super::{crossings, paybacks, plots, rivals, rows, verdict};
use crate::document::Section;
use crate::figures::{Line, Purpose, Run};
use crate::sentence::{Sentence, list, name, sentence};
use crate::{numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::Params;
use tickbench_analysis::warm_up::TOP_TIER_CALLS;
use tickbench_model::grouping::grouped;
use tickbench_model::plan::Mode;

/// With more comparisons than this, a tally and the rows say it better.
const MAX_LEADS: usize = 3;

/// The groups that have one case and are named after it, as libtest's are, if there are several.
fn lone_groups(run: &Run) -> BTreeSet<&str> {
    let is_lone =
        |lines: &Vec<&Line>| matches!(lines[..], [line] if line.name == line.group && line.part.is_none());
    let lone = grouped(&run.rows, |line| line.group.as_str())
        .into_iter()
        .filter(is_lone)
        .map(|lines| lines[0].group.as_str());
    Some(lone.collect::<BTreeSet<_>>()).filter(|lone| lone.len() > 1).unwrap_or_default()
}

/// `target` goes into the headings. Lone cases share a section, and so do those of a lesson's parts.
pub fn sections(run: &Run, target: Option<&str>) -> Vec<Section> {
    let comparing: BTreeSet<_> =
        run.rows.iter().filter(|line| line.against.is_some()).map(|line| &line.part).collect();
    let lone = lone_groups(run);
    let key = |line: &Line| {
        let group = if lone.contains(line.group.as_str()) { "" } else { line.group.as_str() };
        (group.to_owned(), line.part.clone().filter(|_| comparing.contains(&line.part)), line.mode)
    };
    let empty_loops: BTreeMap<_, &Line> =
        run.empty_loops.iter().rev().map(|line| (key(line), line)).collect();
    let sweeps = grouped(&run.sweeps, |sweep| key(&run.rows[sweep.row]));
    let sweeps: BTreeMap<_, _> =
        sweeps.into_iter().map(|sweeps| (key(&run.rows[sweeps[0].row]), sweeps)).collect();
    let section = |lines: Vec<&Line>| {
        let mut section = section(&lines, &key(lines[0]).0, target);
        let pairs = crossings::pairs([run], |line| key(line) == key(lines[0]));
        let crossing = pairs.iter().filter(|pair| pair.do_cross()).take(MAX_LEADS);
        section.leads.splice(..0, crossing.map(|pair| pair.sentence(false)));
        if lines[0].mode == Mode::Cold && lines.iter().all(|line| line.params == lines[0].params) {
            section.leads.extend(paybacks::sentence(&[(run, lines.clone())], "", false));
            section.plots.extend(plots::of_cold_starts(
                lines.iter().map(|line| (line.short_name().to_owned(), *line)),
            ));
        }
        plots::add_percentiles(&mut section, &lines);
        plots::add_sweeps(&mut section, run, sweeps.get(&key(lines[0])).map_or(&[], Vec::as_slice));
        if let Some(line) = empty_loops.get(&key(lines[0])) {
            let bar = rows::empty_loop(line);
            rows::add(&mut section, "case", line, bar);
        }
        section
    };
    grouped(&run.rows, |line| key(line)).into_iter().map(section).collect()
}

fn section(lines: &[&Line], group: &str, target: Option<&str>) -> Section {
    let first = lines[0];
    let mixes_parts = lines.iter().any(|line| line.part != first.part);
    // Params that every row shares move to the heading.
    let mut common = first.params.clone();
    common.retain(|name, value| lines.iter().all(|line| line.params.get(name) == Some(value)));
    let own_params = |line: &Line| -> Params {
        line.params.clone().into_iter().filter(|(name, _)| common.get(name).is_none()).collect()
    };

    let subject = first.part.as_deref().filter(|_| !mixes_parts).unwrap_or(group);
    let common_text = numbers::params(&common);
    let heading = [subject, &common_text, wording::mode(first.mode), target.unwrap_or("")];
    let mut section = Section {
        heading: heading.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" · "),
        axis: rows::axis(first),
        leads: leads(lines, own_params),
        ..Section::default()
    };
    let baselines: BTreeSet<_> =
        lines.iter().filter_map(|line| Some((&line.against.as_ref()?.baseline, &line.params))).collect();
    let resolution = rows::resolution(lines.iter().copied());
    for line in lines {
        let label = line.part.clone().filter(|_| mixes_parts);
        let label = label.unwrap_or_else(|| numbers::with_params(line.short_name(), &own_params(line)));
        let mut bar = rows::bar(line, label, resolution);
        if baselines.contains(&(&line.name, &line.params)) && line.against.is_none() {
            bar.relation = "baseline".into();
        }
        rows::add(&mut section, "case", line, bar);
    }
    section.notes.extend(lines.iter().filter_map(|line| line.watched_calls).reduce(f64::min).map(tier_note));
    section
}

fn leads(lines: &[&Line], own_params: impl Fn(&Line) -> Params) -> Vec<Sentence> {
    if let [line] = lines
        && let Some(ns) = line.ns
    {
        let verb = match line.mode {
            _ if ns.estimate == 0.0 => " is ",
            Mode::Throughput => " runs at ",
            _ => " takes ",
        };
        return vec![sentence![name(line.short_name()), verb, rows::value_text(line, None), "."]];
    }
    let baseline_of =
        |line: &Line| line.against.as_ref().map_or(&line.name, |against| &against.baseline).clone();
    let questions = grouped(lines.iter().copied(), |line| (line.params.clone(), baseline_of(line)));
    let place = |lines: &[&Line]| numbers::params(&own_params(lines[0]));
    let answers: Vec<(String, rivals::Answer)> =
        questions.iter().filter_map(|lines| Some((place(lines), rivals::answer(lines)?))).collect();
    let at = |place: &str| if place.is_empty() { String::new() } else { format!("At {place}: ") };

    let mut leads = Vec::from_iter((answers.len() > 1).then(|| tally(&answers)));
    if answers.len() <= MAX_LEADS {
        leads.extend(answers.into_iter().map(|(place, answer)| sentence![at(&place), answer.sentence]));
    }
    for line in lines.iter().filter(|line| line.purpose == Purpose::Control).take(MAX_LEADS) {
        let Some(against) = &line.against else { continue };
        let against_itself = verdict::sentence(against, name(line.short_name()), "itself".into());
        leads.push(sentence![at(&place(&[line])), against_itself]);
    }
    leads
}

/// Who wins where.
fn tally(answers: &[(String, rivals::Answer)]) -> Sentence {
    let by_winner = grouped(answers, |(_, answer)| answer.winner);
    let is_unanimous = by_winner.len() == 1;
    let clause = |wins: &Vec<&(String, rivals::Answer)>| {
        let who =
            wins[0].1.winner.map_or("No case is surely".into(), |winner| sentence![name(winner), " is"]);
        let places = match wins.len() {
            2 if is_unanimous => "in both comparisons".into(),
            count if is_unanimous => format!("in all {count} comparisons").into(),
            count if count > MAX_LEADS || wins[0].0.is_empty() => {
                format!("in {count} of {} comparisons", answers.len()).into()
            }
            _ => sentence!["at ", list(wins.iter().map(|(place, _)| place.as_str().into()))],
        };
        sentence![who, " fastest ", places, "."]
    };
    by_winner.iter().map(clause).reduce(|text, clause| sentence![text, " ", clause]).unwrap_or_default()
}

fn tier_note(calls: f64) -> String {
    format!(
        "Warm-up was watched for as few as {} calls. An engine can take {} to reach its last tier, so a program that runs longer may get faster.",
        numbers::count(calls),
        numbers::count(TOP_TIER_CALLS)
    )
}
