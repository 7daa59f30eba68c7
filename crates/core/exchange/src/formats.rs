//! The one place where a user's file becomes something else.

use crate::read_error::ReadError;
use crate::text::decode;
use crate::{import, older_records};
use serde::Deserialize;
use tickbench_model::record::{RECORD_FORMAT, RECORD_VERSION, Record};
use tickbench_model::snippet::Snippet;

const RECORD_MARK: &str = "\"tickbench-record\"";

/// What a file holds, by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Record,
    JmhJson,
    JmhCsv,
    Link,
    Snippet,
}

pub fn is_wasm(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\0asm")
}

pub fn kind_of(name: &str, text: &str) -> Result<Kind, ReadError> {
    let start = text.trim_start();
    let after_bracket = start.strip_prefix('[').map(str::trim_start);
    if start.is_empty() {
        Err(ReadError::Empty)
    } else if crate::file_marks::fragment_in(text).is_some() {
        Ok(Kind::Link)
    } else if start.starts_with('{') {
        Ok(Kind::Record)
    } else if name.to_ascii_lowercase().ends_with(".toml") || text.contains("[[case]]") {
        Ok(Kind::Snippet)
    } else if text.contains(RECORD_MARK) {
        Ok(Kind::Record)
    } else if after_bracket.is_some_and(|rest| rest.is_empty() || rest.starts_with(['{', ']'])) {
        Ok(Kind::JmhJson)
    } else if crate::link::looks_like_link(text) || !crate::link::links_in(text).is_empty() {
        Ok(Kind::Link)
    } else if import::jmh_csv::header_of(text).is_some() {
        Ok(Kind::JmhCsv)
    } else {
        Err(ReadError::UnknownKind)
    }
}

/// A record's text without the comment or code fence that it may have been pasted in.
pub fn bare_record(text: &str) -> &str {
    let is_bare = text.trim_start().starts_with('{') && text.trim_end().ends_with('}');
    let around_mark = || text.get(text[..text.find(RECORD_MARK)?].rfind('{')?..=text.rfind('}')?);
    if is_bare { text } else { around_mark().unwrap_or(text) }
}

pub fn read_record(text: &str) -> Result<Record, ReadError> {
    #[derive(Deserialize)]
    struct Header {
        format: Option<String>,
        version: Option<u32>,
        results: Option<serde::de::IgnoredAny>,
    }
    const WHAT: &str = "a tickbench record";
    let parsed: Result<Record, _> = serde_json::from_slice(text.as_bytes());
    // A newer record may not parse at all, and must still be named as what it is.
    let header = match &parsed {
        Ok(record) => {
            Header { format: Some(record.format.clone()), version: Some(record.version), results: None }
        }
        Err(_) => serde_json::from_slice(text.as_bytes()).map_err(|error| ReadError::of_json(WHAT, error))?,
    };
    if header.format.as_deref() != Some(RECORD_FORMAT) {
        return Err(if header.results.is_some() { ReadError::IsSummary } else { ReadError::NotARecord });
    }
    if let Some(newer) = header.version.filter(|&version| version > RECORD_VERSION) {
        return Err(ReadError::NewerRecord(newer));
    }
    let mut record =
        parsed.map_err(|error| ReadError::MayBeNewerRecord(ReadError::of_json(WHAT, error).into()))?;
    record.validate().map_err(ReadError::DamagedRecord)?;
    older_records::bring_up_to_date(&mut record);
    Ok(record)
}

pub fn write_record(record: &Record) -> String {
    serde_json::to_string(record).expect("a record is plain data") + "\n"
}

pub fn read_snippet(bytes: &[u8]) -> Result<Snippet, ReadError> {
    Ok(Snippet::from_toml(&decode(bytes)?)?)
}
