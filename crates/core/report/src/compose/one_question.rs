//! Where a run holds one group of rivals, its answer is about them: on every target, at every size, and from a cold start.

use super::crossings::{self, Pair};
use super::{paybacks, plots, rivals, sizes, verdict};
use crate::document::Section;
use crate::figures::{Line, Purpose, Run};
use crate::numbers;
use crate::sentence::{Sentence, list, name, sentence};
use std::collections::BTreeSet;
use tickbench_model::grouping::grouped;
use tickbench_model::plan::Mode;

/// More sentences than this make no headline.
const MAX_IN_HEADLINE: usize = 3;

/// Some of each run's lines.
type Lines<'a> = Vec<(&'a Run, Vec<&'a Line>)>;

pub struct Answer {
    pub headline: Sentence,
    /// Its table and its chart, if it has them.
    pub section: Section,
    /// Whether that section holds all the times of the warm modes.
    pub sums_up_sizes: bool,
}

fn lines_where<'a>(runs: &'a [Run], is_wanted: impl Fn(&Line) -> bool) -> Lines<'a> {
    let own = |run: &'a Run| (run, run.rows.iter().filter(|line| is_wanted(line)).collect::<Vec<_>>());
    runs.iter().map(own).filter(|(_, lines)| !lines.is_empty()).collect()
}

/// Nothing, if the run asked several questions, or if one target's only section already leads with the answer.
pub fn answer(runs: &[Run]) -> Option<Answer> {
    let lines = || runs.iter().flat_map(|run| &run.rows);
    let warm_modes: BTreeSet<Mode> =
        lines().map(|line| line.mode).filter(|&mode| mode != Mode::Cold).collect();
    let is_one_group = lines().map(|line| (&line.group, &line.part)).collect::<BTreeSet<_>>().len() == 1;
    let are_alike = runs.iter().all(|run| run.finding.is_none() && run.settings == runs[0].settings);
    if !is_one_group || !are_alike || warm_modes.len() > 1 || lines().all(|line| line.against.is_none()) {
        return None;
    }
    let main_mode = warm_modes.first().copied().unwrap_or(Mode::Cold);
    let pairs = crossings::pairs(runs, |line| line.mode == main_mode);
    let varying =
        |pair: &Pair| (pair.first().1.param.clone(), pair.first().0.params_without(&pair.first().1.param));
    let is_sweep = pairs.iter().map(varying).collect::<BTreeSet<_>>().len() == 1;
    let has_one_size = lines().map(|line| &line.params).collect::<BTreeSet<_>>().len() == 1;
    let has_cold = lines().any(|line| line.mode == Mode::Cold);
    if !is_sweep && (!has_one_size || runs.len() == 1 && !has_cold) {
        return None;
    }
    // Sizes are in ascending order, unless the user listed them otherwise.
    let size_of = |line: &&Line| line.params.get(&pairs.first()?.first().1.param)?.parse::<f64>().ok();
    let by_size =
        |a: &&Line, b: &&Line| size_of(a).partial_cmp(&size_of(b)).unwrap_or(std::cmp::Ordering::Equal);
    let last = lines().max_by(by_size)?;
    let at =
        |size: &Line, mode: Mode| lines_where(runs, |line| line.mode == mode && line.params == size.params);
    let place = if is_sweep { format!("At {}: ", numbers::params(&last.params)) } else { String::new() };
    let names_targets = runs.len() > 1;
    let ranking = |mode: Mode| {
        let has_download =
            lines().any(|line| line.cold.as_ref().is_some_and(|cold| cold.download_ns.is_some()));
        let start = match mode {
            Mode::Cold if has_download => "From a cold start, once all is downloaded: ",
            Mode::Cold => "From a cold start: ",
            _ => "",
        };
        Some(sentence![place.as_str(), start, across_targets(&at(last, mode), names_targets)?])
    };

    let (mut sentences, mut section) = (Vec::new(), Section::default());
    if is_sweep {
        section = sizes::section(&lines_where(runs, |line| line.mode == main_mode), &pairs);
        let told = pairs.iter().filter(|pair| pairs.len() == 1 || pair.do_cross());
        sentences.extend(told.map(|pair| pair.sentence(names_targets)));
        if sentences.is_empty() {
            sentences
                .extend(ranking(main_mode).into_iter().chain(["No two rivals were seen to cross.".into()]));
        } else if pairs.len() > 1 {
            section.leads.extend(ranking(main_mode));
        }
        section.leads.splice(..0, sentences.drain(sentences.len().min(MAX_IN_HEADLINE - 1)..));
    } else {
        sentences.push(ranking(main_mode)?);
    }
    let pays_back = |line: &&Line| line.comparisons().any(|against| against.payback.is_some());
    let cold_size = lines().filter(pays_back).max_by(by_size).unwrap_or(last);
    let cold = at(cold_size, Mode::Cold);
    let cold_place = match size_of(&cold_size).filter(|_| is_sweep) {
        Some(size) => format!(" at {}", crossings::size_in_words(pairs[0].first().1, size)),
        None => String::new(),
    };
    sentences.extend(paybacks::sentence(&cold, &cold_place, names_targets));
    if !is_sweep {
        let label = |run: &Run, line: &Line| {
            if names_targets {
                format!("{} · {}", line.short_name(), run.target)
            } else {
                line.short_name().into()
            }
        };
        let labelled =
            cold.iter().flat_map(|(run, lines)| lines.iter().map(|line| (label(run, line), *line)));
        section.plots.extend(plots::of_cold_starts(labelled));
    }
    let headline = sentences.into_iter().reduce(|text, next| sentence![text, " ", next])?;
    Some(Answer { headline, section, sums_up_sizes: is_sweep })
}

/// Which rival is fastest, where each target has measured them once.
fn across_targets(runs: &Lines, names_targets: bool) -> Option<Sentence> {
    let answers: Vec<(&Run, rivals::Answer)> =
        runs.iter().filter_map(|(run, lines)| Some((*run, rivals::answer(lines)?))).collect();
    let targets =
        |answers: &[&(&Run, rivals::Answer)]| list(answers.iter().map(|(run, _)| run.target.as_str().into()));
    let by_winner = grouped(&answers, |(_, answer)| answer.winner);
    let rival_names = runs.iter().flat_map(|(_, lines)| lines).filter(|line| line.purpose == Purpose::Rival);
    let rival_names: BTreeSet<&str> = rival_names.map(|line| line.short_name()).collect();
    let clause = |alike: &Vec<&(&Run, rivals::Answer)>| {
        let leads: Option<Vec<_>> = alike.iter().map(|(_, answer)| answer.lead).collect();
        match (&alike[..], alike[0].1.winner, leads.and_then(|leads| verdict::factors(&leads))) {
            ([(_, answer)], ..) if !names_targets => answer.sentence.clone(),
            ([(run, answer)], ..) if by_winner.len() <= MAX_IN_HEADLINE => {
                sentence![format!("On {}: ", run.target), answer.sentence.clone()]
            }
            (_, Some(winner), Some((factors, _))) => match rival_names.iter().find(|other| **other != winner)
            {
                Some(other) if rival_names.len() == 2 => sentence![
                    name(winner),
                    format!(" is {factors} as "),
                    name(other),
                    " on ",
                    targets(alike),
                    "."
                ],
                _ => sentence![
                    name(winner),
                    " is fastest on ",
                    targets(alike),
                    format!(", {factors} as the next.")
                ],
            },
            _ => sentence!["No case is surely fastest on ", targets(alike), "."],
        }
    };
    // A table of several targets has no ratios between rivals.
    let thirds = answers.iter().filter(|_| names_targets && answers.len() <= MAX_IN_HEADLINE).filter_map(
        |(run, answer)| {
            let place = if answers.len() > 1 { format!("On {}: ", run.target) } else { String::new() };
            Some(sentence![place, answer.third.clone()?])
        },
    );
    by_winner.iter().map(clause).chain(thirds).reduce(|text, next| sentence![text, " ", next])
}
