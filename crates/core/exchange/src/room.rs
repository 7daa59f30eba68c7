//! What a room's pages and its server say to each other. Both ends come from one binary, but a
//! [`Submission`] and a [`PresenterScreen`] are also kept in the room's journal, so those may only gain fields.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::Params;
use tickbench_report::document::Section;
use tickbench_report::figures::Run;

/// The names under which the two secrets stand in a URL's query.
pub const ATTENDEE_PARAMETER: &str = "room";
pub const PRESENTER_PARAMETER: &str = "presenter";

/// A page's secret and the number of its message, so that the room can ignore a late or repeated one.
pub const ORDER_HEADER: &str = "x-tickbench-order";

/// The build writes this list of the site's files that a run may load. Pages fetch those beforehand and may cache
/// them, so that they run while the room is down.
pub const FILES_FOR_RUNS_LIST: &str = "files-for-runs.json";

pub const MAX_NAME_CHARS: usize = 40;
/// Enough for a suite of a few hundred cases.
pub const MAX_REQUEST_BYTES: usize = 256 << 10;

/// What a result is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Suite,
    Lesson { slug: String, knobs: Params },
}

/// Where the presenter is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PresenterScreen {
    /// The screen for those who follow.
    pub fragment: String,
    pub topic: Topic,
}

/// What an attendee does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Submission {
    Named(String),
    Voted { lesson: String, choice: usize },
    Measured { topic: Topic, run: Box<Run> },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SubmitRequest {
    /// A secret that the attendee's browser made, and keeps.
    pub device: String,
    pub submission: Submission,
}

/// What only the presenter does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PresenterAction {
    Steer(PresenterScreen),
    /// By the attendee's number.
    Remove(usize),
    /// Takes a removal back.
    Restore(usize),
    /// A closed door keeps out only those who have not yet joined.
    Door {
        is_closed: bool,
    },
    /// Forgets a lesson's votes and results. The presenter's time tells one restart from another.
    Restart {
        lesson: String,
        unix_ms: u64,
    },
}

/// A request that is answered once there is something newer than `seen`, or after a while.
#[derive(Debug, Serialize, Deserialize)]
pub struct PollRequest {
    /// Empty for the presenter.
    pub device: String,
    pub seen: Option<usize>,
    /// For the presenter: what this tab's board is of, if not of where the attendees were last led.
    #[serde(default)]
    pub topic: Option<Topic>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RoomUpdate {
    pub version: usize,
    pub stage: Option<PresenterScreen>,
    /// For an attendee: what the room calls them.
    pub name: String,
    /// For an attendee: their choice in each lesson.
    pub votes: BTreeMap<String, usize>,
    /// By lesson: the presenter's time of its last restart.
    pub restarts: BTreeMap<String, u64>,
    /// For the presenter.
    pub board: Option<Board>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub attendees_url: String,
    /// Each one's number and name.
    pub attendees: Vec<(usize, String)>,
    pub removed: Vec<(usize, String)>,
    pub is_door_closed: bool,
    /// A note that this room was reopened from its journal, if it was.
    pub resumption: Option<String>,
    /// Why the journal cannot be written, if it cannot.
    pub trouble: Option<String>,
    /// What the votes, results and sections are of.
    pub topic: Option<Topic>,
    pub votes: usize,
    pub results: usize,
    pub sections: Vec<Section>,
}
