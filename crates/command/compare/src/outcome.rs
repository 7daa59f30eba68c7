//! What a comparison of builds says of each case. Nothing is left out: a case without a ratio has a reason instead.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_analysis::{Diagnosis, Evidence, Row, SetResult, Verdict, analyse};
use tickbench_model::history::CaseId;
use tickbench_model::record::{Case, Record, Role, Set};
use tickbench_model::side::Side;

/// With one of these, a time is not that of any work.
const OF_NO_WORK: [Diagnosis; 2] = [Diagnosis::DeadCode, Diagnosis::NotScaling];
/// With one of these, it may not be that of the work that was meant.
const OF_OTHER_WORK: [Diagnosis; 3] =
    [Diagnosis::StateChanges, Diagnosis::UnfinishedWork, Diagnosis::DebugBuild];

/// One case in one build, against the reference build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Measured(Measured),
    /// Each side's cause, if it failed there.
    Failed {
        in_reference: Option<String>,
        in_build: Option<String>,
    },
    /// Only one side has it.
    Absent,
    /// With the reason.
    NotJudged(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    pub evidence: Evidence,
    /// The warnings of either side that put the ratio in doubt.
    pub doubts: Vec<Diagnosis>,
    /// Unknown if the reference gives no answer that can be compared.
    pub answers_match: Option<bool>,
}

/// The outcome of each case in the builds that `is_wanted` picks.
pub fn outcomes(record: &Record, is_wanted: impl Fn(&Case) -> bool) -> BTreeMap<CaseId, Outcome> {
    let mut outcomes = BTreeMap::new();
    for result in analyse(record).set_results {
        let Some(id) = cases_of(record, &record.sets[result.set], result.target).pop() else { continue };
        let row_where = |is_it: &dyn Fn(&Case) -> bool| {
            result
                .rows
                .iter()
                .find(|row| record.cases[row.case].role == Role::Case && is_it(&record.cases[row.case]))
        };
        let reference = row_where(&|case| case.side.is_some_and(Side::is_reference));
        let outcome = match reference.zip(row_where(&is_wanted)) {
            Some((reference, row)) => outcome_of(&result, reference, row),
            None => Outcome::Absent,
        };
        outcomes.insert(id, outcome);
    }
    outcomes
}

fn outcome_of(result: &SetResult, reference: &Row, row: &Row) -> Outcome {
    // A failure ends its round, and the deadline may come before the reference has shown whether it fails too.
    if reference.error.is_some() || row.error.is_some() && !reference.forks_ns.is_empty() {
        return Outcome::Failed { in_reference: reference.error.clone(), in_build: row.error.clone() };
    }
    if result.rounds < 2 {
        return Outcome::NotJudged("there was no time to measure it".into());
    }
    let Some(comparison) = result.comparison(row.case).filter(|it| it.evidence.mean.is_some()) else {
        return Outcome::NotJudged("it took no time that can be read".into());
    };
    let does_no_work = row.diagnoses.iter().find(|diagnosis| OF_NO_WORK.contains(diagnosis));
    let is_faster = Verdict::of(comparison.deciding_ratio(), comparison.threshold) == Verdict::Faster;
    if let Some(diagnosis) = does_no_work.filter(|_| is_faster) {
        return Outcome::NotJudged(format!("its work was optimised away ({})", diagnosis.code()));
    }
    let is_in_either =
        |doubt: &Diagnosis| reference.diagnoses.contains(doubt) || row.diagnoses.contains(doubt);
    // An answer that the reference repeats and this build does not has changed too.
    let has_other_answer = row.diagnoses.contains(&Diagnosis::ResultsDiffer)
        || reference.answer.is_some() && row.answer.is_none();
    Outcome::Measured(Measured {
        evidence: comparison.evidence,
        doubts: OF_NO_WORK.into_iter().chain(OF_OTHER_WORK).filter(is_in_either).collect(),
        answers_match: if has_other_answer { Some(false) } else { reference.answer.as_ref().map(|_| true) },
    })
}

/// Those of a set's cases that are meant for a target. Where builds are compared, they all have one id.
pub fn cases_of(record: &Record, set: &Set, target: usize) -> Vec<CaseId> {
    let (environment, select) = (&record.targets[target], &set.plan.select);
    let is_meant_for_others =
        if environment.kind().is_native() { select.is_wasm_only } else { select.is_native_only };
    if is_meant_for_others {
        return Vec::new();
    }
    let meant = set.cases.iter().filter(|&&case| record.case_runs_on(case, target));
    let id = |&case: &usize| CaseId {
        name: record.cases[case].key.name.clone(),
        params: record.cases[case].key.params.clone(),
        target: environment.target.clone(),
        mode: set.plan.inference.mode,
    };
    meant.map(id).collect()
}
