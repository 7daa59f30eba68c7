//! A baseline keeps built code, which reads the working tree's files. If one of those has changed, both sides would
//! time the new data, and the change would not show. So such a run is refused.

use anyhow::{Result, bail};
use std::collections::BTreeMap;
use std::fs::{File, FileTimes};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tickbench_builder::OpenedSuite;
use tickbench_builder::commits::Repository;
use tickbench_installer::CRC_32;

/// The files that are nearest to the suite come first.
const MOST_FILES: usize = 5_000;
/// These hold no benchmark's data, though a runtime may read them when it starts.
const OF_TOOLS: [&str; 8] = [
    "target",
    "node_modules",
    "package.json",
    "tsconfig.json",
    "deno.json",
    "deno.jsonc",
    "deno.lock",
    "bunfig.toml",
];
/// A longer file is known by its length and its start.
const MOST_READ_BYTES: u64 = 1 << 20;
/// A file's time of last reading is set to this, which the next reading then moves.
const LONG_AGO: Duration = Duration::from_secs(1_000_000_000);

/// Each file's length and checksum, by its path from the suite's folder.
pub type Checksums = BTreeMap<String, (u64, u32)>;

/// Of the files in the suite's folder, and then in the rest of its repository.
pub fn checksums(suite: &OpenedSuite) -> Checksums {
    let dir = suite.dir();
    let top = Repository::of(&dir).map_or(dir.clone(), |repository| repository.top);
    let mut paths = Vec::new();
    for (steps_up, folder) in dir.ancestors().take_while(|folder| folder.starts_with(&top)).enumerate() {
        let is_done = |path: &Path| dir.starts_with(path);
        let may_hold_data = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_of_a_tool = name.starts_with('.') || OF_TOOLS.contains(&&*name);
            entry.depth() == 0 || !is_of_a_tool && !is_done(entry.path())
        };
        let entries =
            walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(may_hold_data);
        for entry in entries.flatten().filter(|entry| entry.path().is_file()).take(MOST_FILES - paths.len()) {
            let below = entry.path().strip_prefix(folder).expect("it was found there");
            paths.push("../".repeat(steps_up) + &below.to_string_lossy());
        }
    }
    paths.into_iter().filter_map(|path| Some((path.clone(), checksum(&dir.join(path)).ok()?))).collect()
}

fn checksum(path: &Path) -> io::Result<(u64, u32)> {
    let (file, mut start) = (File::open(path)?, Vec::new());
    (&file).take(MOST_READ_BYTES).read_to_end(&mut start)?;
    Ok((file.metadata()?.len(), CRC_32.checksum(&start)))
}

/// The files that are new or changed since a baseline was saved, apart from those that were built into the new side.
#[derive(Default)]
pub struct ChangedFiles(Vec<ChangedFile>);

struct ChangedFile {
    name: String,
    path: PathBuf,
    modified: SystemTime,
}

impl ChangedFiles {
    pub fn since(saved: &Checksums, suite: &OpenedSuite) -> Result<ChangedFiles> {
        let (dir, mut changed) = (suite.dir(), Vec::new());
        // A baseline whose forks could read no file has no list.
        let present = if saved.is_empty() { Checksums::new() } else { checksums(suite) };
        for (name, _) in present.iter().filter(|(name, checksum)| saved.get(*name) != Some(checksum)) {
            let path = dunce::canonicalize(dir.join(name))?;
            if suite.builds.iter().any(|build| build.inputs.contains(&path)) {
                continue;
            }
            // Some disks do not note readings. A changed file then counts as read, and a new one as unread.
            let notes_readings = mark_unread(&path).and_then(|()| checksum(&path)).is_ok() && was_read(&path);
            if notes_readings && mark_unread(&path).is_ok() {
                changed.push(ChangedFile {
                    name: name.clone(),
                    modified: path.metadata()?.modified()?,
                    path,
                });
            } else if saved.contains_key(name) {
                bail!(
                    "{name} has changed since the baseline was saved, and this disk does not tell whether a benchmark reads it. {REMEDY}"
                );
            }
        }
        Ok(ChangedFiles(changed))
    }

    pub fn refuse_if_read(&self) -> Result<()> {
        for ChangedFile { name, path, modified } in &self.0 {
            // A benchmark may write its own input.
            let is_unwritten =
                path.metadata().and_then(|facts| facts.modified()).is_ok_and(|now| now == *modified);
            if is_unwritten && was_read(path) {
                bail!(
                    "{name} has changed since the baseline was saved, and was read during the run. Both sides would time the new version. {REMEDY}"
                );
            }
        }
        Ok(())
    }
}

const REMEDY: &str =
    "Compare with --against, which gives each side its own files, or save the baseline again";

fn mark_unread(path: &Path) -> io::Result<()> {
    // Windows sets times only through a handle that may write.
    let file = File::options().read(true).write(cfg!(windows)).open(path)?;
    file.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH + LONG_AGO))
}

fn was_read(path: &Path) -> bool {
    path.metadata()
        .and_then(|facts| facts.accessed())
        .is_ok_and(|time| time > SystemTime::UNIX_EPOCH + LONG_AGO)
}
