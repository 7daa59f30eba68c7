//! The units of work that one program can hand to another's host: the command to a browser, or the
//! page to the command. Whole rounds are sent, never single batches. So targets take turns, and two on one
//! machine never measure at once.

use crate::error::{ForkError, JobError};
use crate::host::{ForkHandle, Host, calibrate, open_alone, start_fork};
use crate::round::{RoundOutcome, RoundSpec, add_failed_step, run_round};
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::{CaseKey, ClockProfile, Facts, Manifest, Query, Reply, Request};
use tickbench_model::plan::DEFAULT_TIMEOUT_NS;
use tickbench_model::record::Case;

/// Listing a criterion file's cases runs all of its setups.
const DESCRIBE_TIMEOUT_NS: f64 = 120e9;

/// Something for a host to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    /// List the cases of this source.
    Describe(usize),
    /// Measure both clocks of a fork.
    Clocks,
    /// Set a case up, only to learn what it says about itself.
    Facts(Case),
    /// Count the wasm instructions of one call.
    Count(Case),
    /// Call each case of a JavaScript bench file once, up to this one. One fork does it all, within the time-out.
    CallUpTo { last: Case, timeout_ns: f64 },
    /// Run a round.
    Round(Box<RoundSpec>),
}

/// The result of the [`Job`] of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finished {
    Describe(Manifest),
    Clocks { benchmark: ClockProfile, time_of_day: ClockProfile },
    Facts(Facts),
    Count(Option<f64>),
    CallUpTo(Vec<(CaseKey, u64)>),
    Round(RoundOutcome),
}

/// Does a job. If an earlier benchmark ends its fork, it tries again without that one.
pub async fn perform(host: &mut impl Host, job: &Job) -> Result<Finished, JobError> {
    let mut left_out_steps = Vec::new();
    loop {
        match perform_without(host, job, &left_out_steps).await {
            Err(error) if add_failed_step(&mut left_out_steps, &error.to_string()) => {}
            outcome => return outcome,
        }
    }
}

async fn perform_without(host: &mut impl Host, job: &Job, steps: &[u32]) -> Result<Finished, JobError> {
    let key_of = |case: &Case| CaseKey { left_out_steps: steps.to_vec(), ..case.key.clone() };
    match job {
        Job::Round(spec) if spec.cases.is_empty() => Err(JobError::EmptyRound),
        Job::Round(spec) => run_round(host, spec).await.map(Finished::Round),
        Job::Clocks => {
            let fork = &mut start_fork(host, 0, 1).await?;
            // The first pass only warms the loop, so that the cost of a read is the engine's best.
            calibrate(fork, false).await?;
            Ok(Finished::Clocks {
                benchmark: calibrate(fork, false).await?,
                time_of_day: calibrate(fork, true).await?,
            })
        }
        Job::Count(case) => {
            let case = Case { key: key_of(case), ..case.clone() };
            Ok(Finished::Count(crate::count::wasm_instructions(host, &case, DEFAULT_TIMEOUT_NS).await?))
        }
        Job::CallUpTo { last, timeout_ns } => {
            let query = Query::CallUpTo(last.key.as_declared());
            match start_fork(host, last.source, 1).await?.ask(&Request::Ask(query), *timeout_ns).await? {
                Reply::Called(calls) => Ok(Finished::CallUpTo(calls)),
                _ => Err(ForkError::UnexpectedReply.into()),
            }
        }
        Job::Describe(source) => describe(host, *source, steps).await.map(Finished::Describe),
        Job::Facts(case) => {
            let mut fork = start_fork(host, case.source, 1).await?;
            match fork.ask(&open_alone(&key_of(case), 1), DEFAULT_TIMEOUT_NS).await? {
                Reply::Opened(facts) => Ok(Finished::Facts(Facts { written_files: Vec::new(), ..facts })),
                _ => Err(ForkError::UnexpectedReply.into()),
            }
        }
    }
}

async fn describe(host: &mut impl Host, source: usize, left_out_steps: &[u32]) -> Result<Manifest, JobError> {
    let first = if left_out_steps.is_empty() {
        Query::Describe
    } else {
        Query::DescribeWithout(left_out_steps.to_vec())
    };
    for query in [first, Query::DescribeByRunning] {
        let mut fork = start_fork(host, source, 1).await?;
        if let Reply::Manifest(manifest) = fork.ask(&Request::Ask(query), DESCRIBE_TIMEOUT_NS).await? {
            return Ok(manifest);
        }
    }
    Err(ForkError::UnexpectedReply.into())
}

macro_rules! unwrappers {
    ($($name:ident: $pattern:pat => $value:expr, $type:ty;)*) => {
        impl Finished {$(
            /// The result, if it is of this kind.
            pub fn $name(self) -> Result<$type, JobError> {
                match self {
                    $pattern => Ok($value),
                    _ => Err(JobError::UnexpectedResult),
                }
            }
        )*}
    };
}

unwrappers! {
    into_manifest: Finished::Describe(manifest) => manifest, Manifest;
    into_clocks: Finished::Clocks { benchmark, time_of_day } => (benchmark, time_of_day), (ClockProfile, ClockProfile);
    into_facts: Finished::Facts(facts) => facts, Facts;
    into_count: Finished::Count(count) => count, Option<f64>;
    into_calls: Finished::CallUpTo(calls) => calls, Vec<(CaseKey, u64)>;
    into_round: Finished::Round(outcome) => outcome, RoundOutcome;
}
