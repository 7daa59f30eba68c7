//! Lets a search go on after Ctrl-C. The same answers lead it to the same questions, so the answers are all that is kept.

use super::bench::{Bench, Remarks};
use super::lab::{Built, Lab, Question};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use tickbench_analysis::Evidence;
use tickbench_model::history::CaseId;
use tickbench_os::say;

#[derive(Serialize, Deserialize)]
enum Entry {
    Built(usize, Built, Remarks),
    Compared(Question, Vec<(CaseId, Evidence)>, Remarks),
}

pub struct Journalled<'a> {
    bench: Bench<'a>,
    path: PathBuf,
    file: File,
    earlier: VecDeque<Entry>,
}

impl<'a> Journalled<'a> {
    pub fn open(bench: Bench<'a>, path: PathBuf) -> Result<Journalled<'a>> {
        let text = fs::read_to_string(&path).unwrap_or_default();
        let earlier: VecDeque<Entry> =
            text.lines().map_while(|line| serde_json::from_str(line).ok()).collect();
        if !earlier.is_empty() {
            say!("Going on from where this search was stopped.");
        }
        Ok(Journalled { bench, file: File::create(&path)?, path, earlier })
    }

    /// The next search for the same starts afresh.
    pub fn finish(self) -> Remarks {
        let _ = fs::remove_file(&self.path);
        self.bench.remarks
    }

    fn note(&mut self, entry: &Entry) -> Result<()> {
        Ok(self.file.write_all((serde_json::to_string(entry)? + "\n").as_bytes())?)
    }
}

impl Lab for Journalled<'_> {
    fn build(&mut self, commit: usize) -> Result<Built> {
        let built = match self.earlier.pop_front() {
            // What failed may have lacked only the network, so it is tried again.
            Some(Entry::Built(earlier, built @ Built::Code { .. }, remarks)) if earlier == commit => {
                self.bench.remarks = remarks;
                built
            }
            _ => self.bench.build(commit)?,
        };
        self.note(&Entry::Built(commit, built.clone(), self.bench.remarks.clone()))?;
        Ok(built)
    }

    fn compare(&mut self, question: &Question) -> Result<Vec<(CaseId, Evidence)>> {
        let found = match self.earlier.pop_front() {
            Some(Entry::Compared(earlier, found, remarks)) if earlier.is_like(question) => {
                self.bench.remarks = remarks;
                found
            }
            _ => self.bench.compare(question)?,
        };
        self.note(&Entry::Compared(question.clone(), found.clone(), self.bench.remarks.clone()))?;
        Ok(found)
    }
}
