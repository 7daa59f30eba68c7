//! What a line holds of a cold start. Its own time is then that of the load and the first call together.

use super::packed;
use super::rounding::{rounded, rounded_interval};
use serde::{Deserialize, Serialize};
use tickbench_analysis::ColdStart;
use tickbench_analysis::stats::Interval;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cold {
    pub bytes: u32,
    pub gzipped_bytes: u32,
    #[serde(with = "packed")]
    pub load_ns: Option<Interval>,
    #[serde(with = "packed")]
    pub first_call_ns: Option<Interval>,
    /// Calculated, if a speed was stated.
    pub download_ns: Option<f64>,
    /// Calls, and the time up to their end. It includes the download.
    pub curve: Vec<(f64, f64)>,
}

/// After how many calls the one of two lines that starts later is ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Payback {
    #[serde(with = "packed")]
    pub calls: Option<Interval>,
    /// It is the baseline that overtakes.
    pub is_baselines: bool,
    /// It lies beyond the calls that were made.
    pub is_extrapolated: bool,
}

impl Cold {
    pub fn of(start: &ColdStart) -> Cold {
        Cold {
            bytes: start.weight.bytes,
            gzipped_bytes: start.weight.gzipped_bytes,
            load_ns: Some(start.load_ns),
            first_call_ns: Some(start.first_call_ns),
            download_ns: start.download_ns,
            curve: start.curve.clone(),
        }
    }

    pub(super) fn rounded(self) -> Cold {
        Cold {
            load_ns: self.load_ns.map(rounded_interval),
            first_call_ns: self.first_call_ns.map(rounded_interval),
            download_ns: self.download_ns.map(rounded),
            curve: self.curve.into_iter().map(|(calls, ns)| (calls, rounded(ns))).collect(),
            ..self
        }
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = f64> {
        let times = [self.load_ns, self.first_call_ns].into_iter().flat_map(packed::numbers);
        times.chain(self.download_ns).chain(self.curve.iter().flat_map(|&(calls, ns)| [calls, ns]))
    }
}
