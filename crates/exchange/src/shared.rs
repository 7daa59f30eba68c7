//! Results as a link carries them: figures without raw samples. Users keep links, so fields are
//! only ever added, with a default.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::{Params, is_plausible};
use tickbench_analysis::stats::Interval;
use tickbench_analysis::{Basis, Comparison, Diagnosis, Evidence, Verdict};
use tickbench_model::plan::Mode;
use tickbench_model::record::Record;
use tickbench_report::document::{Bar, Document, Section, Warning};
use tickbench_report::results::Results;
use tickbench_report::summary::{ComparisonLine, Report, ResultLine, Summary};
use tickbench_report::{numbers, wording};

pub const LEFT_OUT: &str =
    "A link carries figures and warnings. Raw samples, percentiles and allocation counts are left out.";
/// Beyond this many devices only the table is drawn.
const MAX_CHARTED_RUNS: usize = 4;

/// One run on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedRun {
    pub target: String,
    pub environment: String,
    pub unix_ms: u64,
    pub rows: Vec<SharedRow>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedRow {
    pub name: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub params: Params,
    pub mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The estimate, then its bounds if it has them.
    pub ns: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Diagnosis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Against {
    pub baseline: String,
    pub ratio: Vec<f64>,
    pub verdict: Verdict,
    pub threshold: f64,
    /// The ratio of typical batches, as `ratio` is that of the means.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub typical: Vec<f64>,
    #[serde(default)]
    pub basis: Basis,
    /// The forks of each case; 0 in links of the first release.
    #[serde(default)]
    pub forks: usize,
}

/// Five digits are more than any interval supports, and keep the link short.
fn packed(value: Option<Interval>) -> Vec<f64> {
    let numbers = value.into_iter().flat_map(|value| {
        [value.estimate].into_iter().chain(value.bounds.into_iter().flat_map(<[f64; 2]>::from))
    });
    numbers.filter_map(|number| format!("{:.4e}", number.min(1e15)).parse().ok()).collect()
}

fn unpacked(numbers: &[f64]) -> Option<Interval> {
    Some(Interval {
        estimate: *numbers.first()?,
        bounds: numbers.get(1).copied().zip(numbers.get(2).copied()),
    })
}

impl SharedRun {
    /// One for each target.
    pub fn of_record(record: &Record) -> Vec<SharedRun> {
        let results = Results::of(record);
        let run = |(target, environment): (usize, &tickbench_model::record::Environment)| {
            let rows = results
                .distinct_rows(results.analysis.set_results.iter().filter(|result| result.target == target));
            let rows = rows.into_iter().map(|(result, row)| {
                let ResultLine { name, params, mode, part, warnings, error, .. } = results.line(result, row);
                let against = result.comparison(row.case).map(|comparison| Against {
                    baseline: record.cases[comparison.baseline].label(),
                    ratio: packed(comparison.ratio),
                    verdict: comparison.verdict,
                    threshold: result.inference.threshold,
                    typical: packed(comparison.typical),
                    basis: comparison.basis,
                    forks: comparison.evidence.rounds,
                });
                SharedRow { name, params, mode, part, ns: packed(row.time_ns), against, warnings, error }
            });
            SharedRun {
                target: environment.target.clone(),
                environment: wording::environment(environment),
                unix_ms: record.started_unix_ms,
                rows: rows.collect(),
            }
        };
        record.targets.iter().enumerate().map(run).collect()
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.rows.iter().all(|row| {
            let against = row
                .against
                .iter()
                .flat_map(|against| against.ratio.iter().chain(&against.typical).chain([&against.threshold]));
            row.ns.iter().chain(against).all(|&number| is_plausible(number))
        })
    }

    fn device(&self) -> String {
        format!("{}, {}", self.environment, numbers::date(self.unix_ms))
    }
}

impl SharedRow {
    fn label(&self) -> String {
        numbers::row_label(self.part.as_deref(), &self.name, &self.params, self.mode)
    }

    fn comparison(&self) -> Option<(&Against, Comparison)> {
        let against = self.against.as_ref()?;
        let comparison = Comparison {
            ratio: unpacked(&against.ratio),
            typical: unpacked(&against.typical),
            verdict: against.verdict,
            basis: against.basis,
            evidence: Evidence { rounds: against.forks, ..Evidence::default() },
            ..Comparison::default()
        };
        Some((against, comparison))
    }

    fn bar(&self) -> Bar {
        Bar {
            label: self.label(),
            value_text: unpacked(&self.ns).map_or("no time".into(), numbers::time_with_bounds),
            relation: self
                .comparison()
                .map(|(_, comparison)| wording::relation(&comparison))
                .unwrap_or_default(),
            value: unpacked(&self.ns),
            warnings: self
                .error
                .as_deref()
                .map(Warning::failure)
                .into_iter()
                .chain(self.warnings.iter().copied().map(Warning::of))
                .collect(),
            ..Bar::default()
        }
    }
}

/// The senders' runs and, if there are any, the reader's own beside them.
pub fn report(title: &str, senders: &[SharedRun], own: &[SharedRun]) -> Report {
    let sender_name =
        |index: usize| if senders.len() == 1 { "Sender".to_owned() } else { format!("Sender {}", index + 1) };
    let named = senders
        .iter()
        .enumerate()
        .map(|(index, run)| (sender_name(index), run))
        .chain(own.iter().map(|run| ("You".to_owned(), run)));
    let note = if senders.is_empty() {
        "This link holds code and no results.".into()
    } else {
        format!("The sender's results were not measured here. {LEFT_OUT}")
    };
    let mut summary = Summary { title: title.into(), notes: vec![note], ..Summary::default() };
    let mut devices = Section { heading: "Devices".into(), ..Section::default() };
    let mut sections = Vec::new();
    let mut columns: BTreeMap<String, usize> = BTreeMap::new();
    for (who, run) in named {
        let mut cells = vec![("device".to_owned(), format!("{who}: {}", run.device()))];
        let mut section =
            Section { heading: format!("{who}'s result · {}", run.device()), ..Section::default() };
        let is_repeat = summary.environments.contains_key(&run.target);
        let target = if is_repeat { format!("{} ({who})", run.target) } else { run.target.clone() };
        summary.environments.insert(target.clone(), run.device());
        for row in &run.rows {
            let bar = row.bar();
            let SharedRow { name, params, mode, part, warnings, error, .. } = row.clone();
            let line = ResultLine {
                name,
                params,
                target: target.clone(),
                mode,
                part,
                ns_per_op: bar.value.into(),
                warnings,
                error,
                ..ResultLine::default()
            };
            if let Some((against, comparison)) = row.comparison() {
                section.leads.push(wording::verdict(
                    &comparison,
                    &against.baseline,
                    &bar.label,
                    against.threshold,
                    None,
                ));
                summary.comparisons.push(ComparisonLine::new(against.baseline.clone(), &line, &comparison));
            }
            let flags: String = bar.warnings.iter().map(|warning| format!(" ⚠ {}", warning.code)).collect();
            let relation =
                if bar.relation.is_empty() { String::new() } else { format!(", {}", bar.relation) };
            // A table of devices is for a handful of cases; each run's own section has the rest.
            let known = columns.len();
            if *columns.entry(bar.label.clone()).or_insert(known) < 24 {
                cells.push((bar.label.clone(), format!("{}{relation}{flags}", bar.value_text)));
            }
            section.table.push([
                ("case", bar.label.clone()),
                ("time/op", bar.value_text.clone()),
                ("against baseline", bar.relation.clone()),
            ]);
            section.bars.push(bar);
            summary.results.push(line);
        }
        devices.table.push(cells);
        sections.extend((who != "You" && senders.len() <= MAX_CHARTED_RUNS).then_some(section));
    }
    if devices.table.rows.len() > 1 {
        sections.insert(0, devices);
    }
    Report { document: Document { title: title.into(), context: summary.notes.clone(), sections }, summary }
}
