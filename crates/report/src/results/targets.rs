//! The same cases on several targets, in one table.

use super::Results;
use crate::document::{Bar, Quantity, Section};
use crate::numbers;
use crate::summary::{Summary, TargetRatio};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Row, SetResult};

pub fn across_targets(results: &Results, summary: &mut Summary) -> Option<Section> {
    let targets = &results.record.targets;
    if targets.len() < 2 {
        return None;
    }
    let reference = targets.iter().position(|target| target.kind().is_native()).unwrap_or(0);
    let against = &targets[reference].target;
    let mut section = Section {
        heading: format!("Time per operation, and its ratio to {against}"),
        axis: Quantity::Ratio,
        ..Section::default()
    };
    let mut ratios: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for set_results in results.analysis.set_results.chunks(targets.len()) {
        let base = &set_results[reference];
        for (index, base_row) in base.rows.iter().enumerate().filter(|(_, row)| seen.insert(row.case)) {
            let line = results.line(base, base_row);
            let label = numbers::row_label(line.part.as_deref(), &line.name, &line.params, line.mode);
            let mut cells = vec![("case".to_owned(), label.clone())];
            for result in set_results {
                let (row, target) = (&result.rows[index], &targets[result.target].target);
                cells.push((target.clone(), time_cell(row)));
                let ratio = Estimate::of_unpaired_ratio(&base_row.forks_ns, &row.forks_ns)
                    .map(|ratio| ratio.interval(result.inference.level));
                let Some(ratio) =
                    ratio.filter(|_| result.target != reference && !result.inference.is_smoke_test())
                else {
                    continue;
                };
                let value_text = numbers::with_bounds(ratio, "×");
                cells.push((format!("{target} ÷ {against}"), value_text.clone()));
                section.bars.push(Bar {
                    label: format!("{label} · {target}"),
                    value_text,
                    value: Some(ratio),
                    ..Bar::default()
                });
                ratios.entry(target).or_default().push(ratio.estimate);
                let (name, params, target, against) =
                    (line.name.clone(), line.params.clone(), target.clone(), against.clone());
                summary.target_ratios.push(TargetRatio {
                    name,
                    params,
                    mode: line.mode,
                    target,
                    against,
                    ratio: Some(ratio).into(),
                });
            }
            section.table.push(cells);
        }
        section.notes.extend(set_results.iter().filter_map(|result| ranking_note(results, base, result)));
    }
    for (target, ratios) in ratios {
        let (least, most) = ratios
            .iter()
            .fold((f64::MAX, 0.0_f64), |(least, most), &ratio| (least.min(ratio), most.max(ratio)));
        let (least, most) = (numbers::significant(least, 2), numbers::significant(most, 2));
        let range = if least == most { least } else { format!("from {least}× to {most}") };
        section.leads.push(format!("{target} takes {range}× as long as {against}."));
    }
    summary.notes.extend(section.notes.iter().cloned());
    Some(section)
}

fn time_cell(row: &Row) -> String {
    match row.time_ns {
        Some(time) => numbers::time_with_bounds(time),
        None if row.error.is_some() => "failed".into(),
        None => if row.batches > 0 { "ok" } else { "not run" }.into(),
    }
}

/// Names a pair of cases that is surely in one order on one target and in the other on another.
fn ranking_note(results: &Results, base: &SetResult, other: &SetResult) -> Option<String> {
    let surely_faster = |result: &SetResult, a: usize, b: usize| {
        let ratio = Estimate::of_paired_ratio(&result.rows[a].forks_ns, &result.rows[b].forks_ns);
        ratio
            .and_then(|ratio| ratio.interval(result.inference.level).bounds)
            .is_some_and(|(low, _)| low > 1.0 + result.inference.threshold)
    };
    let mut pairs = (0..base.rows.len()).flat_map(|a| (0..base.rows.len()).map(move |b| (a, b)));
    let (a, b) = pairs.find(|&(a, b)| {
        a != b && base.target != other.target && surely_faster(base, a, b) && surely_faster(other, b, a)
    })?;
    let (first, second) = (results.line(base, &base.rows[a]), results.line(other, &other.rows[b]));
    Some(format!(
        "The ranking differs: {} beats {} on {}, but loses to it on {}.",
        numbers::with_params(&first.name, &first.params),
        second.name,
        first.target,
        second.target
    ))
}
