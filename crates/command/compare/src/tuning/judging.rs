//! What one run says of a build against the first of its sets, over all their cases.

use super::search::{Contest, Skipped};
use tickbench_analysis::{Analysis, Diagnosis, Evidence, Row, SetResult, Verdict};
use tickbench_analysis::{Basis, stats::Estimate};
use tickbench_model::params::with_params;
use tickbench_model::plan::FEWEST_ROUNDS;
use tickbench_model::record::Record;
use tickbench_report::figures::USUAL_LEVEL;

/// The same as a verdict's.
const THRESHOLD: f64 = 0.01;

pub struct Judged {
    /// Its time over the first build's.
    evidence: Evidence,
    pub answers_match: Option<bool>,
    /// The cases that give no answer to compare.
    pub unchecked: Vec<String>,
}

pub fn case_name(record: &Record, case: usize) -> String {
    with_params(&record.cases[case].key.name, &record.cases[case].key.params)
}

/// The sets on the tuned target whose first build runs.
pub fn sound_results(analysis: &Analysis) -> impl Iterator<Item = &SetResult> {
    let own = analysis.set_results.iter().filter(|result| result.target == 0 && !result.is_skipped);
    own.filter(|result| result.rows[0].error.is_none())
}

pub fn row_of<'a>(record: &Record, result: &'a SetResult, build: &str) -> Option<&'a Row> {
    result.rows.iter().find(|row| record.cases[row.case].build.as_deref() == Some(build))
}

pub fn judge(record: &Record, analysis: &Analysis, build: &str) -> Result<Judged, Skipped> {
    let (mut all, mut unchecked, mut do_answers_differ) = (Vec::new(), Vec::new(), false);
    for result in sound_results(analysis) {
        let name = case_name(record, result.rows[0].case);
        let row = row_of(record, result, build).ok_or_else(|| Skipped(format!("it has no case {name}")))?;
        if let Some(cause) = &row.error {
            return Err(Skipped(format!("{name} fails: {cause}")));
        } else if result.rounds < FEWEST_ROUNDS as usize {
            return Err(Skipped("there was no time to measure it".into()));
        }
        all.extend(result.comparison(row.case).map(|it| it.evidence).filter(|it| it.mean.is_some()));
        // An answer that the first build repeats and this one does not has changed too.
        let expected = result.rows[0].answer.as_ref();
        do_answers_differ |=
            row.diagnoses.contains(&Diagnosis::ResultsDiffer) || expected.is_some() && row.answer.is_none();
        unchecked.extend(expected.is_none().then_some(name));
    }
    if all.is_empty() {
        return Err(Skipped("no case took long enough to read".into()));
    }
    let answers_match = if do_answers_differ { Some(false) } else { unchecked.is_empty().then_some(true) };
    Ok(Judged { evidence: Evidence::overall(&all), answers_match, unchecked })
}

impl Judged {
    /// By typical batches, which decide soonest.
    pub fn contest(&self) -> Contest {
        let ratio = self.evidence.typical.expect("every case that counts has a ratio");
        Contest { gain: ratio.inverse(), answers_match: self.answers_match }
    }

    /// Whether it is surely faster, and its speed-up by the ratio that says so.
    pub fn verdict(&self) -> (bool, Option<Estimate>) {
        let (verdict, basis) = self.evidence.verdict(USUAL_LEVEL, THRESHOLD);
        let ratio = if basis == Basis::Typical { self.evidence.typical } else { self.evidence.mean };
        (verdict == Verdict::Faster, ratio.map(Estimate::inverse))
    }
}
