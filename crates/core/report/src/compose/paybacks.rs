//! After how many calls a rival that loads more has made up for it, in words.

use crate::figures::{Line, Payback, Run};
use crate::numbers;
use crate::sentence::{Sentence, list, name, sentence};
use tickbench_model::grouping::grouped;

/// More pairs than this are left to the chart.
const MAX_PAIRS: usize = 2;

struct Overtaking<'a> {
    run: &'a Run,
    /// The one that overtakes, and the other.
    names: [&'a str; 2],
    payback: Payback,
}

/// Each run comes with its cold starts at one value of each param. Nothing, if they have no rivals.
/// `place` names that value, if the run had others.
pub fn sentence(runs: &[(&Run, Vec<&Line>)], place: &str, names_targets: bool) -> Option<Sentence> {
    let lines = || runs.iter().flat_map(|(run, lines)| lines.iter().map(move |line| (*run, *line)));
    let (_, compared) = lines().find(|(_, line)| line.against.is_some())?;
    let mut found = Vec::new();
    for (run, line) in lines() {
        for (against, payback) in line.comparisons().filter_map(|against| Some((against, against.payback?))) {
            let [own, other] = [line.short_name(), line.in_group(&against.baseline)];
            found.push(Overtaking {
                run,
                names: if payback.is_baselines { [other, own] } else { [own, other] },
                payback,
            });
        }
    }
    let has_download = compared.cold.as_ref().is_some_and(|cold| cold.download_ns.is_some());
    let download = if has_download { ", counting the download, which is calculated" } else { "" };
    if found.is_empty() {
        return Some(
            format!("As the calls add up{place}, no rival surely overtakes another{download}.").into(),
        );
    }
    // The closest race is the one whose answer is not obvious.
    let mut pairs = grouped(&found, |one| one.names);
    let calls_of = |pair: &Vec<&Overtaking>| pair[0].payback.calls.map_or(0.0, |calls| calls.estimate);
    pairs.sort_by(|a, b| calls_of(b).total_cmp(&calls_of(a)));
    let of_pair = |pair: &Vec<&Overtaking>| {
        let [own, other] = pair[0].names.map(name);
        let calls = list(pair.iter().filter_map(|one| calls_in_words(one, names_targets)));
        let is_without = |run: &&Run| pair.iter().all(|one| one.run.target != run.target);
        let without: Vec<Sentence> = runs
            .iter()
            .map(|(run, _)| *run)
            .filter(is_without)
            .map(|run| run.target.as_str().into())
            .collect();
        let never = if without.is_empty() {
            Sentence::default()
        } else {
            sentence![", but not surely on ", list(without)]
        };
        sentence![
            "Loading ",
            own,
            " pays back against ",
            other,
            place,
            " after ",
            calls,
            never,
            download,
            "."
        ]
    };
    pairs.iter().take(MAX_PAIRS).map(of_pair).reduce(|text, next| sentence![text, " ", next])
}

fn calls_in_words(one: &Overtaking, names_targets: bool) -> Option<Sentence> {
    let calls = one.payback.calls?;
    let rough =
        |calls: f64| if calls < 100.0 { numbers::count(calls) } else { numbers::significant(calls, 2) };
    let (low, high) = calls.bounds?;
    let target = if names_targets { format!(" on {}", one.run.target) } else { String::new() };
    let caveat = if one.payback.is_extrapolated { ", if the last speeds hold" } else { "" };
    Some(
        format!("about {} calls{target} ({} to {}{caveat})", rough(calls.estimate), rough(low), rough(high))
            .into(),
    )
}
