//! One line of figures as a row of a chart and of a table.

use super::{cells, verdict};
use crate::document::{Bar, Quantity, Section, Warning};
use crate::figures::{Line, Purpose};
use crate::numbers;
use tickbench_analysis::Diagnosis;
use tickbench_analysis::stats::Interval;
use tickbench_model::plan::Mode;
use tickbench_model::units::TIME_UNITS;

pub fn axis(line: &Line) -> Quantity {
    if line.mode == Mode::Throughput { Quantity::PerSecond } else { Quantity::TimeNs }
}

fn on_axis(line: &Line, ns: Interval) -> Option<Interval> {
    if line.mode == Mode::Throughput { line.rate(ns) } else { Some(ns) }
}

/// How finely times must be printed, as a fraction, for their quotients to lie within their ratios' intervals.
pub fn resolution<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Option<f64> {
    let ratios = lines.into_iter().filter_map(|line| line.against.as_ref()?.ratio);
    ratios.filter_map(Interval::relative_half_width).filter(|width| *width > 0.0).reduce(f64::min)
}

/// Its time or rate with its bounds, in the unit that suits it unless one was asked for.
pub fn value_text(line: &Line, resolution: Option<f64>) -> String {
    match value_and_bounds(line, resolution) {
        (value, Some(bounds)) => format!("{value} ({bounds})"),
        (value, None) => value,
    }
}

/// The same without its bounds.
pub fn brief_value(line: &Line, resolution: Option<f64>) -> String {
    value_and_bounds(line, resolution).0
}

fn value_and_bounds(line: &Line, resolution: Option<f64>) -> (String, Option<String>) {
    let ns = match line.ns {
        Some(ns) => ns,
        None if line.error.is_some() => return ("failed".into(), None),
        None if line.purpose == Purpose::Test => return ("ok".into(), None),
        None => return ("not run".into(), None),
    };
    let unit = TIME_UNITS.into_iter().find(|unit| Some(unit.1) == line.time_unit_ns);
    // All of its time may be the cost of timing it.
    if let Some((0.0, high_ns)) = ns.bounds {
        let (name, size_ns) = unit.unwrap_or(numbers::time_unit(high_ns));
        return (format!("under {} {name}", numbers::significant(high_ns / size_ns, 2)), None);
    }
    let Some(value) = on_axis(line, ns).filter(|_| ns.estimate > 0.0) else {
        return (numbers::TOO_FAST.into(), None);
    };
    let (factor, suffix) = match (line.mode, unit) {
        (Mode::Throughput, Some((name, size_ns))) => (size_ns / 1e9, format!(" ops/{name}")),
        (Mode::Throughput, None) => {
            let (prefix, size) = numbers::multiple(value.estimate);
            (1.0 / size, format!("{prefix} ops/s"))
        }
        _ => {
            let (name, size_ns) = unit.unwrap_or(numbers::time_unit(ns.estimate));
            (1.0 / size_ns, format!(" {name}"))
        }
    };
    let (estimate, bounds) = numbers::interval_resolving(value.scaled(factor), resolution);
    (estimate + &suffix, bounds)
}

/// Its failure, and the warnings that are its own.
pub fn warnings(line: &Line) -> Vec<Warning> {
    let mut warnings = Vec::from_iter(line.error.as_deref().map(Warning::failure));
    for &diagnosis in line.warnings.iter().filter(|diagnosis| !diagnosis.is_of_the_run()) {
        let mut warning = Warning::of(diagnosis);
        if let (Diagnosis::ResultsDiffer, Some((found, expected))) = (diagnosis, &line.returned) {
            warning.text += &format!(" It returned {found}, not {expected}.");
        }
        warnings.push(warning);
    }
    warnings.extend(line.unknown_warnings.iter().map(|code| Warning::unknown(code)));
    warnings
}

pub fn bar(line: &Line, label: String, resolution: Option<f64>) -> Bar {
    let dot = |&ns: &f64| Some(on_axis(line, Interval { estimate: ns, bounds: None })?.estimate);
    Bar {
        label,
        case: line.case.clone(),
        value_text: value_text(line, resolution),
        baseline: line.against.as_ref().map_or("", |against| line.in_group(&against.baseline)).into(),
        relation: line.against.as_ref().map(verdict::relation).unwrap_or_default(),
        value: line.ns.and_then(|ns| on_axis(line, ns)),
        dots: line.forks_ns.iter().filter_map(dot).collect(),
        is_reference: false,
        warnings: warnings(line),
    }
}

pub fn empty_loop(line: &Line) -> Bar {
    Bar { is_reference: true, case: String::new(), ..bar(line, line.name.clone(), None) }
}

/// Adds a bar, with its rows in both tables and its remarks. `noun` heads the first column.
pub fn add(section: &mut Section, noun: &str, line: &Line, bar: Bar) {
    let quantity = if line.mode == Mode::Throughput { "throughput" } else { "time" };
    let (label, cells) = ((noun.to_owned(), bar.label.clone()), cells::of(line));
    let value = (quantity.to_owned(), bar.value_text.clone());
    let relation = ("against baseline".to_owned(), bar.relation.clone());
    section.table.push([label.clone(), value].into_iter().chain(cells.asked).chain([relation]));
    section.details.push([label].into_iter().chain(cells.details));
    section.notes.extend(line.remarks.iter().map(|remark| format!("{}: {remark}", bar.label)));
    section.bars.push(bar);
}
