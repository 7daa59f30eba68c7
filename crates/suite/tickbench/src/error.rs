//! Why a suite cannot do what its host asks. A case's own panic takes another way: see `panics`.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "its text says what each means")]
pub enum SuiteError {
    NoSuchCase(String),
    NoSuchSlot,
    NotSetUp,
    NothingToTime,
    ThreadsDoNotFitRoles { roles: usize, threads: usize },
    NeedsOwnFork,
    NotStarted,
    UnknownQuery,
}

impl fmt::Display for SuiteError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            SuiteError::NoSuchCase(name) => return write!(out, "this build has no case \"{name}\""),
            SuiteError::ThreadsDoNotFitRoles { roles, threads } => {
                return write!(out, "its roles need a multiple of {roles} threads, not {threads}");
            }
            SuiteError::NoSuchSlot => "there is no such slot",
            SuiteError::NotSetUp => "the case is not set up",
            SuiteError::NothingToTime => "its setup never called `iter`, so there is nothing to time",
            SuiteError::NeedsOwnFork => "a benchmark of another harness needs a fork to itself",
            SuiteError::NotStarted => "its `main` did not start a suite",
            SuiteError::UnknownQuery => "this suite does not understand the host's query",
        })
    }
}
