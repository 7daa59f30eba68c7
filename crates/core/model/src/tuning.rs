//! What `tickbench tune` found. A record and its link keep this, so fields are only ever added, with a default.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::is_plausible;

/// One build's speed over another's: the estimate, low and high.
pub type Speedup = [f64; 3];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tuning {
    /// In the order of the search. The first is the default build.
    pub tried: Vec<TriedBuild>,
    /// The best build of the search, unless that is the default.
    pub finalist: Option<String>,
    /// The finalist over the default, on fresh forks: the geometric mean over the cases.
    pub speedup: Option<Speedup>,
    /// Whether that gain is sure, and no answer has changed.
    pub has_won: bool,
    /// Why the search did not try all that it would have.
    pub cut_short: Option<String>,
    /// The engines that the winner was tried in.
    pub engines: Vec<EngineTrial>,
    /// Each file that the winner changes, with its lines.
    pub paste: Vec<(String, String)>,
    /// The case whose gap to native was looked into.
    pub explained_case: String,
    /// They add up to that case's times.
    pub gap_parts: Vec<GapPart>,
    pub notes: Vec<String>,
    /// The cases that fail in the default build, each with the cause.
    pub failures: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TriedBuild {
    /// As `--build` takes it.
    pub build: String,
    /// Its switches that the best build so far did not have.
    pub added: String,
    /// Over the best build so far.
    pub gain: Option<Speedup>,
    /// Over the default.
    pub speedup: Option<Speedup>,
    pub bytes: Option<u64>,
    pub gzipped_bytes: Option<u64>,
    /// Absent unless every case has an answer, or one differs.
    pub answers_match: Option<bool>,
    /// Why it was not measured.
    pub skipped: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EngineTrial {
    pub engine: String,
    pub failure: Option<String>,
}

/// What readers are told of a part that takes longer in wasm and has no cause.
pub const UNEXPLAINED: &str = "unexplained";

/// One function's time in a call, natively and in wasm.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GapPart {
    pub function: String,
    pub native_ns: f64,
    pub wasm_ns: f64,
    /// What its code shows.
    pub cause: Option<String>,
}

impl Tuning {
    pub fn winner(&self) -> Option<&str> {
        self.finalist.as_deref().filter(|_| self.has_won)
    }

    /// It was cut short before any build had met the default.
    pub fn has_measured_nothing(&self) -> bool {
        self.cut_short.is_some() && self.tried.iter().all(|tried| tried.gain.is_none())
    }

    /// Whether its numbers can be drawn, since a record or a link may come from anywhere.
    pub fn is_sound(&self) -> bool {
        let of_tried = self.tried.iter().flat_map(|tried| [tried.gain, tried.speedup]);
        let mut speedups = of_tried.chain([self.speedup]).flatten().flatten();
        speedups.all(|ratio| ratio > 0.0 && is_plausible(ratio))
            && self.gap_parts.iter().all(|part| is_plausible(part.native_ns) && is_plausible(part.wasm_ns))
    }
}
