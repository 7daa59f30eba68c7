//! The one place where a user's file becomes something else.

use crate::import;
use crate::text::{decode, json_error};
use serde::Deserialize;
use tickbench_model::record::{RECORD_FORMAT, RECORD_VERSION, Record};
use tickbench_model::snippet::Snippet;

const RECORD_MARK: &str = "\"tickbench-record\"";

/// About ten million samples.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

pub fn too_big(name: &str) -> String {
    format!("{name}: a file may hold at most {} MiB", MAX_FILE_BYTES >> 20)
}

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

pub fn kind_of(name: &str, text: &str) -> Result<Kind, String> {
    let start = text.trim_start();
    let after_bracket = start.strip_prefix('[').map(str::trim_start);
    if start.is_empty() {
        Err("the file is empty".into())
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
        Err("this is not a tickbench record, snippet or link, JMH's JSON or CSV, or a criterion folder"
            .into())
    }
}

/// A record's text without the comment or code fence that it may have been pasted in.
pub fn bare_record(text: &str) -> &str {
    let is_bare = text.trim_start().starts_with('{') && text.trim_end().ends_with('}');
    let around_mark = || text.get(text[..text.find(RECORD_MARK)?].rfind('{')?..=text.rfind('}')?);
    if is_bare { text } else { around_mark().unwrap_or(text) }
}

pub fn read_record(text: &str) -> Result<Record, String> {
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
        Err(_) => serde_json::from_slice(text.as_bytes()).map_err(|error| json_error(WHAT, &error))?,
    };
    if header.format.as_deref() != Some(RECORD_FORMAT) {
        return Err(match header.results {
            Some(_) => {
                "this is the summary that --format json prints, not a record: save one with --out".into()
            }
            None => format!("this JSON is not {WHAT}. For criterion's results, give the whole folder"),
        });
    }
    if let Some(newer) = header.version.filter(|&version| version > RECORD_VERSION) {
        return Err(format!("this record is from a newer version of tickbench (record format {newer})"));
    }
    let mut record = parsed.map_err(|error| {
        json_error(WHAT, &error) + ". If a later release of tickbench wrote it, open it there"
    })?;
    record.validate().map_err(|cause| format!("this record is damaged: {cause}"))?;
    record.fill_in_sides();
    Ok(record)
}

pub fn write_record(record: &Record) -> String {
    serde_json::to_string(record).expect("a record is plain data") + "\n"
}

pub fn read_snippet(bytes: &[u8]) -> Result<Snippet, String> {
    Snippet::from_toml(&decode(bytes)?)
}
