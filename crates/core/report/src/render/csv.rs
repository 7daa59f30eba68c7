//! For a spreadsheet: one row for each result, with its comparison if it has one.

use super::printable;
use crate::numbers;
use crate::summary::{ComparisonLine, Figure, ResultLine, Summary};
use std::collections::BTreeMap;
use tickbench_analysis::Basis;

const HEADER: &str = "name,params,target,mode,part,ns_per_op,ns_low,ns_high,median_ns,ops_per_s,bytes_per_s,elements_per_s,\
    allocations_per_op,allocated_bytes_per_op,p99_ns,forks,baseline,ratio,ratio_low,ratio_high,p_value,verdict,warnings,error,threads,\
    basis,typical,typical_low,typical_high";

const HISTORY_HEADER: &str = "kind,commit,against,name,params,target,mode,ratio,ratio_low,ratio_high";

pub(super) fn written(header: impl IntoIterator<Item: AsRef<[u8]>>, rows: Vec<Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header).expect("memory cannot fail");
    for row in rows {
        writer.write_record(row).expect("rows are equally long");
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
    let mut rows = Vec::new();
    for (kind, lines) in [("history", &summary.history), ("change", &summary.changes)] {
        for line in lines {
            let params = numbers::params(&line.params);
            let texts =
                [kind, &line.commit, &line.against, &line.name, &params, &line.target, line.mode.code()];
            rows.push(texts.map(text_cell).into_iter().chain(figure(line.ratio)).collect());
        }
    }
    written(HISTORY_HEADER.split(','), rows)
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
    let with_comparison = |line: &ResultLine| {
        row(line, comparisons.get(&(&line.name, &line.params, &line.target, line.mode, &line.part)).copied())
    };
    written(HEADER.split(','), summary.results.iter().map(with_comparison).collect())
}

fn row(line: &ResultLine, comparison: Option<&ComparisonLine>) -> Vec<String> {
    let (params, part, extras) = (numbers::params(&line.params), line.part.as_deref(), &line.extras);
    let p99_ns = extras.percentiles_ns.as_ref().and_then(|percentiles| percentiles.get("p99").copied());
    let warnings: Vec<&str> = line.warnings.iter().map(|&warning| warning.code()).collect();
    let basis = |basis| if basis == Basis::Typical { "typical" } else { "mean" };
    let mut row = Vec::new();
    row.extend([&line.name, &params, &line.target, line.mode.code(), part.unwrap_or("")].map(text_cell));
    row.extend(figure(line.ns_per_op));
    row.extend(
        [line.median_ns, line.ops_per_s.estimate, extras.bytes_per_s, extras.elements_per_s].map(number),
    );
    row.extend([extras.allocations_per_op, extras.allocated_bytes_per_op, p99_ns].map(number));
    row.push(number(line.forks.map(|forks| forks as f64)));
    row.push(text_cell(comparison.map_or("", |comparison| &comparison.baseline)));
    row.extend(figure(comparison.map(|comparison| comparison.ratio).unwrap_or_default()));
    row.push(number(comparison.and_then(|comparison| comparison.p_value)));
    row.push(comparison.map_or("", |comparison| comparison.verdict.code()).into());
    row.extend([&warnings.join(" "), line.error.as_deref().unwrap_or("")].map(text_cell));
    row.push(number(line.threads.map(f64::from)));
    row.push(comparison.map_or("", |comparison| basis(comparison.basis)).into());
    row.extend(figure(comparison.map(|comparison| comparison.typical).unwrap_or_default()));
    row
}

/// A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first.
pub(super) fn text_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(text))
}
