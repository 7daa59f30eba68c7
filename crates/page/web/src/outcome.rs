//! The results on a screen.

use tickbench_abi::protocol::Language;
use tickbench_exchange::link::Link;
use tickbench_exchange::{formats, outgoing};
use tickbench_model::record::{Case, Finding, Record, Role};
use tickbench_report::document::Plot;
use tickbench_report::listing::Listing;
use tickbench_report::results::{Results, plots};
use tickbench_report::summary::Report;

/// A run so far, or files that were opened.
#[derive(Debug, Default)]
pub struct Outcome {
    pub report: Report,
    pub timeline: Option<Plot>,
    pub started_unix_ms: u64,
    pub is_partial: bool,
    /// Its cases that are wasm and did not fail, which "Why?" looks into.
    pub to_explain: Vec<Case>,
    /// These three are there once a run is over; the finding only if it was a whole lesson.
    pub finding: Option<Finding>,
    pub record_json: Option<String>,
    pub link: Option<Link>,
    /// [`crate::state::State::input_hash`] when it began. Without a link, as after tuning, only this tells if it is stale.
    pub input_hash: Option<u64>,
    /// The files and variables in its record, or in the files that it came from.
    pub carried: Vec<String>,
}

impl Outcome {
    pub fn so_far(record: &Record) -> Outcome {
        let results = Results::of(record);
        let mut report = results.report();
        crate::wording::reword(&mut report.document);
        Outcome {
            report,
            timeline: plots::timeline(record),
            started_unix_ms: record.started_unix_ms,
            is_partial: !record.complete,
            to_explain: to_explain(&results),
            finding: record.findings.first().cloned(),
            ..Outcome::default()
        }
    }

    /// The outcome of a run that is over, whether just now or long ago. `link` holds its code.
    pub fn finished(record: &Record, mut link: Option<Link>) -> Outcome {
        if let Some(link) = &mut link {
            link.set_results(record);
        }
        let carried = link.as_ref().map(outgoing::listing).unwrap_or_default();
        Outcome { record_json: Some(formats::write_record(record)), link, carried, ..Outcome::so_far(record) }
    }
}

fn to_explain(results: &Results) -> Vec<Case> {
    let is_wasm = |case: &&Case| case.role == Role::Case && case.key.language != Language::Js;
    let rows = results.distinct_rows(results.analysis.set_results.iter().filter(|result| result.target == 0));
    let sound = rows
        .into_iter()
        .filter(|(_, row)| row.error.is_none())
        .map(|(_, row)| &results.record.cases[row.case]);
    let mut seen = std::collections::BTreeSet::new();
    sound.filter(is_wasm).filter(|case| seen.insert((case.label(), &case.key.params))).cloned().collect()
}

/// What the "Why?" panel holds.
#[derive(Clone, Debug, Default)]
pub struct Why {
    /// Each case that is wasm, and its instructions per call.
    pub instructions: Vec<(String, f64)>,
    pub listings: Vec<Listing>,
    /// What could not be looked into, and why.
    pub failures: Vec<String>,
    /// SVG from our own command, or why there is none.
    pub flame_graphs: Option<Result<String, String>>,
    pub is_complete: bool,
}
