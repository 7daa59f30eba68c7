//! The file that lets a room outlive its command: a line of JSON for its header, and one for each event.

use crate::error::Refusal;
use serde::{Deserialize, Serialize};
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use tickbench_exchange::room::{PresenterAction, Submission};

pub const FORMAT: &str = "tickbench-room";
pub const VERSION: u32 = 1;
/// Only its owner may read the journal, since it holds the room's secrets.
#[cfg(unix)]
const PRIVATE_MODE: u32 = 0o600;

/// Why a file cannot be used as a room's journal.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("it cannot be opened: {0}")]
    CannotOpen(io::Error),
    #[error("another `tickbench room` has it open")]
    InUse,
    #[error("it is not a room's journal")]
    NotAJournal,
    #[error("it is from a newer version of tickbench")]
    Newer,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What stays the same across restarts, so that the URLs that people hold still work.
#[derive(Clone, Serialize, Deserialize)]
pub struct JournalHeader {
    pub format: String,
    pub version: u32,
    pub opened_unix_ms: u64,
    pub attendee_secret: String,
    pub presenter_secret: String,
    pub port: u16,
    pub suite_checksum: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    /// An attendee's number, from 0, and their device's secret.
    #[serde(rename = "seated")]
    Admitted(usize, String),
    /// A device that joined and took the next free number. Only journals of earlier releases have this.
    Joined(String),
    #[serde(rename = "did")]
    Submitted(usize, Submission),
    #[serde(rename = "directed")]
    Presented(PresenterAction),
}

/// A line of the journal.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub event: Event,
    #[serde(flatten)]
    pub sender: Sender,
}

/// Who sent an event. Journals of earlier releases do not say.
#[derive(Default, Serialize, Deserialize)]
pub struct Sender {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The number that the page gave its message. A later message has a higher one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<u64>,
}

pub struct Journal {
    file: File,
    pub path: PathBuf,
    pub length_bytes: u64,
    /// The numbers of the lines that could not be read. They stay in the file.
    pub damaged_lines: Vec<usize>,
}

impl Journal {
    /// Opens or makes the file, and hands each event in it to `replay`. A new one has no header yet.
    pub fn open(
        path: &Path,
        replay: impl FnMut(Entry) -> Result<(), Refusal>,
    ) -> Result<(Journal, Option<JournalHeader>), JournalError> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, PRIVATE_MODE);
        let file =
            options.read(true).write(true).create(true).open(path).map_err(JournalError::CannotOpen)?;
        file.try_lock().map_err(|_| JournalError::InUse)?;
        let mut journal = Journal { file, path: path.to_owned(), length_bytes: 0, damaged_lines: Vec::new() };
        let header = journal.read(replay)?;
        #[cfg(unix)]
        journal.file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(PRIVATE_MODE))?;
        Ok((journal, header))
    }

    fn read(
        &mut self,
        mut replay: impl FnMut(Entry) -> Result<(), Refusal>,
    ) -> Result<Option<JournalHeader>, JournalError> {
        let (mut header, mut reader, mut line) = (None, BufReader::new(&self.file), Vec::new());
        let (mut is_ours, mut ends_its_line) = (false, true);
        for number in 1.. {
            line.clear();
            if reader.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let text = String::from_utf8_lossy(&line);
            let text = text.trim_start_matches('\u{FEFF}').trim();
            let is_understood = match serde_json::from_str(text) {
                Ok(entry) => replay(entry).is_ok(),
                Err(_) => read_header(text)?.map(|found| header.get_or_insert(found)).is_some(),
            };
            is_ours |= is_understood;
            if !is_understood && is_ours && !line.ends_with(b"\n") {
                // The command was killed while it wrote this, so its sender was never answered.
                break;
            } else if !is_understood && !text.is_empty() {
                self.damaged_lines.push(number);
            }
            self.length_bytes += line.len() as u64;
            ends_its_line = line.ends_with(b"\n");
        }
        if !is_ours && !self.damaged_lines.is_empty() {
            return Err(JournalError::NotAJournal);
        }
        self.file.set_len(self.length_bytes)?;
        if !ends_its_line {
            self.write("\n")?;
        }
        Ok(header)
    }

    /// Returns the length of the line. It is safe from a power cut only once the file has been synced.
    pub fn append(&mut self, entry: &impl Serialize) -> io::Result<u64> {
        self.write(&(serde_json::to_string(entry)? + "\n"))
    }

    /// If a write fails half way, the next one overwrites what it left.
    fn write(&mut self, text: &str) -> io::Result<u64> {
        std::io::Seek::seek(&mut self.file, std::io::SeekFrom::Start(self.length_bytes))?;
        self.file.write_all(text.as_bytes())?;
        self.length_bytes += text.len() as u64;
        Ok(text.len() as u64)
    }

    /// The same file, to be synced while others write to it.
    pub fn handle(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    pub fn describe_write_error(&self, error: &io::Error) -> String {
        format!("cannot write {}: {error}", self.path.display())
    }
}

fn read_header(line: &str) -> Result<Option<JournalHeader>, JournalError> {
    let found: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    let is_newer = found["version"].as_u64().is_some_and(|version| version > VERSION.into());
    if found["format"] == FORMAT && is_newer {
        return Err(JournalError::Newer);
    }
    Ok(serde_json::from_value(found).ok().filter(|header: &JournalHeader| header.format == FORMAT))
}
