//! Two stored records, case by case.

use super::Results;
use crate::document::{Bar, Document, Quantity, Section, Warning};
use crate::summary::{ComparisonLine, Report, ResultLine};
use crate::{numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Comparison, Evidence};
use tickbench_model::record::{Environment, Record, Set};

const NOT_INTERLEAVED: &str = "These runs were not interleaved: a change in the machine between them looks like a change in the code. --baseline avoids that.";

pub fn compare(old_record: &Record, new_record: &Record) -> Result<Report, String> {
    let (old, new) = (Results::of(old_record), Results::of(new_record));
    // With one target each they are compared whatever they are, under a warning if they differ.
    let by_target = old_record.targets.len() > 1 || new_record.targets.len() > 1;
    let key = |line: &ResultLine| {
        (
            line.name.clone(),
            line.params.clone(),
            line.mode,
            line.part.clone(),
            by_target.then(|| line.target.clone()),
        )
    };
    let mut old_rows: BTreeMap<_, _> = old
        .distinct_rows(&old.analysis.set_results)
        .into_iter()
        .map(|(result, row)| (key(&old.line(result, row)), (result, row)))
        .collect();

    let mut summary = new.summary();
    (summary.comparisons, summary.added, summary.removed) = Default::default();
    summary.notes.push(NOT_INTERLEAVED.into());
    let mut section =
        Section { heading: "New time over old".into(), axis: Quantity::Ratio, ..Section::default() };
    for (result, row) in new.distinct_rows(&new.analysis.set_results) {
        let line = new.line(result, row);
        let label = numbers::with_params(&line.name, &line.params)
            + &if by_target { format!(" · {}", line.target) } else { String::new() };
        let Some((old_result, old_row)) = old_rows.remove(&key(&line)) else {
            section.notes.push(format!("{label} is only in the new record."));
            summary.added.push(label);
            continue;
        };
        let difference = environment_difference(
            &old_record.targets[old_result.target],
            &new_record.targets[result.target],
        );
        let settings = settings_difference(&old_record.sets[old_result.set], &new_record.sets[result.set]);
        for note in [difference, settings].into_iter().flatten() {
            if !summary.notes.contains(&note) {
                summary.notes.push(note);
            }
        }

        let ratio = Estimate::of_unpaired_ratio(&old_row.forks_ns, &row.forks_ns)
            .filter(|_| row.time_ns.and(old_row.time_ns).is_some());
        let evidence =
            Evidence { mean: ratio, rounds: result.rounds.min(old_result.rounds), ..Evidence::default() };
        let comparison = Comparison::new(
            old_row.case,
            row.case,
            evidence,
            result.inference.level,
            result.inference.threshold,
        );
        if comparison.verdict.is_different() {
            section.leads.push(wording::verdict(
                &comparison,
                "before",
                &label,
                result.inference.threshold,
                None,
            ));
        }
        let relation = wording::relation(&comparison);
        let time =
            |row: &tickbench_analysis::Row| row.time_ns.map_or("no time".into(), numbers::time_with_bounds);
        section.table.push([
            ("case", label.clone()),
            ("old", time(old_row)),
            ("new", time(row)),
            ("new ÷ old", relation.clone()),
        ]);
        let warnings = row.error.as_deref().map(Warning::failure).into_iter().collect();
        section.bars.push(Bar {
            label,
            value_text: relation,
            value: comparison.ratio,
            warnings,
            ..Bar::default()
        });
        summary.comparisons.push(ComparisonLine::new(format!("{} [old]", line.name), &line, &comparison));
    }
    if summary.comparisons.is_empty() {
        return Err("the two records have no case in common".into());
    }
    summary.removed = old_rows.keys().map(|(name, params, ..)| numbers::with_params(name, params)).collect();
    section.notes.extend(summary.removed.iter().map(|name| format!("{name} is only in the old record.")));
    if section.leads.is_empty() {
        section.leads.push("No case is surely faster or slower.".into());
    }
    let dates = format!(
        "old {}, new {}",
        numbers::date(old_record.started_unix_ms),
        numbers::date(new_record.started_unix_ms)
    );
    let context = [dates].into_iter().chain(summary.notes.iter().cloned()).collect();
    Ok(Report {
        document: Document { title: new_record.title.clone(), context, sections: vec![section] },
        summary,
    })
}

fn environment_difference(old: &Environment, new: &Environment) -> Option<String> {
    let without_clock = |environment: &Environment| Environment { clock: None, ..environment.clone() };
    (without_clock(old) != without_clock(new)).then(|| {
        format!(
            "Warning: the environments differ. Old: {}. New: {}.",
            wording::environment(old),
            wording::environment(new)
        )
    })
}

fn settings_difference(old: &Set, new: &Set) -> Option<String> {
    let (old, new) = (old.measuring_settings(), new.measuring_settings());
    let names: BTreeSet<&str> = old.iter().chain(new.iter()).map(|(name, _)| name).collect();
    let described = |name: &str| {
        let [old, new] = [&old, &new].map(|settings| settings.get(name).unwrap_or("not set"));
        (old != new).then(|| format!("{name} was {old} and is {new}"))
    };
    let differences: Vec<String> = names.into_iter().filter_map(described).collect();
    (!differences.is_empty()).then(|| format!("Warning: the settings differ: {}.", differences.join("; ")))
}
