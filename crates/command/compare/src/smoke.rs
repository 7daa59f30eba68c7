//! `--test` on JavaScript bench files. A fork calls every case before its own anyway, so one fork can try them all.
//! A set with a case that failed there gets forks of its own, which say why.

use std::collections::BTreeMap;
use tickbench_abi::protocol::{CaseKey, Language};
use tickbench_engine::job::Job;
use tickbench_engine::round::{RoundOutcome, RoundSpec};
use tickbench_model::record::{Batch, Case, Fork, Record, Round};
use tickbench_targets::Target;

/// By source and key: the nanoseconds of each call that went well on one target.
pub struct PassedCalls(BTreeMap<(usize, String), u64>);

fn identity(source: usize, key: &CaseKey) -> (usize, String) {
    (source, format!("{:?}", key.as_declared()))
}

impl PassedCalls {
    pub fn on(target: &mut Target, record: &Record) -> PassedCalls {
        let mut last_of_source: BTreeMap<usize, Job> = BTreeMap::new();
        let is_in_bench_file = |case: &&Case| case.key.language == Language::Js && case.key.locator.is_some();
        for set in record.sets.iter().filter(|set| set.plan.inference.is_smoke_test()) {
            for case in set.cases.iter().map(|&case| &record.cases[case]).filter(is_in_bench_file) {
                let job = Job::CallUpTo { last: case.clone(), timeout_ns: set.plan.forks.timeout_ns };
                last_of_source.insert(case.source, job);
            }
        }
        let mut passed = BTreeMap::new();
        for (source, job) in last_of_source {
            let calls = target.perform(job).ok().and_then(|finished| finished.into_calls().ok());
            passed.extend(calls.into_iter().flatten().map(|(key, ns)| (identity(source, &key), ns)));
        }
        PassedCalls(passed)
    }

    /// The round that was asked for, if all its cases have passed.
    pub fn as_round(&self, spec: &RoundSpec) -> Option<RoundOutcome> {
        let fork = |(index, case): &(usize, Case)| {
            let ns = *self.0.get(&identity(case.source, &case.key))?;
            Some(Fork { case: *index, batches: vec![Batch(0, 1, ns)], ..Fork::default() })
        };
        let forks = spec.cases.iter().map(fork).collect::<Option<_>>()?;
        let round = Round { set: spec.set, target: spec.target, forks, ..Round::default() };
        spec.plan.inference.is_smoke_test().then(|| RoundOutcome { round, ..RoundOutcome::default() })
    }
}
