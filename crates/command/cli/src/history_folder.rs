//! A folder of records of runs over commits. Each run adds a file of its own and changes none, so jobs that run at
//! once lose nothing, here or when git merges their work.

use crate::output::read_record;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_builder::door::ClearedRecord;
use tickbench_model::record::Record;
use tickbench_network::http::new_token;
use tickbench_os::{files, say};
use tickbench_report::render::printable;
use tickbench_report::summary::Report;

#[derive(Default)]
pub struct Folder {
    /// In the order of their making.
    pub records: Vec<Record>,
    /// One for each file that was left out.
    notes: Vec<String>,
}

impl Folder {
    pub fn read(dir: &Path) -> Folder {
        let mut folder = Folder::default();
        let entries = walkdir::WalkDir::new(dir).max_depth(1).sort_by_file_name().into_iter().flatten();
        let is_json =
            |path: &PathBuf| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
        for path in entries.map(walkdir::DirEntry::into_path).filter(is_json) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            match read_record(&path) {
                Ok(record) if record.history.is_some() => folder.records.push(record),
                Ok(_) => folder.notes.push(format!("{name} is left out: it is not of a run over commits.")),
                Err(error) => folder.notes.push(format!("{name} is left out: {}.", error.root_cause())),
            }
        }
        folder.records.sort_by_key(|record| record.started_unix_ms);
        folder
    }

    pub fn first_loss(&self) -> &str {
        self.notes.first().map_or("", String::as_str)
    }

    /// Says what was left out, there and on stderr.
    pub fn note_losses(&self, report: &mut Report) {
        self.notes.iter().for_each(|note| say!("{}", printable(note)));
        report.document.context.extend(self.notes.iter().cloned());
        report.summary.notes.extend(self.notes.iter().cloned());
    }
}

pub fn check_writable(dir: &Path) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot make {}", dir.display()))?;
    files::check_writable(&dir.join(new_token()))
}

pub fn add(dir: &Path, record: &ClearedRecord) -> Result<()> {
    let newest = record
        .history
        .iter()
        .flat_map(|history| &history.commits)
        .last()
        .context("the record has no commit")?;
    let path = dir.join(format!("{}-{}.json", newest.short_hash(), &new_token()[..12]));
    crate::destinations::save_record(&path, record)?;
    say!("Added {}", path.display());
    Ok(())
}
