//! One line of figures as a row of a chart and of a table.

use super::verdict;
use crate::document::{Bar, Quantity, Section, Warning};
use crate::figures::{Line, Purpose};
use crate::numbers;
use tickbench_analysis::Diagnosis;
use tickbench_analysis::stats::Interval;
use tickbench_model::plan::Mode;
use tickbench_model::units::TIME_UNITS;

pub fn is_of_the_run(code: &str) -> bool {
    code.parse().is_ok_and(Diagnosis::is_of_the_run)
}

pub fn axis(line: &Line) -> Quantity {
    if line.mode == Mode::Throughput { Quantity::PerSecond } else { Quantity::TimeNs }
}

fn on_axis(line: &Line, ns: Interval) -> Option<Interval> {
    match axis(line) {
        Quantity::PerSecond => ns.dividing(1e9 * f64::from(line.threads.unwrap_or(1))),
        _ => Some(ns),
    }
}

/// How finely times must be printed, as a fraction, for their quotients to lie within their ratios' intervals.
pub fn resolution<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Option<f64> {
    let ratios = lines.into_iter().filter_map(|line| line.against.as_ref()?.ratio.get());
    ratios.filter_map(Interval::relative_half_width).filter(|width| *width > 0.0).reduce(f64::min)
}

/// Its time or rate, each in the unit that suits it unless one was asked for.
pub fn value_text(line: &Line, resolution: Option<f64>) -> String {
    let text = |value: Interval, suffix: String| numbers::with_bounds_resolving(value, &suffix, resolution);
    let unit = TIME_UNITS.into_iter().find(|unit| Some(unit.1) == line.time_unit_ns);
    // All of its time may be the cost of timing it.
    if let Some(Interval { bounds: Some((0.0, high_ns)), .. }) = line.ns.get() {
        let (name, size_ns) = unit.unwrap_or(numbers::time_unit(high_ns));
        return format!("under {} {name}", numbers::significant(high_ns / size_ns, 2));
    }
    match (line.ns.get().map(|ns| on_axis(line, ns)), axis(line), unit) {
        (None, ..) if line.error.is_some() => "failed".into(),
        (None, ..) if line.purpose == Purpose::Test => "ok".into(),
        (None, ..) => "not run".into(),
        (Some(None), ..) => numbers::TOO_FAST.into(),
        (Some(Some(ns)), ..) if ns.estimate == 0.0 => numbers::TOO_FAST.into(),
        (Some(Some(rate)), Quantity::PerSecond, None) => {
            let (prefix, size) = numbers::multiple(rate.estimate);
            text(rate.scaled(1.0 / size), format!("{prefix} ops/s"))
        }
        (Some(Some(rate)), Quantity::PerSecond, Some((name, size_ns))) => {
            text(rate.scaled(size_ns / 1e9), format!(" ops/{name}"))
        }
        (Some(Some(ns)), _, unit) => {
            let (name, size_ns) = unit.unwrap_or(numbers::time_unit(ns.estimate));
            text(ns.scaled(1.0 / size_ns), format!(" {name}"))
        }
    }
}

/// The same without its bounds.
pub fn brief_value(line: &Line, resolution: Option<f64>) -> String {
    value_text(line, resolution).split(" (").next().unwrap_or_default().to_owned()
}

/// Its failure, and the warnings that are its own.
pub fn warnings(line: &Line) -> Vec<Warning> {
    let warning = |code: &String| {
        let mut warning = Warning::of_code(code);
        if let Some((found, expected)) =
            line.returned.as_ref().filter(|_| code == Diagnosis::ResultsDiffer.code())
        {
            warning.text += &format!(" It returned {found}, not {expected}.");
        }
        warning
    };
    let own = line.warnings.iter().filter(|code| !is_of_the_run(code)).map(warning);
    line.error.as_deref().map(Warning::failure).into_iter().chain(own).collect()
}

pub fn bar(line: &Line, label: String, resolution: Option<f64>) -> Bar {
    let in_group = |name: &str| name.strip_prefix(&format!("{}/", line.group())).unwrap_or(name).to_owned();
    let dot = |&ns: &f64| Some(on_axis(line, Interval { estimate: ns, bounds: None })?.estimate);
    Bar {
        label,
        value_text: value_text(line, resolution),
        baseline: line.against.as_ref().map(|against| in_group(&against.baseline)).unwrap_or_default(),
        relation: line.against.as_ref().map(verdict::relation).unwrap_or_default(),
        value: line.ns.get().and_then(|ns| on_axis(line, ns)),
        dots: line.forks_ns.iter().filter_map(dot).collect(),
        is_reference: false,
        warnings: warnings(line),
    }
}

/// Adds a bar, with its rows in both tables and its remarks. `noun` heads the first column.
pub fn add(section: &mut Section, noun: &str, line: &Line, bar: Bar) {
    let quantity = if line.mode == Mode::Throughput { "throughput" } else { "time" };
    let first = [(noun.to_owned(), bar.label.clone()), (quantity.to_owned(), bar.value_text.clone())];
    let relation = ("against baseline".to_owned(), bar.relation.clone());
    section.table.push(first.iter().chain(&line.asked).cloned().chain([relation]));
    section.details.push(first[..1].iter().chain(&line.details).cloned());
    section.notes.extend(line.remarks.iter().map(|remark| format!("{}: {remark}", bar.label)));
    section.bars.push(bar);
}
