//! Everything that `update` can ask the shell to do.

use crate::room::Outgoing;
use crate::storage::{self, PastRun};
use tickbench_exchange::link::Link;
use tickbench_exchange::room::PresenterAction;
use tickbench_model::snippet::Snippet;
use tickbench_report::summary::Report;

/// The one format that only the page writes, from the SVG.
pub const PNG: &str = "png";

/// Something to run. If its link has no module, a snippet's compiled cases are compiled first.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub link: Link,
    pub natively: bool,
    /// The record of a run of this link that is to go on.
    pub earlier_json: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Run(Box<Task>),
    /// The command searches for the fastest build of this code.
    Tune(Box<Link>),
    Stop,
    FetchCompiler,
    CancelCompiler,
    /// Compiles the draft's C and C++ after a pause, unless it has changed by then.
    CheckDraft,
    ListCases(Box<Link>),
    /// The wasm of these cases, to show as it is, or in a lesson's picture.
    FindCode(Box<Link>, Vec<String>),
    FindPicturedCode(Box<Link>, Vec<String>),
    LoadCourseText,
    LoadNativeClock,
    Draw(Box<crate::pictures::Order>),
    /// Waits until this frame of a replay is due.
    AwaitFrame(usize),
    /// After a pause, unless it is the first time.
    ReadClock {
        is_first: bool,
    },
    ToggleFullScreen,
    Explain(Box<Link>, Vec<tickbench_model::record::Case>),
    MeasureClocks {
        natively: bool,
    },
    /// `replace` changes the URL without an entry in the browser's history.
    Navigate {
        fragment: String,
        replace: bool,
    },
    /// Scrolls to the element with this id.
    Reveal(&'static str),
    Store {
        key: String,
        value: Option<String>,
    },
    /// Files a run in the history. Without a record, only its entry changes.
    KeepRun {
        id: u64,
        entry: PastRun,
        record_json: Option<String>,
    },
    ForgetRuns(Vec<u64>),
    LoadRun(u64),
    /// Keeps the link that a draft was copied from, for its build. Without a link, forgets it.
    KeepSendersBuild {
        draft: u64,
        link: Option<Box<Link>>,
    },
    LoadSendersBuild {
        draft: u64,
    },
    Download {
        name: String,
        bytes: Vec<u8>,
    },
    Export {
        format: String,
        name: String,
        report: Box<Report>,
        record_json: Option<String>,
    },
    /// Downloads a link as a file that travels.
    SaveFile {
        name: String,
        title: String,
        link: Box<Link>,
    },
    SaveSnippet {
        name: String,
        snippet: Box<Snippet>,
        /// Goes before it in the file.
        comment: String,
    },
    FetchLibrary(String),
    Copy(String),
    DrawQr(String),
    SendToRoom(Outgoing),
    /// As `record`, or in a report's format.
    ExportRoom(String),
}

impl Effect {
    pub fn put(kind: &str, id: impl std::fmt::Display, value: &impl serde::Serialize) -> Effect {
        Effect::Store { key: storage::key(kind, id), value: serde_json::to_string(value).ok() }
    }

    pub fn direct_room(action: PresenterAction) -> Effect {
        Effect::SendToRoom(Outgoing::PresenterAction(action))
    }

    pub fn remove(kind: &str, id: impl std::fmt::Display) -> Effect {
        Effect::Store { key: storage::key(kind, id), value: None }
    }
}
