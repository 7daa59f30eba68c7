//! A run that only calls each case once.

use super::rows;
use crate::document::{Bar, Section};
use crate::figures::{Line, Purpose, Run};
use crate::numbers;
use tickbench_model::grouping::grouped;

pub fn section(runs: &[Run]) -> Section {
    let lines = || runs.iter().flat_map(|run| run.rows.iter().map(move |line| (run, line)));
    // A group that was split has its baseline several times.
    let cases = grouped(lines(), |(run, line)| (&run.target, line.label(), line.mode));
    let failed = cases.iter().filter(|same| same.iter().any(|(_, line)| line.error.is_some())).count();
    let has_passed = |(_, line): &(&Run, &Line)| line.error.is_none() && line.purpose == Purpose::Test;
    let passed = cases.iter().filter(|same| same.iter().all(has_passed)).count();
    let tally =
        format!("{} passed, {} failed.", numbers::count(passed as f64), numbers::count(failed as f64));
    let mut section = Section { leads: vec![tally.into()], ..Section::default() };
    for same in grouped(lines(), |(_, line)| line.label()) {
        let label = same[0].1.label();
        let outcomes = same.iter().map(|(run, line)| (run.target.clone(), rows::value_text(line, None)));
        section.table.push([("case".to_owned(), label.clone())].into_iter().chain(outcomes));
        section.bars.extend(same.iter().map(|(run, line)| Bar {
            label: if runs.len() > 1 { format!("{label} · {}", run.target) } else { label.clone() },
            ..rows::bar(line, String::new(), None)
        }));
    }
    section
}
