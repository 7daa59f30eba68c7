//! Why a user's file cannot be read.

use crate::link::LinkError;
use tickbench_model::snippet::SnippetError;
use tickbench_model::validation::BadRecord;

/// About ten million samples.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("{name}: {cause}")]
    InFile { name: String, cause: Box<ReadError> },
    #[error("line {line}: {cause}")]
    OnLine { line: u64, cause: Box<ReadError> },
    #[error("it is missing")]
    Missing,
    #[error("the file is empty")]
    Empty,
    #[error("a file may hold at most {} MiB", MAX_FILE_BYTES >> 20)]
    TooBig,
    #[error("this is not UTF-8 text: save it as UTF-8")]
    NotUtf8,
    #[error("this is not a tickbench record, snippet or link, JMH's JSON or CSV, or a criterion folder")]
    UnknownKind,
    #[error("this holds code, not results: run it first")]
    IsCode,
    #[error("the file is cut short at line {line}")]
    JsonCutShort { line: usize },
    #[error("this is not valid JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("this is not {expected}: {cause}")]
    OtherJson { expected: &'static str, cause: serde_json::Error },
    #[error("this is the summary that --format json prints, not a record: save one with --out")]
    IsSummary,
    #[error("this JSON is not a tickbench record. For criterion's results, give the whole folder")]
    NotARecord,
    #[error("this record is from a newer version of tickbench (record format {0})")]
    NewerRecord(u32),
    #[error("{0}. If a later release of tickbench wrote it, open it there")]
    MayBeNewerRecord(Box<ReadError>),
    #[error("this record is damaged: {0}")]
    DamagedRecord(BadRecord),
    #[error("this record is damaged: the figures of {device} are out of bounds")]
    DamagedRoomRecord { device: String },
    #[error(transparent)]
    Snippet(#[from] SnippetError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error(transparent)]
    Import(#[from] ImportError),
}

/// What is wrong in another tool's results.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("there is no result of {tool} in it")]
    NoResults { tool: String },
    #[error("\"{0}\" is not one of JMH's modes")]
    UnknownMode(String),
    #[error("{benchmark}: the unit \"{unit}\" is neither a time nor a rate")]
    UnknownUnit { benchmark: String, unit: String },
    #[error("there is no header with Benchmark and Score")]
    NoHeader,
    #[error("the header has no column \"{0}\"")]
    MissingColumn(&'static str),
    #[error("the file is cut short inside its last row")]
    LastRowCutShort,
    #[error(
        "{cells} cells under a header of {columns}: the row is cut short, or a number's comma is not quoted"
    )]
    CellCount { cells: usize, columns: usize },
    #[error("this row has no unit, so it is not one of JMH's results")]
    NoUnit,
    #[error("\"{0}\" may be a fraction or thousands: save the scores with more decimals, or as JSON")]
    AmbiguousNumber(String),
    #[error("\"{text}\" is not a number with \"{decimal_mark}\" as its decimal mark")]
    BadDecimal { text: String, decimal_mark: char },
    #[error("\"{0}\" is not a number")]
    NotANumber(String),
    #[error("its iteration counts and times do not pair up")]
    UnpairedSamples,
}

impl ReadError {
    pub fn in_file(self, name: &str) -> ReadError {
        ReadError::InFile { name: name.into(), cause: self.into() }
    }

    /// Why JSON did not parse as what was expected.
    pub(crate) fn of_json(expected: &'static str, cause: serde_json::Error) -> ReadError {
        match cause.classify() {
            serde_json::error::Category::Eof => ReadError::JsonCutShort { line: cause.line() },
            serde_json::error::Category::Data => ReadError::OtherJson { expected, cause },
            _ => ReadError::NotJson(cause),
        }
    }
}
