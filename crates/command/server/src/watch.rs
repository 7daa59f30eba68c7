//! Notices edits to a suite. The system tells us of them, so nothing is read while a run is measured.

use anyhow::{Context, Result};
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use tickbench_os::say;

pub struct Watch {
    /// A snippet file or a crate's folder.
    suite: PathBuf,
    watcher: RecommendedWatcher,
    events: mpsc::Receiver<notify::Result<Event>>,
}

impl Watch {
    pub fn start(path: &Path) -> Result<Watch> {
        let mut suite = path.canonicalize()?;
        if suite.ends_with("Cargo.toml") {
            suite.pop();
        }
        let (sender, events) = mpsc::channel();
        let mut watch = Watch { suite, watcher: notify::recommended_watcher(sender)?, events };
        watch.subscribe().with_context(|| format!("cannot watch {}", path.display()))?;
        Ok(watch)
    }

    /// Folder by folder, because `target` alone can exhaust the system's watches.
    fn subscribe(&mut self) -> Result<()> {
        if let Some(folder) = self.suite.parent().filter(|_| !self.suite.is_dir()) {
            // Editors replace a file to save it, which only its folder sees.
            return Ok(self.watcher.watch(folder, RecursiveMode::NonRecursive)?);
        }
        let entries = walkdir::WalkDir::new(&self.suite).into_iter();
        let sources = entries.filter_entry(|entry| entry.depth() == 0 || is_source(entry.file_name()));
        for folder in sources.flatten().filter(|entry| entry.file_type().is_dir()) {
            self.watcher.watch(folder.path(), RecursiveMode::NonRecursive)?;
        }
        Ok(())
    }

    /// Whether a source has changed since the last call.
    pub fn has_changed(&mut self) -> bool {
        let writes = self.events.try_iter().flatten().filter(|event| !event.kind.is_access());
        let paths: Vec<PathBuf> = writes.flat_map(|event| event.paths).collect();
        let has_changed = paths.iter().any(|path| is_in_suite(path, &self.suite));
        // There may be new folders.
        if has_changed && let Err(error) = self.subscribe() {
            say!("Some edits may go unnoticed: {error:#}");
        }
        has_changed
    }
}

fn is_in_suite(path: &Path, suite: &Path) -> bool {
    path.strip_prefix(suite).is_ok_and(|below| below.iter().all(is_source))
}

fn is_source(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    !name.starts_with('.') && !["target", "Cargo.lock", "node_modules"].contains(&&*name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_build_writes_is_no_edit() {
        let counts = |path: &str, suite: &str| is_in_suite(Path::new(path), Path::new(suite));
        assert!(counts("/.work/mine/src/main.rs", "/.work/mine"));
        assert!(counts("/work/sort.toml", "/work/sort.toml"));
        for path in ["/mine/target/release/mine", "/mine/Cargo.lock", "/mine/src/.main.rs.swp", "/other/a.rs"]
        {
            assert!(!counts(path, "/mine"), "{path}");
        }
    }
}
