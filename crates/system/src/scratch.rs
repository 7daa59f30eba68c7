//! A temporary folder that goes even if the command is killed.

use crate::process::Process;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub const PREFIX: &str = "tickbench-";

pub struct Scratch {
    folder: tempfile::TempDir,
    cleaner: Option<Process>,
}

/// Starts a shell that removes the folder when its input closes. That also happens if we are killed, when nothing is
/// dropped.
fn cleaner(folder: &Path, process_group: Option<u32>) -> Result<Option<Process>> {
    const SCRIPT: &str = r#"read -r _; [ -z "$2" ] || kill -KILL "-$2"; sleep 1; rm -rf "$1""#;
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", SCRIPT, "sh"]).arg(folder).args(process_group.map(|id| id.to_string()));
    Ok(cfg!(unix).then(|| Process::spawn(shell, std::time::Duration::ZERO)).transpose()?)
}

impl Scratch {
    pub fn new_in(parent: &Path) -> Result<Scratch> {
        Scratch::named_in(PREFIX, parent)
    }

    pub fn named_in(prefix: &str, parent: &Path) -> Result<Scratch> {
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent);
        let folder = folder.with_context(|| format!("cannot make a folder in {}", parent.display()))?;
        Ok(Scratch { cleaner: cleaner(folder.path(), None)?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// For a process that writes here, and would not end with us by itself.
    pub fn ends_with_us(&mut self, user: &Process) -> Result<()> {
        self.cleaner = cleaner(self.folder.path(), Some(user.id()))?;
        Ok(())
    }

    pub fn keep(self) -> PathBuf {
        self.folder.keep()
    }
}
