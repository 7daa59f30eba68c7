//! What failed, for the headline. An answer about the cases that ran must not hide those that did not.

use crate::figures::{Line, Run};
use crate::numbers;
use crate::sentence::{Sentence, list, name, sentence};
use std::collections::BTreeSet;
use tickbench_model::grouping::grouped;

/// More cases than this are only counted.
const MAX_NAMED: usize = 3;

pub fn of_all(runs: &[Run]) -> Option<Sentence> {
    let mut lines = runs.iter().flat_map(|run| &run.rows).peekable();
    (lines.peek().is_some() && lines.all(|line| line.error.is_some())).then(|| "Every case failed.".into())
}

pub fn of_some(runs: &[Run]) -> Option<Sentence> {
    let lines = runs.iter().flat_map(|run| run.rows.iter().map(move |line| (run, line)));
    let mut cases = grouped(lines, |(_, line)| &line.name);
    cases.retain(|lines| lines.iter().any(|(_, line)| line.error.is_some()));
    if cases.len() > MAX_NAMED {
        return Some(format!("{} failed.", numbers::counted(cases.len(), "case")).into());
    }
    cases.iter().map(|lines| of_case(lines)).reduce(|text, next| sentence![text, " ", next])
}

/// It names the params and targets only where the case also ran at others.
fn of_case(lines: &[(&Run, &Line)]) -> Sentence {
    let failed: Vec<_> = lines.iter().copied().filter(|(_, line)| line.error.is_some()).collect();
    let place = |word: &str, name_of: fn(&(&Run, &Line)) -> String| {
        let all: BTreeSet<String> = lines.iter().map(name_of).collect();
        let names: Vec<String> =
            grouped(&failed, |one| name_of(one)).iter().map(|same| name_of(same[0])).collect();
        match names.len() {
            count if count == all.len() => Sentence::default(),
            count if count > MAX_NAMED => format!("{word}{} and {} more", names[0], count - 1).into(),
            _ => sentence![word, list(names.into_iter().map(Sentence::from))],
        }
    };
    sentence![
        name(lines[0].1.short_name()),
        " failed",
        place(" at ", |(_, line)| numbers::params(&line.params)),
        place(" on ", |(run, _)| run.target.clone()),
        "."
    ]
}
