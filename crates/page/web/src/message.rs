//! Everything that can happen to the page.

use crate::error::PageError;
use crate::notice::{Notice, Until};
use crate::outcome::{Outcome, Why};
use crate::storage::PastRun;
use std::collections::BTreeMap;
use tickbench_exchange::inputs::Opened;
use tickbench_exchange::link::Link;
use tickbench_exchange::relay::Local;
use tickbench_exchange::room::{PresenterAction, RoomUpdate};
use tickbench_report::clock::Clocks;

/// Files that were opened together, as the tools' `open_files` gives them.
#[derive(Debug, serde::Deserialize)]
pub struct Batch {
    pub opened: Opened,
    pub left_out: Vec<String>,
    pub carried: Vec<String>,
}

#[derive(Debug)]
pub enum Message {
    Navigated(String),
    Clicked(Action),
    Typed(Field, String),
    /// A key pressed outside any field.
    Pressed(String),
    ClocksMeasured(Box<Clocks>),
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
    FilesOpened(Box<Batch>),
    SuiteFailed(String),
    /// A suite that was dropped on the page, or that the site was made for.
    SuiteOpened {
        link: Box<Link>,
        is_served: bool,
    },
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
    Wasm { case: String, text: String },
}

/// A button, as `data-do="name argument"`.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    RunOrStop,
    RunNatively,
    RunWithControl,
    KeepMeasuring,
    FetchCompiler,
    CancelCompiler,
    Confirm(bool),
    Predict(usize),
    Present,
    /// Forgets the lesson's vote and results. A room's are forgotten only once that is agreed to.
    Restart {
        is_agreed: bool,
    },
    CancelRestart,
    Step(i32),
    ShowCode(String),
    HideCode,
    AskWhy,
    HideWhy,
    Tune,
    /// Opens a copy in the editor: of a lesson's group, or of the shared snippet.
    Edit(String),
    AddCase(Option<usize>),
    MoveCaseUp(usize),
    RemoveCase(usize),
    ToggleOwnSetup(usize),
    ToggleCallsIter(usize),
    FetchLibrary(String),
    RemoveLibrary(String),
    DeleteDraft,
    RestoreDraft(u64),
    /// Moves a run into the bin, or out of it.
    BinRun(u64, bool),
    EmptyBin,
    /// Puts back the last item of the draft's bin.
    Undo,
    PutBack(usize),
    SaveSnippet,
    SaveModule,
    SaveLink,
    /// In the format of this name.
    Export(String),
    SaveRecord,
    Share,
    /// Leaves the build out of the link that is shown, or puts it back.
    ToggleBuild,
    CopyLink,
    HideShare,
    Merge,
    MoreRows,
    MeasureClocks {
        natively: bool,
    },
    Follow,
    DirectRoom(PresenterAction),
    ExportRoom(String),
    Dismiss,
}

impl Action {
    /// Whether the second half of a double click counts. Elsewhere it would delete a second thing, or stop a run.
    pub fn can_repeat(&self) -> bool {
        matches!(
            self,
            Action::Step(_) | Action::AddCase(_) | Action::MoveCaseUp(_) | Action::MoreRows | Action::Undo
        )
    }

    pub fn parse(text: &str) -> Option<Action> {
        let (name, argument) = text.split_once(' ').unwrap_or((text, ""));
        Some(match name {
            "run" => Action::RunOrStop,
            "run-natively" => Action::RunNatively,
            "run-control" => Action::RunWithControl,
            "confirm" => Action::Confirm(argument.parse().ok()?),
            "predict" => Action::Predict(argument.parse().ok()?),
            "present" => Action::Present,
            "restart" => Action::Restart { is_agreed: argument == "agreed" },
            "cancel-restart" => Action::CancelRestart,
            "step" => Action::Step(argument.parse().ok()?),
            "show-code" => Action::ShowCode(argument.into()),
            "why" => Action::AskWhy,
            "tune" => Action::Tune,
            "hide-why" => Action::HideWhy,
            "hide-code" => Action::HideCode,
            "edit" => Action::Edit(argument.into()),
            "add-case" => Action::AddCase(argument.parse().ok()),
            "move-case-up" => Action::MoveCaseUp(argument.parse().ok()?),
            "remove-case" => Action::RemoveCase(argument.parse().ok()?),
            "fetch-library" => Action::FetchLibrary(argument.into()),
            "remove-library" => Action::RemoveLibrary(argument.into()),
            "delete-draft" => Action::DeleteDraft,
            "restore-draft" => Action::RestoreDraft(argument.parse().ok()?),
            "delete-run" => Action::BinRun(argument.parse().ok()?, true),
            "restore-run" => Action::BinRun(argument.parse().ok()?, false),
            "empty-bin" => Action::EmptyBin,
            "keep-measuring" => Action::KeepMeasuring,
            "undo" => Action::Undo,
            "put-back" => Action::PutBack(argument.parse().ok()?),
            "calls-iter" => Action::ToggleCallsIter(argument.parse().ok()?),
            "save-snippet" => Action::SaveSnippet,
            "save-module" => Action::SaveModule,
            "save-link" => Action::SaveLink,
            "export" => Action::Export(argument.into()),
            "save-record" => Action::SaveRecord,
            "share" => Action::Share,
            "fetch-compiler" => Action::FetchCompiler,
            "cancel-compiler" => Action::CancelCompiler,
            "own-setup" => Action::ToggleOwnSetup(argument.parse().ok()?),
            "toggle-build" => Action::ToggleBuild,
            "copy-link" => Action::CopyLink,
            "hide-share" => Action::HideShare,
            "merge" => Action::Merge,
            "more-rows" => Action::MoreRows,
            "measure-clocks" => Action::MeasureClocks { natively: argument == "natively" },
            "follow" => Action::Follow,
            "remove-attendee" => Action::DirectRoom(PresenterAction::Remove(argument.parse().ok()?)),
            "restore-attendee" => Action::DirectRoom(PresenterAction::Restore(argument.parse().ok()?)),
            "close-door" => Action::DirectRoom(PresenterAction::Door { is_closed: argument.parse().ok()? }),
            "export-room" => Action::ExportRoom(argument.into()),
            "dismiss" => Action::Dismiss,
            _ => return None,
        })
    }
}

/// An input, as `data-field="name argument"`.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    Title,
    Language,
    Setup,
    Each,
    Html,
    /// Whether forks are workers or frames.
    Frame,
    CaseSetup(usize),
    CaseEach(usize),
    Params,
    CaseName(usize),
    CaseLanguage(usize),
    CaseCode(usize),
    /// A setting, or a lesson's knob.
    Setting(String),
    Draft,
    Example,
    /// The params that count a call's bytes and elements.
    Bytes,
    Elements,
    PastedLinks,
    NameInRoom,
}

impl Field {
    pub fn parse(text: &str) -> Option<Field> {
        let (name, argument) = text.split_once(' ').unwrap_or((text, ""));
        Some(match name {
            "title" => Field::Title,
            "language" => Field::Language,
            "setup" => Field::Setup,
            "each" => Field::Each,
            "html" => Field::Html,
            "frame" => Field::Frame,
            "case-setup" => Field::CaseSetup(argument.parse().ok()?),
            "case-each" => Field::CaseEach(argument.parse().ok()?),
            "params" => Field::Params,
            "case-name" => Field::CaseName(argument.parse().ok()?),
            "case-language" => Field::CaseLanguage(argument.parse().ok()?),
            "case-code" => Field::CaseCode(argument.parse().ok()?),
            "setting" => Field::Setting(argument.into()),
            "draft" => Field::Draft,
            "example" => Field::Example,
            "bytes" => Field::Bytes,
            "elements" => Field::Elements,
            "name-in-room" => Field::NameInRoom,
            "pasted-links" => Field::PastedLinks,
            _ => return None,
        })
    }
}
