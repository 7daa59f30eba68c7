//! A run without its raw batches. Links hold it, and documents, JSON and CSV are made from it.
//! Users keep links, so fields are only ever added, with a default.

mod cold;
mod line;
mod packed;
mod rounding;
mod sweeps;
mod tb1;

pub use cold::{Cold, Payback};
pub use line::{Against, Batches, Cells, Extras, Line, Purpose, USUAL_LEVEL};
pub use rounding::{rounded, rounded_interval};
pub use sweeps::{AtSize, Growth, Packed, Rivalry};

use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::is_plausible;
use tickbench_abi::settings::Settings;
use tickbench_model::record::Finding;
use tickbench_model::tuning::Tuning;

/// One run on one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub target: String,
    pub environment: String,
    pub unix_ms: u64,
    #[serde(with = "tb1")]
    pub rows: Vec<Line>,
    /// Each has the group, part and mode of the rows that it is shown with.
    #[serde(with = "tb1", skip_serializing_if = "Vec::is_empty")]
    pub empty_loops: Vec<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// It was stopped, or is still going on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sweeps: Vec<Growth>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rivalries: Vec<Rivalry>,
    /// A lesson's finding is kept, so that a run reads the same with or without the course.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
    /// The chosen settings that bear on its times. A link fills them in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Settings>,
}

/// Gives each of several targets a name of its own, as `chromium` and `chromium 2`.
pub fn tell_apart<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let mut taken = std::collections::BTreeSet::new();
    for name in names {
        if taken.contains(name) {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(' ').unwrap_or(name);
            let mut numbered = (2..).map(|number| format!("{stem} {number}"));
            *name = numbered.find(|other| !taken.contains(other)).unwrap_or_default();
        }
        taken.insert(name.clone());
    }
}

impl Run {
    /// Whether both are one run, of which one may have been given more rounds later.
    pub fn is_same_as(&self, other: &Run) -> bool {
        let identity = |run: &Run| (run.unix_ms, run.seed, run.target.clone(), run.environment.clone());
        self == other || self.seed.is_some() && self.unix_ms > 0 && identity(self) == identity(other)
    }

    pub fn forks(&self) -> usize {
        self.rows.iter().map(|line| line.forks_ns.len()).sum()
    }

    /// The start of its environment, which names the engine and the platform.
    pub fn short_environment(&self) -> String {
        self.environment.split(", ").take(2).collect::<Vec<_>>().join(", ")
    }

    /// Whether its numbers can be drawn, since a link may come from anywhere.
    pub fn is_sound(&self) -> bool {
        self.rows.iter().chain(&self.empty_loops).all(Line::is_sound)
            && self.sweeps.iter().all(|sweep| sweep.is_sound(self.rows.len()))
            && self.rivalries.iter().all(|rivalry| rivalry.is_sound(self.rows.len()))
            && self.tuning.as_ref().is_none_or(Tuning::is_sound)
            && self.finding.iter().flat_map(|finding| finding.ratio).flatten().all(is_plausible)
    }
}
