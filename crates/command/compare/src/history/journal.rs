//! Lets a search go on after Ctrl-C. The same answers lead it to the same questions, so the answers are all that is kept.
//! The file is only added to, so no number of kills loses one.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use tickbench_os::say;

pub struct Journal {
    path: PathBuf,
    file: File,
    /// Questions and their answers, which have not been asked for again yet.
    earlier: Vec<(String, Value)>,
}

impl Journal {
    pub fn open(path: PathBuf) -> Result<Journal> {
        let bytes = fs::read(&path).unwrap_or_default();
        let lines = bytes.split(|&byte| byte == b'\n');
        let earlier: Vec<_> = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        if !earlier.is_empty() {
            say!("Going on from where this search was stopped.");
        }
        Ok(Journal { file: File::options().create(true).append(true).open(&path)?, path, earlier })
    }

    /// Each answer is given once, since a question that is asked again wants fresh forks.
    pub fn earlier_answer<Answer: DeserializeOwned>(&mut self, question: &str) -> Option<Answer> {
        let position = self.earlier.iter().position(|(asked, _)| asked == question)?;
        serde_json::from_value(self.earlier.remove(position).1).ok()
    }

    pub fn add(&mut self, question: &str, answer: &impl Serialize) -> Result<()> {
        // A kill may have cut the last line short.
        let line = format!("\n{}", serde_json::to_string(&(question, answer))?);
        Ok(self.file.write_all(line.as_bytes())?)
    }

    /// The next search for the same starts afresh.
    pub fn remove(self) {
        drop(self.file);
        let _ = fs::remove_file(&self.path);
    }
}
