//! What can go wrong while a job runs. These travel between the page and the command.

use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::BadReply;

/// Why one fork cannot go on. Its case fails, and the others go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum ForkError {
    /// In the words of the case that threw or refused, the source that cannot run here, or the process that ended.
    #[error("{0}")]
    Failed(String),
    #[error(
        "no answer within the time-out of {} s: it may never return. If it only needs longer, raise --timeout",
        (timeout_ns / 1e8).round() / 10.0
    )]
    TimedOut { timeout_ns: f64 },
    #[error("interrupted")]
    Interrupted,
    #[error("the fork sent something that is not a reply")]
    NotAReply,
    #[error("the fork sent a reply that is out of bounds")]
    ReplyOutOfBounds,
    #[error("the fork sent a reply that does not fit the request")]
    UnexpectedReply,
    #[error("setup gave {0}")]
    InSetup(Box<ForkError>),
    #[error("while its instructions were counted: {0}")]
    CountingInstructions(Box<ForkError>),
    #[error("while its allocations were counted: {0}")]
    CountingAllocations(Box<ForkError>),
}

impl ForkError {
    pub fn is_timeout(&self) -> bool {
        match self {
            ForkError::TimedOut { .. } => true,
            ForkError::InSetup(cause)
            | ForkError::CountingInstructions(cause)
            | ForkError::CountingAllocations(cause) => cause.is_timeout(),
            _ => false,
        }
    }
}

impl From<BadReply> for ForkError {
    fn from(reply: BadReply) -> ForkError {
        match reply {
            BadReply::Failed(message) => ForkError::Failed(message),
            BadReply::OutOfBounds => ForkError::ReplyOutOfBounds,
        }
    }
}

/// Why a fork did not start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpawnError {
    /// This source cannot run here. Its cases fail, and the others go on.
    #[error("{0}")]
    Source(String),
    /// The host could not start any fork, so the run stops.
    #[error("{0}")]
    Host(String),
}

/// Why a job gave no result. A case that fails in a round is not such an error: the round names it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum JobError {
    #[error(transparent)]
    Fork(#[from] ForkError),
    /// The target itself is broken or gone, for this reason.
    #[error("{0}")]
    Host(String),
    #[error("a round needs a case")]
    EmptyRound,
    #[error("the result does not fit the job")]
    UnexpectedResult,
}

impl From<SpawnError> for JobError {
    fn from(error: SpawnError) -> JobError {
        match error {
            SpawnError::Source(cause) => ForkError::Failed(cause).into(),
            SpawnError::Host(cause) => JobError::Host(cause),
        }
    }
}
