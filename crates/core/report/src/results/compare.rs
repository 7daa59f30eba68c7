//! Two stored records, case by case.

use super::record::Results;
use crate::figures::{Against, Line, Run};
use crate::summary::{ComparisonLine, Report};
use crate::{compose, numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Comparison, Evidence, Row, SetResult, allow_for_number};
use tickbench_model::grouping::grouped;
use tickbench_model::plan::bearing_on_times;
use tickbench_model::record::{Environment, Record, Role, Set};
use tickbench_model::side::Side;

const NOT_INTERLEAVED: &str = "These runs were not interleaved: a change in the machine between them looks like a change in the code. --baseline avoids that.";

/// One case of one record.
struct Measured<'a> {
    result: &'a SetResult,
    row: &'a Row,
    environment: &'a Environment,
    set: &'a Set,
    /// With the old or the new record as its build.
    line: Line,
}

/// A record that compares builds stands for the one that was current.
fn measured_cases<'a>(results: &'a Results, side: Side, build: &str) -> Vec<Measured<'a>> {
    let (record, mut measured) = (results.record, Vec::new());
    for (result, row) in results.distinct_rows(&results.analysis.set_results) {
        let case = &record.cases[row.case];
        if case.role == Role::Case && case.side.is_none_or(Side::is_current) {
            let line = Line {
                name: format!("{} [{build}]", case.key.name),
                build: Some(build.into()),
                side: Some(side),
                against: None,
                behind: None,
                ..results.line(result, row)
            };
            let (environment, set) = (&record.targets[result.target], &record.sets[result.set]);
            measured.push(Measured { result, row, environment, set, line });
        }
    }
    measured
}

/// A case's time on another day. All forks of a run meet the same machine, so their number makes that no surer:
/// the whole run is as uncertain as one of its forks.
fn time_of_run_ns(side: &Measured) -> Option<Estimate> {
    let mean = side.row.time_ns.map(|_| Estimate::of_mean(&side.row.forks_ns))?;
    Some(Estimate { relative_error: mean.relative_error * (side.row.forks_ns.len() as f64).sqrt(), ..mean })
}

/// How far the machine's own speed moved between the runs, as a log. The empty loop is the same code in both.
fn drift(old: &Measured, new: &Measured) -> f64 {
    let empty_ns = |side: &Measured| Some(side.result.empty_loop.as_ref()?.median_ns).filter(|ns| *ns > 0.0);
    empty_ns(old).zip(empty_ns(new)).map_or(0.0, |(old_ns, new_ns)| (new_ns / old_ns).ln().abs())
}

fn comparison(old: &Measured, new: &Measured) -> Comparison {
    let ratio = time_of_run_ns(new).zip(time_of_run_ns(old)).and_then(|(new_ns, old_ns)| new_ns.over(old_ns));
    let ratio =
        ratio.map(|ratio| Estimate { relative_error: ratio.relative_error.hypot(drift(old, new)), ..ratio });
    let evidence =
        Evidence { mean: ratio, rounds: new.result.rounds.min(old.result.rounds), ..Evidence::default() };
    let inference = new.result.inference;
    Comparison::new(old.row.case, new.row.case, evidence, inference.level, inference.threshold)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the two records have no case in common")]
pub struct NoCommonCase;

pub fn compare(old_record: &Record, new_record: &Record) -> Result<Report, NoCommonCase> {
    let (old, new) = (Results::of(old_record), Results::of(new_record));
    // With one target each they are compared whatever they are, under a warning if they differ.
    let by_target = old_record.targets.len() > 1 || new_record.targets.len() > 1;
    let key = |Measured { line, environment, .. }: &Measured| {
        let target = by_target.then(|| environment.target.clone());
        (line.case.clone(), line.params.clone(), line.mode, line.part.clone(), target)
    };
    let mut only_old: BTreeMap<_, _> =
        measured_cases(&old, Side::Old, "old").into_iter().map(|case| (key(&case), case)).collect();
    let (mut pairs, mut only_new) = (Vec::new(), Vec::new());
    for after in measured_cases(&new, Side::New, "new") {
        match only_old.remove(&key(&after)) {
            Some(before) => pairs.push((comparison(&before, &after), before, after)),
            None => only_new.push(after),
        }
    }
    let first_target = &pairs.first().ok_or(NoCommonCase)?.2.environment.target;
    allow_for_number(pairs.iter_mut().map(|(comparison, ..)| comparison));

    let mut summary = new.summary();
    (summary.comparisons, summary.added, summary.removed) = Default::default();
    let named = |record: &Record, side: &str| record.builds.last().map(|build| format!("{side}: {build}"));
    summary.builds = named(old_record, "old").into_iter().chain(named(new_record, "new")).collect();
    let mut notes =
        BTreeSet::from_iter(wording::may_be_chance(pairs.iter().map(|(comparison, ..)| comparison)));
    // Each with the target that it is shown under.
    let mut lines: Vec<(&String, Line)> = Vec::new();
    for (comparison, before, after) in pairs {
        notes.extend(environment_difference(before.environment, after.environment));
        notes.extend(settings_difference(before.set, after.set));
        let target = &after.environment.target;
        let line = Line { against: Some(Against::of(&comparison, before.line.name.clone())), ..after.line };
        let compared = ComparisonLine::of(target, &line);
        summary
            .comparisons
            .extend(compared.map(|all| ComparisonLine { candidate: line.case.clone(), ..all }));
        lines.extend([(target, before.line), (target, line)]);
    }
    for Measured { line, environment, .. } in only_new {
        let place = if by_target { format!(" · {}", environment.target) } else { String::new() };
        summary.added.push(numbers::with_params(&line.case, &line.params) + &place);
        lines.push((&environment.target, line));
    }
    for Measured { line, environment, .. } in only_old.into_values() {
        summary.removed.push(numbers::with_params(&line.case, &line.params));
        lines.push((if by_target { &environment.target } else { first_target }, line));
    }
    summary.notes = [NOT_INTERLEAVED.to_owned()].into_iter().chain(notes).collect();

    let run = |lines: Vec<(&String, Line)>| Run {
        target: lines[0].0.clone(),
        rows: lines.into_iter().map(|(_, line)| line.rounded()).collect(),
        builds: summary.builds.clone(),
        ..Run::default()
    };
    let runs: Vec<Run> = grouped(lines, |(target, _)| *target).into_iter().map(run).collect();
    let mut document = compose::document(&new_record.title, &runs);
    let [old_date, new_date] = [old_record, new_record].map(|record| numbers::date(record.started_unix_ms));
    document.context = vec![format!("old {old_date}, new {new_date}")];
    document.context.extend(compose::intervals_note(&runs));
    document.context.extend(summary.notes.iter().cloned());
    Ok(Report { document, summary })
}

fn environment_difference(old: &Environment, new: &Environment) -> Option<String> {
    let without_clock =
        |environment: &Environment| Environment { clock: None, occasion: None, ..environment.clone() };
    let (old_text, new_text) = (wording::environment(old), wording::environment(new));
    (without_clock(old) != without_clock(new))
        .then(|| format!("Warning: the environments differ. Old: {old_text}. New: {new_text}."))
}

fn settings_difference(old: &Set, new: &Set) -> Option<String> {
    let (old, new) = (bearing_on_times(old.plan.text()), bearing_on_times(new.plan.text()));
    let names: BTreeSet<&str> = old.iter().chain(new.iter()).map(|(name, _)| name).collect();
    let described = |name: &str| {
        let [old, new] = [&old, &new].map(|settings| settings.get(name).unwrap_or("not set"));
        (old != new).then(|| format!("{name} was {old} and is {new}"))
    };
    let differences: Vec<String> = names.into_iter().filter_map(described).collect();
    (!differences.is_empty()).then(|| format!("Warning: the settings differ: {}.", differences.join("; ")))
}
