//! The names of benchmarks.

use std::fmt::Display;

/// A function's name, an input's, or both. The input becomes the param `input`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BenchmarkId {
    pub(crate) function: Option<String>,
    pub(crate) input: Option<String>,
}

impl BenchmarkId {
    /// A function on an input.
    pub fn new<S: Into<String>, P: Display>(function: S, input: P) -> BenchmarkId {
        BenchmarkId { function: Some(function.into()), input: Some(input.to_string()) }
    }

    /// An input to the group's one function.
    pub fn from_parameter<P: Display>(input: P) -> BenchmarkId {
        BenchmarkId { function: None, input: Some(input.to_string()) }
    }
}

/// A [`BenchmarkId`] or a function's name.
pub trait IntoBenchmarkId {
    /// The id.
    fn into_benchmark_id(self) -> BenchmarkId;
}

impl IntoBenchmarkId for BenchmarkId {
    fn into_benchmark_id(self) -> BenchmarkId {
        self
    }
}

impl<S: Into<String>> IntoBenchmarkId for S {
    fn into_benchmark_id(self) -> BenchmarkId {
        BenchmarkId { function: Some(self.into()), input: None }
    }
}
