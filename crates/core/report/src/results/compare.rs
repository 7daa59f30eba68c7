//! Two stored records, case by case.

use super::record::Results;
use crate::figures::{Against, Line, Run};
use crate::summary::{ComparisonLine, Report, ResultLine};
use crate::{compose, numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Comparison, Evidence, Row, SetResult, allow_for_number};
use tickbench_model::plan::bearing_on_times;
use tickbench_model::record::{Environment, Record, Role, Set};
use tickbench_model::side::Side;

const NOT_INTERLEAVED: &str = "These runs were not interleaved: a change in the machine between them looks like a change in the code. --baseline avoids that.";

/// One case of one record.
struct Measured<'a> {
    result: &'a SetResult,
    row: &'a Row,
    /// Named without its build.
    line: ResultLine,
}

/// A record that compares builds stands for the one that was current.
fn measured_cases<'a>(results: &'a Results) -> Vec<Measured<'a>> {
    let cases = &results.record.cases;
    let rows = results.distinct_rows(&results.analysis.set_results).into_iter();
    let wanted = rows.filter(|(_, row)| {
        cases[row.case].role == Role::Case && cases[row.case].side.is_none_or(Side::is_current)
    });
    let side = |(result, row): (&'a SetResult, &'a Row)| Measured {
        result,
        row,
        line: ResultLine { name: cases[row.case].key.name.clone(), ..results.line(result, row) },
    };
    wanted.map(side).collect()
}

fn packed(results: &Results, side: &Measured, as_side: Side) -> Line {
    let build = if as_side == Side::Old { "old" } else { "new" };
    let name = format!("{} [{build}]", side.line.name);
    Line {
        name,
        build: Some(build.into()),
        side: Some(as_side),
        against: None,
        behind: None,
        ..results.packed_line(side.result, side.row)
    }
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
    Comparison::new(
        old.row.case,
        new.row.case,
        evidence,
        new.result.inference.level,
        new.result.inference.threshold,
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the two records have no case in common")]
pub struct NoCommonCase;

pub fn compare(old_record: &Record, new_record: &Record) -> Result<Report, NoCommonCase> {
    let (old, new) = (Results::of(old_record), Results::of(new_record));
    // With one target each they are compared whatever they are, under a warning if they differ.
    let by_target = old_record.targets.len() > 1 || new_record.targets.len() > 1;
    let key = |Measured { line, .. }: &Measured| {
        (
            line.name.clone(),
            line.params.clone(),
            line.mode,
            line.part.clone(),
            by_target.then(|| line.target.clone()),
        )
    };
    let label = |Measured { line, .. }: &Measured| {
        numbers::with_params(&line.name, &line.params)
            + &if by_target { format!(" · {}", line.target) } else { String::new() }
    };
    let mut old_sides: BTreeMap<_, _> =
        measured_cases(&old).into_iter().map(|side| (key(&side), side)).collect();
    let mut summary = new.summary();
    (summary.comparisons, summary.added, summary.removed) = Default::default();
    let named = |record: &Record, side: &str| record.builds.last().map(|build| format!("{side}: {build}"));
    summary.builds = named(old_record, "old").into_iter().chain(named(new_record, "new")).collect();

    let (mut notes, mut matched, mut unmatched) = (BTreeSet::new(), Vec::new(), Vec::new());
    let mut pairs = Vec::new();
    for side in measured_cases(&new) {
        match old_sides.remove(&key(&side)) {
            Some(old_side) => pairs.push((comparison(&old_side, &side), old_side, side)),
            None => {
                summary.added.push(label(&side));
                unmatched.push((side.line.target.clone(), packed(&new, &side, Side::New)));
            }
        }
    }
    allow_for_number(pairs.iter_mut().map(|(comparison, ..)| comparison));
    notes.extend(wording::may_be_chance(pairs.iter().map(|(comparison, ..)| comparison)));
    for (comparison, old_side, side) in pairs {
        notes.extend(environment_difference(
            &old_record.targets[old_side.result.target],
            &new_record.targets[side.result.target],
        ));
        notes.extend(settings_difference(
            &old_record.sets[old_side.result.set],
            &new_record.sets[side.result.set],
        ));
        let before = packed(&old, &old_side, Side::Old);
        let against = Some(Against::of(&comparison, before.name.clone(), side.result.inference.threshold));
        summary.comparisons.push(ComparisonLine::new(before.name.clone(), &side.line, &comparison));
        matched.extend(
            [before, Line { against, ..packed(&new, &side, Side::New) }]
                .map(|line| (side.line.target.clone(), line)),
        );
    }
    if matched.is_empty() {
        return Err(NoCommonCase);
    }
    for side in old_sides.values() {
        summary.removed.push(numbers::with_params(&side.line.name, &side.line.params));
        unmatched.push((
            if by_target { &side.line.target } else { &matched[0].0 }.clone(),
            packed(&old, side, Side::Old),
        ));
    }
    summary.notes = [NOT_INTERLEAVED.to_owned()].into_iter().chain(notes).collect();

    let mut runs: Vec<Run> = Vec::new();
    for (target, line) in matched.into_iter().chain(unmatched) {
        match runs.iter_mut().find(|run| run.target == target) {
            Some(run) => run.rows.push(line),
            None => {
                runs.push(Run { target, rows: vec![line], builds: summary.builds.clone(), ..Run::default() })
            }
        }
    }
    let mut document = compose::document(&new_record.title, &runs);
    let dates = format!(
        "old {}, new {}",
        numbers::date(old_record.started_unix_ms),
        numbers::date(new_record.started_unix_ms)
    );
    document.context = [dates]
        .into_iter()
        .chain(compose::intervals_note(&runs))
        .chain(summary.notes.iter().cloned())
        .collect();
    Ok(Report { document, summary })
}

fn environment_difference(old: &Environment, new: &Environment) -> Option<String> {
    let without_clock =
        |environment: &Environment| Environment { clock: None, occasion: None, ..environment.clone() };
    (without_clock(old) != without_clock(new)).then(|| {
        format!(
            "Warning: the environments differ. Old: {}. New: {}.",
            wording::environment(old),
            wording::environment(new)
        )
    })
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
