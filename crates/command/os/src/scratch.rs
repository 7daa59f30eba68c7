//! A temporary folder that goes even if the command is killed.

use crate::files;
use crate::watchdog::{Leftover, Watched};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub const PREFIX: &str = files::TEMP_PREFIX;

pub struct Scratch {
    path: PathBuf,
    is_kept: bool,
    _watched: Watched,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> Result<Scratch> {
        Scratch::named_in(PREFIX, parent)
    }

    pub fn named_in(prefix: &str, parent: &Path) -> Result<Scratch> {
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent);
        let folder = folder.with_context(|| format!("cannot make a folder in {}", parent.display()))?;
        Ok(Scratch::at(folder.keep()))
    }

    /// For a file or folder that the caller is about to make. Nothing of the user's may be there.
    pub fn at(path: PathBuf) -> Scratch {
        Scratch { _watched: Watched::new(Leftover::Path(path.clone().into())), path, is_kept: false }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn keep(mut self) -> PathBuf {
        self.is_kept = true;
        self.path.clone()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_kept {
            files::remove(&self.path);
        }
    }
}
