//! The working tree, and the place of a revision's tree in our cache.

use crate::git::is_ignored;
use crate::surroundings::{MirroredParents, configuration_files, link_unless_there};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Trees {
    /// The top of the working tree.
    pub working: PathBuf,
    /// The top of the revision's tree.
    pub old: PathBuf,
    pub surroundings: MirroredParents,
}

impl Trees {
    pub fn new(working: PathBuf, root: PathBuf) -> Trees {
        let surroundings = MirroredParents::new(working.clone(), root);
        Trees { old: surroundings.inner.clone(), working, surroundings }
    }

    pub fn on_old_side(&self, path: &Path) -> PathBuf {
        self.surroundings.counterpart(path)
    }

    /// The folders from `dir` up to the top of the working tree.
    pub fn up_from<'a>(&'a self, dir: &'a Path) -> impl Iterator<Item = &'a Path> {
        dir.ancestors().take_while(|dir| dir.starts_with(&self.working))
    }

    /// Configuration that git ignores belongs to the machine and not to a revision, so both sides have it.
    pub fn link_ignored_configuration(&self, suite_dir: &Path) -> Result<()> {
        for path in self.up_from(suite_dir).flat_map(|dir| configuration_files().map(|file| dir.join(file))) {
            if path.is_file() && is_ignored(&self.working, &path) {
                link_unless_there(&path, &self.on_old_side(&path))?;
            }
        }
        Ok(())
    }
}
