//! For a spreadsheet: one row for each result, with its comparison if it has one.

use super::printable;
use crate::numbers;
use crate::summary::{CommitLine, Figure, Summary};
use std::collections::BTreeMap;
use tickbench_analysis::Basis;

const HEADER: &str = "name,params,target,mode,part,ns_per_op,ns_low,ns_high,median_ns,ops_per_s,bytes_per_s,elements_per_s,\
    allocations_per_op,allocated_bytes_per_op,p99_ns,forks,baseline,ratio,ratio_low,ratio_high,p_value,verdict,warnings,error,threads,\
    basis,typical,typical_low,typical_high";

const HISTORY_HEADER: &str = "kind,commit,against,name,params,target,mode,ratio,ratio_low,ratio_high";

fn written(header: &str, rows: Vec<Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header.split(',').map(str::to_owned).collect()].into_iter().chain(rows) {
        writer.write_record(row).expect("rows are equally long, and memory cannot fail");
    }
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

fn number(value: Option<f64>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn figure(figure: Figure) -> [String; 3] {
    [figure.estimate, figure.low, figure.high].map(number)
}

fn history(summary: &Summary) -> String {
    let row = |(kind, line): (&str, &CommitLine)| {
        let texts = [
            kind,
            &line.commit,
            &line.against,
            &line.name,
            &numbers::params(&line.params),
            &line.target,
            line.mode.code(),
        ];
        texts.map(text_cell).into_iter().chain(figure(line.ratio)).collect()
    };
    let lines = summary
        .history
        .iter()
        .map(|line| ("history", line))
        .chain(summary.changes.iter().map(|line| ("change", line)));
    written(HISTORY_HEADER, lines.map(row).collect())
}

pub fn render(summary: &Summary) -> String {
    if summary.results.is_empty() && !summary.history.is_empty() {
        return history(summary);
    }
    let comparisons: BTreeMap<_, _> = summary
        .comparisons
        .iter()
        .map(|line| ((&line.candidate, &line.params, &line.target, line.mode, &line.part), line))
        .collect();
    let mut rows = Vec::new();
    for line in &summary.results {
        let comparison = comparisons.get(&(&line.name, &line.params, &line.target, line.mode, &line.part));
        let p99_ns = line.percentiles_ns.as_ref().and_then(|percentiles| percentiles.get("p99").copied());
        let warnings: Vec<&str> = line.warnings.iter().map(|&warning| warning.code()).collect();
        let mut row = Vec::new();
        row.extend(
            [
                &line.name,
                &numbers::params(&line.params),
                &line.target,
                line.mode.code(),
                line.part.as_deref().unwrap_or(""),
            ]
            .map(text_cell),
        );
        row.extend(figure(line.ns_per_op));
        row.extend(
            [line.median_ns, line.ops_per_s.estimate, line.bytes_per_s, line.elements_per_s].map(number),
        );
        row.extend(
            [
                line.allocations_per_op,
                line.allocated_bytes_per_op,
                p99_ns,
                line.forks.map(|forks| forks as f64),
            ]
            .map(number),
        );
        row.push(text_cell(comparison.map_or("", |comparison| &comparison.baseline)));
        row.extend(figure(comparison.map(|comparison| comparison.ratio).unwrap_or_default()));
        row.push(number(comparison.and_then(|comparison| comparison.p_value)));
        row.extend(
            [
                comparison.map_or("", |comparison| comparison.verdict.code()),
                &warnings.join(" "),
                line.error.as_deref().unwrap_or(""),
            ]
            .map(text_cell),
        );
        row.push(number(line.threads.map(f64::from)));
        let basis = |basis| if basis == Basis::Typical { "typical" } else { "mean" };
        row.push(comparison.map_or("", |comparison| basis(comparison.basis)).into());
        row.extend(figure(comparison.map(|comparison| comparison.typical).unwrap_or_default()));
        rows.push(row);
    }
    written(HEADER, rows)
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
pub(super) fn text_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(text))
}
