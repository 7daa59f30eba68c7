//! Everything that can happen to the page.

use crate::error::PageError;
use crate::notice::{Notice, Until};
use crate::outcome::{Outcome, Why};
use crate::storage::PastRun;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use tickbench_exchange::inputs::OpenedFiles;
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::Local;
use tickbench_exchange::room::RoomUpdate;
use tickbench_report::clock::Clocks;
use tickbench_report::listing::Listing;

#[derive(Debug)]
pub enum Message {
    Navigated(String),
    Clicked(Action),
    Typed(Field, String),
    /// A key pressed outside any field.
    Pressed(String),
    ClocksMeasured(Box<Clocks>),
    /// The ticks of this page's own clock.
    ClockRead(Vec<(u32, u64)>),
    CourseTextCame(tickbench_course::text::CourseText),
    Drawn(Box<crate::pictures::Order>, tickbench_course::drawing::Drawn),
    FrameDue(usize),
    LocalFound(Local),
    CompilerChanged(crate::compiling::Compiler),
    /// A C or C++ program, and its module.
    Built(Box<tickbench_model::snippet::Snippet>, Vec<u8>),
    /// What the run is doing before it has figures.
    Status(String),
    Progressed(Box<Outcome>, f64),
    /// The run is over. Without an outcome it was stopped before its first round.
    Ended(Result<Option<Box<Outcome>>, PageError>),
    /// Another tab has changed or removed an item.
    StoredElsewhere(String, Option<String>),
    HistoryRead(BTreeMap<u64, PastRun>),
    /// An earlier run, if its record was kept.
    RunLoaded(u64, Option<Box<Outcome>>),
    SendersBuildLoaded {
        draft: u64,
        link: Box<Link>,
    },
    FilesOpened(Box<OpenedFiles>),
    SuiteFailed(String),
    /// A suite that was dropped on the page, or that the site was made for.
    SuiteOpened {
        link: Box<Link>,
        is_served: bool,
    },
    /// Dropped headers and sources, each with its path.
    CFilesCame(Vec<(String, String)>),
    /// Modules for the editor's draft, by name. A file that was dropped also gets an import.
    LibrariesCame {
        libraries: Vec<(String, String)>,
        is_dropped: bool,
    },
    CasesListed(Vec<String>),
    /// With the state's epoch at the time that it was asked for.
    Answered(u64, Answer),
    QrDrawn {
        url: String,
        width: usize,
        path: String,
    },
    RoomHeard(Result<Box<RoomUpdate>, PageError>),
    /// With the cause, if the room refused it.
    RoomAnswered(Box<crate::room::Outgoing>, Option<String>),
    Notice(Notice),
    /// What a notice may be waiting for has happened.
    Resolved(Until),
}

/// Something found out about the code on the screen. It is dropped if the code or the screen has changed since.
#[derive(Debug)]
pub enum Answer {
    CompilerErrors(String),
    Why(Why),
    Wasm(Vec<Listing>),
    PicturedWasm(Vec<Listing>),
}

/// A button, as `data-do="name argument"`.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Or stops the run.
    Run,
    RunNatively,
    RunControl,
    KeepMeasuring,
    FetchCompiler,
    CancelCompiler,
    Confirm(bool),
    Predict(usize),
    Present,
    /// Forgets the lesson's vote and results. A room's are forgotten only if the argument is `agreed`.
    Restart(String),
    CancelRestart,
    Step(i32),
    ToggleNotes,
    /// Of a lesson's picture.
    ShowStep(usize),
    /// Or pauses it.
    Replay,
    HideReplay,
    TryFix,
    PauseClock,
    ShowCode(String),
    HideCode,
    Why,
    HideWhy,
    Tune,
    /// Opens a copy in the editor: of a lesson's group, or of the shared snippet.
    Edit(String),
    /// By its title.
    OpenExample(String),
    AddCase(Option<usize>),
    MoveCaseUp(usize),
    RemoveCase(usize),
    OwnSetup(usize),
    CallsIter(usize),
    FetchLibrary(String),
    RemoveLibrary(String),
    RemoveFile(String),
    DeleteDraft,
    RestoreDraft(u64),
    DeleteRun(u64),
    RestoreRun(u64),
    EmptyBin,
    /// Puts back the last item of the draft's bin.
    Undo,
    PutBack(usize),
    SaveSnippet,
    SaveModule,
    SaveFile,
    /// In the format of this name.
    Export(String),
    SaveRecord,
    Share,
    /// Leaves the build out of the link that is shown, or puts it back.
    ToggleBuild,
    CopyLink,
    CopyEmbed,
    HideShare,
    Merge,
    MoreRows,
    MeasureClocks,
    MeasureClocksNatively,
    Follow,
    RemoveAttendee(usize),
    RestoreAttendee(usize),
    CloseDoor(bool),
    ExportRoom(String),
    Dismiss,
}

impl Action {
    /// Whether the second half of a double click counts. Elsewhere it would delete a second thing, or stop a run.
    pub fn can_repeat(&self) -> bool {
        matches!(
            self,
            Action::Step(_)
                | Action::ShowStep(_)
                | Action::AddCase(_)
                | Action::MoveCaseUp(_)
                | Action::MoreRows
                | Action::Undo
        )
    }
}

/// An input, as `data-field="name argument"`.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    Title,
    Language,
    Setup,
    Each,
    Html,
    /// Whether forks are workers or frames.
    Frame,
    /// A header or a source, by its path.
    File(String),
    Include,
    Define,
    Standard,
    CaseSetup(usize),
    CaseEach(usize),
    Params,
    CaseName(usize),
    CaseLanguage(usize),
    CaseCode(usize),
    /// A setting, or a lesson's knob.
    Setting(String),
    /// Of a picture, by its name.
    Slider(String),
    ReplayedSet,
    Draft,
    Example,
    /// The params that count a call's bytes and elements.
    Bytes,
    Elements,
    PastedLinks,
    NameInRoom,
}

/// Reads an [`Action`] or a [`Field`]: a variant's name, and its argument if it has one.
pub fn parse<T: DeserializeOwned>(text: &str) -> Option<T> {
    let (name, argument) = text.split_once(' ').unwrap_or((text, ""));
    let variant_with =
        |json: &str| serde_json::from_slice(format!(r#"{{"{name}": {json}}}"#).as_bytes()).ok();
    // The argument is text if the variant takes text, and otherwise a number, a bool or nothing.
    let as_text = serde_json::to_string(argument).ok()?;
    variant_with(&as_text).or_else(|| variant_with(if argument.is_empty() { "null" } else { argument }))
}
