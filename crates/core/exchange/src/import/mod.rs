//! Other tools' results: their own figure, and ours beside it where the raw data allows.

pub mod criterion;
pub mod jmh_csv;
pub mod jmh_json;

use crate::read_error::{ImportError, ReadError};
use std::collections::BTreeMap;
use tickbench_abi::protocol::Params;
use tickbench_analysis::stats::{Estimate, Interval};
use tickbench_model::plan::Mode;
use tickbench_model::units::unit_ns;
use tickbench_report::document::{Bar, Document, Quantity, Section};
use tickbench_report::figures::Extras;
use tickbench_report::numbers;
use tickbench_report::summary::{Figure, Imported, Report, ResultLine, Summary};

/// One row of another tool's output, in its own unit.
#[derive(Default)]
struct Entry {
    name: String,
    params: Params,
    mode: Mode,
    threads: u32,
    own: Imported,
    /// The mean of each fork.
    forks: Vec<f64>,
    secondary: Vec<Secondary>,
}

/// A profiler's figure, or a percentile.
struct Secondary {
    name: String,
    score: f64,
    unit: String,
}

fn parse_mode(text: &str) -> Result<Mode, ImportError> {
    Mode::parse(text).ok_or_else(|| ImportError::UnknownMode(text.into()))
}

impl Entry {
    /// From the entry's unit to nanoseconds per operation, or to operations per second.
    fn to_axis(&self) -> Result<(Quantity, f64), ImportError> {
        let unit = self.own.unit.trim().to_ascii_lowercase();
        let rate = unit.strip_prefix("ops/").and_then(unit_ns).map(|ns| (Quantity::PerSecond, 1e9 / ns));
        let time = unit_ns(unit.strip_suffix("/op").unwrap_or(&unit)).map(|ns| (Quantity::TimeNs, ns));
        rate.or(time).ok_or_else(|| ImportError::UnknownUnit {
            benchmark: self.name.clone(),
            unit: self.own.unit.clone(),
        })
    }
}

struct Tool {
    name: &'static str,
    /// Over the column of its own figures.
    heading: &'static str,
    /// What stands between a group and a case in its names.
    separator: char,
}

const JMH: Tool = Tool { name: "JMH", heading: "JMH, 99.9%", separator: '.' };
const CRITERION: Tool = Tool { name: "criterion", heading: "criterion", separator: '/' };

fn report(Tool { name: tool, heading, separator }: Tool, entries: Vec<Entry>) -> Result<Report, ReadError> {
    if entries.is_empty() {
        return Err(ImportError::NoResults { tool: tool.into() }.into());
    }
    let title = format!("Imported from {tool}");
    let note = format!(
        "Measured by {tool}, not here. Its interval treats iterations as independent; ours is over forks, and needs two."
    );
    let mut summary = Summary { title: title.clone(), notes: vec![note.clone()], ..Summary::default() };
    let mut sections: BTreeMap<(String, Mode), Section> = BTreeMap::new();
    let threads_differ = entries.iter().any(|entry| entry.threads != entries[0].threads);
    for mut entry in entries {
        let (axis, factor) = entry.to_axis()?;
        let over_forks = (entry.forks.len() > 1).then(|| Estimate::of_mean(&entry.forks).interval(0.95));
        entry.own.over_forks = over_forks.into();
        let own = entry.own.score.interval();
        let (group, short_name) = entry.name.rsplit_once(separator).unwrap_or(("", &entry.name));
        let section = sections.entry((group.to_owned(), entry.mode)).or_default();
        (section.heading, section.axis) =
            (format!("{group} · {}", entry.mode.code()).trim_start_matches(" · ").to_owned(), axis);

        let mut shown_params = entry.params.clone();
        shown_params.extend(threads_differ.then(|| ("threads".to_owned(), entry.threads.to_string())));
        let text = |value: Interval| numbers::with_bounds(value, &format!(" {}", entry.own.unit));
        let (label, value_text) =
            (numbers::with_params(short_name, &shown_params), own.map_or("not a number".into(), text));
        let ours = over_forks.map_or("needs two forks".into(), text);
        let mut cells = vec![
            ("case", label.clone()),
            (heading, value_text.clone()),
            ("ours over forks, 95%", ours.clone()),
        ];
        for Secondary { name, score, unit } in &entry.secondary {
            cells.push((name, format!("{} {unit}", numbers::brief(*score))));
        }
        section.table.push(cells);
        section.bars.push(Bar {
            label,
            value_text,
            relation: over_forks.map(|_| format!("over forks: {ours}")).unwrap_or_default(),
            value: over_forks.or(own).map(|value| value.scaled(factor)),
            dots: entry.forks.iter().map(|fork| fork * factor).collect(),
            ..Bar::default()
        });

        // JMH's throughput is summed over threads, and its bounds can be negative.
        let all_threads_ns = 1e9 * f64::from(entry.threads.max(1));
        let on_axis = own.map(|value| value.scaled(factor));
        let inverse = on_axis.and_then(|value| value.dividing(all_threads_ns));
        let (ns_per_op, ops_per_s) =
            if axis == Quantity::TimeNs { (on_axis, inverse) } else { (inverse, on_axis) };
        let secondary =
            |name: &str| entry.secondary.iter().find(|figure| figure.name == name).map(|figure| figure.score);
        let p99 = secondary("p0.99").filter(|_| axis == Quantity::TimeNs);
        let extras = Extras {
            percentiles_ns: p99.map(|p99| [("p99".to_owned(), p99 * factor)].into()),
            allocated_bytes_per_op: secondary("gc.alloc.rate.norm"),
            ..Extras::default()
        };
        summary.results.push(ResultLine {
            extras,
            name: entry.name,
            params: entry.params,
            target: tool.to_lowercase(),
            mode: entry.mode,
            ns_per_op: ns_per_op.into(),
            ops_per_s: ops_per_s.into(),
            forks: (!entry.forks.is_empty()).then_some(entry.forks.len()),
            threads: Some(entry.threads.max(1)),
            imported: Some(entry.own),
            ..ResultLine::default()
        });
    }
    let sections = sections.into_values().collect();
    Ok(Report { document: Document { title, context: vec![note], sections, ..Document::default() }, summary })
}

/// A number that is usable: JMH writes NaN and infinities, and squares of huge ones overflow.
fn usable(number: f64) -> Option<f64> {
    (number.abs() < 1e100).then_some(number)
}

fn plus_minus(score: Option<f64>, error: Option<f64>) -> Figure {
    let bound = |sign: f64| Some(score? + sign * error?);
    Figure { estimate: score, low: bound(-1.0), high: bound(1.0) }
}

/// Before 1.37, profilers' names begin with a middle dot. Percentiles repeat the primary metric.
fn secondary_figure(name: &str, score: Option<f64>, unit: &str) -> Option<Secondary> {
    let name = name.rsplit('·').next().unwrap_or(name);
    let is_percentile = name.starts_with("p0.") || name.starts_with("p1.");
    (!is_percentile || name == "p0.99").then_some(Secondary {
        name: name.into(),
        score: score?,
        unit: unit.into(),
    })
}
