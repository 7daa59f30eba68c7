//! The results on a screen.

use tickbench_course::Lesson;
use tickbench_exchange::formats;
use tickbench_exchange::link::Link;
use tickbench_model::record::{Case, Finding, Record, Role};
use tickbench_report::document::Plot;
use tickbench_report::results::{Results, plots};
use tickbench_report::summary::Report;

/// A run so far, or files that were opened.
#[derive(Debug, Default)]
pub struct Outcome {
    pub report: Report,
    pub timeline: Option<Plot>,
    pub pictures: Vec<Plot>,
    pub started_unix_ms: u64,
    pub is_partial: bool,
    /// Its cases that are wasm and did not fail, which "Why?" looks into.
    pub to_explain: Vec<Case>,
    /// These three are there once a run is over; the finding only if it was a whole lesson.
    pub finding: Option<Finding>,
    pub record_json: Option<String>,
    pub link: Option<Link>,
}

impl Outcome {
    pub fn so_far(record: &Record, lesson: Option<&Lesson>) -> Outcome {
        let results = Results::of(record);
        Outcome {
            report: results.report(),
            timeline: plots::timeline(record),
            pictures: lesson.map(|lesson| lesson.plots(&results, 0)).unwrap_or_default(),
            started_unix_ms: record.started_unix_ms,
            is_partial: !record.complete,
            to_explain: to_explain(&results),
            finding: record.findings.first().cloned(),
            ..Outcome::default()
        }
    }

    /// Of a run that is over, whether just now or long ago. `link` holds its code.
    pub fn finished(record: &Record, lesson: Option<&Lesson>, mut link: Option<Link>) -> Outcome {
        link.iter_mut().for_each(|link| link.set_results(record));
        Outcome { record_json: Some(formats::write_record(record)), link, ..Outcome::so_far(record, lesson) }
    }
}

fn to_explain(results: &Results) -> Vec<Case> {
    let is_wasm =
        |case: &&Case| case.role == Role::Case && case.key.language != tickbench_abi::protocol::Language::Js;
    let rows = results.distinct_rows(results.analysis.set_results.iter().filter(|result| result.target == 0));
    let sound = rows
        .into_iter()
        .filter(|(_, row)| row.error.is_none())
        .map(|(_, row)| &results.record.cases[row.case]);
    let mut seen = std::collections::BTreeSet::new();
    sound.filter(is_wasm).filter(|case| seen.insert((&case.key.name, &case.key.params))).cloned().collect()
}
