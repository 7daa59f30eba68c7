//! How cases' speed changed over commits. A record keeps this in place of batches, so fields are only ever added, with
//! a default.

use crate::plan::Mode;
use serde::{Deserialize, Serialize};
use tickbench_abi::protocol::{Params, is_plausible};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Oldest first. The first is a range's old end, or the pinned revision.
    pub commits: Vec<Commit>,
    pub cases: Vec<Track>,
    /// The web address that a commit's hash is added to, if the repository has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// The position of the last commit that it does not judge.
    #[serde(default)]
    pub base: usize,
    /// It is of a range, whose first commit is not a history's pin.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_range: bool,
}

/// What became of a case between two commits, other than a change of speed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub case: CaseId,
    /// These two are positions among the commits. They are the same for a case that failed from the start.
    pub from: usize,
    pub to: usize,
    #[serde(flatten)]
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EventKind {
    Added,
    Removed,
    Failed {
        cause: String,
    },
    NotJudged {
        cause: String,
    },
    /// It can be measured again.
    Mended,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub hash: String,
    /// Its first parent's hash.
    pub parent: Option<String>,
    /// The first line of its message.
    pub subject: String,
    pub unix_ms: u64,
    /// Why the suite does not build there, if that was tried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unbuilt: Option<String>,
}

/// What is followed from commit to commit.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CaseId {
    pub name: String,
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    pub params: Params,
    pub target: String,
    pub mode: Mode,
}

/// One case's figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    pub case: CaseId,
    /// The position of the oldest commit in which the case runs.
    #[serde(default)]
    pub reference: usize,
    /// Each later commit that was measured, against that one.
    pub points: Vec<Point>,
    /// Each commit that was held against its parent, or against the last one before it that could be measured.
    pub steps: Vec<Step>,
}

/// A time over another: the estimate, low and high.
pub type Ratio = [f64; 3];

/// The ratio of two commits that a fork could not tell apart. It is not measured.
pub const SAME_CODE: Ratio = [1.0; 3];

/// A position among the commits, and its ratio.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point(pub usize, pub Ratio);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// These two are positions among the commits.
    pub from: usize,
    pub to: usize,
    pub ratio: Ratio,
    /// It is surely beyond the threshold, allowing for all that the run compared.
    pub is_change: bool,
}

impl EventKind {
    /// Its name in JSON.
    pub fn code(&self) -> &'static str {
        self.into()
    }
}

impl std::fmt::Display for CaseId {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&crate::params::with_params(&self.name, &self.params))
    }
}

impl Commit {
    pub fn short_hash(&self) -> &str {
        self.hash.get(..7).unwrap_or(&self.hash)
    }
}

impl History {
    /// Whether it can be drawn, since a record may come from anywhere.
    pub fn is_sound(&self) -> bool {
        let is_hash =
            |text: &str| (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let fits = |position: usize, ratio: &Ratio| {
            position < self.commits.len() && ratio.iter().all(|&value| value > 0.0 && is_plausible(value))
        };
        let is_sound = |track: &Track| {
            track.reference < self.commits.len()
                && track.points.iter().all(|Point(position, ratio)| fits(*position, ratio))
                && track.steps.iter().all(|step| step.from < step.to && fits(step.to, &step.ratio))
        };
        !self.commits.is_empty()
            && self.commits.iter().all(|commit| is_hash(&commit.hash) && is_plausible(commit.unix_ms as f64))
            && self.commit_url.as_ref().is_none_or(|url| url.starts_with("https://"))
            && self.cases.iter().all(is_sound)
            && self.events.iter().all(|event| event.from <= event.to && event.to < self.commits.len())
    }
}
