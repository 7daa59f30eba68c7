//! What a run found along a numeric param.

use super::packed;
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::is_plausible;
use tickbench_analysis::Verdict;
use tickbench_analysis::stats::Interval;

/// How the time of the lines with this name grows with a param.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Growth {
    /// Its first line, among the run's.
    pub row: usize,
    pub param: String,
    pub points: Vec<(f64, f64)>,
    /// If the points support one.
    #[serde(with = "packed")]
    pub exponent: Option<Interval>,
    /// The part that does not grow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed_ns: Option<f64>,
    /// If the cost is linear: the part for each element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each_ns: Option<f64>,
}

/// Two rivals along a param.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rivalry {
    /// The baseline's first line, among the run's.
    pub row: usize,
    /// The other's `name`.
    pub candidate: String,
    pub param: String,
    /// The param is the number of bytes that a call works on.
    pub counts_bytes: bool,
    /// In ascending order, each with the candidate's time over the baseline's.
    pub points: Vec<AtSize>,
    /// Each with its interval of sizes, and with the candidate's verdict above it.
    pub crossings: Vec<(Packed, Verdict)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AtSize(pub f64, pub Packed, pub Verdict);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packed(#[serde(with = "packed")] pub Option<Interval>);

impl Growth {
    pub(super) fn is_sound(&self, rows: usize) -> bool {
        let points = self.points.iter().flat_map(|&(value, ns)| [value, ns]);
        let numbers = points.chain(packed::numbers(self.exponent)).chain(self.fixed_ns).chain(self.each_ns);
        self.row < rows && numbers.map(f64::abs).all(is_plausible)
    }
}

impl Rivalry {
    pub(super) fn is_sound(&self, rows: usize) -> bool {
        let intervals =
            self.points.iter().map(|point| point.1).chain(self.crossings.iter().map(|crossing| crossing.0));
        let mut numbers = intervals
            .flat_map(|Packed(interval)| packed::numbers(interval))
            .chain(self.points.iter().map(|point| point.0));
        self.row < rows && !self.points.is_empty() && numbers.all(is_plausible)
    }
}
