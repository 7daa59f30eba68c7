//! The file that lets a room outlive its command: a line of JSON for its opening, and one for each event.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use tickbench_exchange::room::{Deed, Direction};

pub const FORMAT: &str = "tickbench-room";
pub const VERSION: u32 = 1;

/// What stays the same across restarts, so that the URLs that people hold still work.
#[derive(Clone, Serialize, Deserialize)]
pub struct Opening {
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
    /// By its secret. Attendees are numbered from 0 in the order that they joined.
    Joined(String),
    Did(usize, Deed),
    Directed(Direction),
}

pub struct Journal {
    file: File,
    pub length_bytes: u64,
}

impl Journal {
    /// Opens or makes the file, and hands each event in it to `replay`. A new one has no opening yet.
    pub fn open(
        path: &Path,
        replay: impl FnMut(Event) -> Result<(), String>,
    ) -> Result<(Journal, Option<Opening>)> {
        let mut options = OpenOptions::new();
        // It holds the secrets.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).write(true).create(true).open(path).context("it cannot be opened")?;
        file.try_lock().map_err(|_| anyhow!("another `tickbench room` has it open"))?;
        let mut journal = Journal { file, length_bytes: 0 };
        let opening = journal.read(replay)?;
        Ok((journal, opening))
    }

    fn read(&mut self, mut replay: impl FnMut(Event) -> Result<(), String>) -> Result<Option<Opening>> {
        let (mut opening, mut reader, mut line) = (None, BufReader::new(&self.file), Vec::new());
        for number in 1.. {
            line.clear();
            if reader.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let text = String::from_utf8_lossy(&line);
            let text = text.trim_start_matches('\u{FEFF}').trim();
            if opening.is_none() && !text.is_empty() {
                opening = Some(read_opening(text)?);
            } else if !text.is_empty() {
                match serde_json::from_str(text) {
                    Ok(event) => {
                        replay(event).map_err(|cause| anyhow!("line {number} is damaged: {cause}"))?
                    }
                    // The command was killed while it wrote this, so its sender was never answered.
                    Err(_) if !line.ends_with(b"\n") => break,
                    Err(cause) => bail!("line {number} is damaged: {cause}"),
                }
            }
            self.length_bytes += line.len() as u64;
            if !line.ends_with(b"\n") {
                (&self.file).write_all(b"\n")?;
                self.length_bytes += 1;
            }
        }
        self.file.set_len(self.length_bytes)?;
        Ok(opening)
    }

    /// Returns the length of the line. One that was written in part is overwritten by the next.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<u64> {
        let line = serde_json::to_string(entry)? + "\n";
        std::io::Seek::seek(&mut self.file, std::io::SeekFrom::Start(self.length_bytes))?;
        self.file.write_all(line.as_bytes()).context("the room cannot write its journal")?;
        self.length_bytes += line.len() as u64;
        Ok(line.len() as u64)
    }
}

fn read_opening(line: &str) -> Result<Opening> {
    let found: serde_json::Value = serde_json::from_str(line).unwrap_or_default();
    ensure!(found["format"] == FORMAT, "it is not a room's journal");
    ensure!(found["version"] == VERSION, "it is from a newer version of tickbench");
    serde_json::from_value(found).context("its first line is damaged")
}
