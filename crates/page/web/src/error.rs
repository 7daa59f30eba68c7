//! What can go wrong in the page. Each message is shown to the user as it stands.

use tickbench_course::CourseError;
use tickbench_engine::error::JobError;
use tickbench_engine::layout::LayoutError;
use tickbench_exchange::link::LinkError;
use tickbench_exchange::read_error::ReadError;
use tickbench_exchange::relay::ServerError;
use tickbench_model::params::ParamError;
use tickbench_model::plan::SettingError;
use tickbench_model::snippet::{MAX_SNIPPET_BYTES, SnippetError};
use tickbench_model::validation::BadRound;

pub const MOST_LIBRARY_MODULES: usize = 200;

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    /// What the browser, or a tool in its worker, threw.
    #[error("{0}")]
    Thrown(String),
    #[error("Cannot load {url}: {cause}")]
    Unreachable { url: String, cause: Box<PageError> },
    #[error("Cannot load {url}: {status} {body}")]
    Status { url: String, status: u16, body: String },
    #[error("the sandbox did not start: the site's content security policy may forbid it")]
    NoSandbox,
    /// The source was not built for browsers, for this reason.
    #[error("{0}")]
    Unbuilt(String),
    /// In the compiler's words, on the user's lines.
    #[error("{0}")]
    DoesNotCompile(String),
    #[error("The compiler could not be fetched: {0}")]
    CompilerNotFetched(Box<PageError>),
    #[error("there is nothing here to run")]
    NothingToRun,
    #[error("These results hold no code to link to.")]
    NothingToLink,
    #[error("the link holds no module")]
    NoModule,
    #[error("Run it first: that compiles it.")]
    NotCompiled,
    #[error("There is no such case.")]
    NoSuchCase,
    #[error("The suite does not say where its loop is.")]
    NoTimedLoop,
    #[error("That folder holds no results of criterion's.")]
    NoResultsInFolder,
    #[error("it is blocked")]
    StorageBlocked,
    #[error("The history could not be saved: {0}. Download the record to keep this run.")]
    HistoryNotSaved(Box<PageError>),
    #[error("Params, line {line}: {cause}")]
    Params { line: usize, cause: ParamLineError },
    #[error(
        "A snippet's libraries may hold at most {MOST_LIBRARY_MODULES} modules and {} MiB.",
        MAX_SNIPPET_BYTES >> 20
    )]
    LibrariesTooBig,
    #[error("A draft holds at most {} headers and sources, of {} MiB in all.", tickbench_model::c_files::MAX_FILES, MAX_SNIPPET_BYTES >> 20)]
    CFilesTooBig,
    #[error("{url} names no exact version, such as @1.2.3, so nobody could tell what was measured.")]
    NotPinned { url: String },
    #[error("{url} imports \"{name}\", which is not on the same host. Choose a build that is bundled.")]
    ForeignImport { url: String, name: String },
    #[error("Not in the room: {0}.")]
    NotAdmitted(String),
    #[error("Reconnecting to the room. Nothing is lost meanwhile.")]
    Reconnecting,
    #[error("This result is too big for the room, which takes 256 KiB. Run fewer cases.")]
    ResultTooBig,
    #[error("The room did not export that: {0}.")]
    RoomNotExported(String),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Job(#[from] JobError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error(transparent)]
    Round(#[from] BadRound),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Snippet(#[from] SnippetError),
    #[error(transparent)]
    Course(#[from] CourseError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Read(#[from] ReadError),
}

/// What is wrong with a line of the editor's params.
#[derive(Debug, thiserror::Error)]
pub enum ParamLineError {
    #[error("write it as name = value, value")]
    NoEqualsSign,
    #[error("this param is already declared")]
    Repeated,
    #[error(transparent)]
    Value(ParamError),
}
