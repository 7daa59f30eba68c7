//! The working tree, and the place of a revision's tree in our cache.

use crate::cargo;
use crate::git::is_ignored;
use crate::paths::tidied;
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
        let by_name =
            self.up_from(suite_dir).flat_map(|dir| configuration_files().map(|file| dir.join(file)));
        // Cargo reports a broken file itself, if the suite is Rust's at all.
        let of_cargo = cargo::config::files(suite_dir).into_iter().flatten().map(|file| tidied(&file.path));
        for path in by_name.chain(of_cargo.filter(|path| path.starts_with(&self.working))) {
            if path.is_file() && is_ignored(&self.working, &path) {
                link_unless_there(&path, &self.on_old_side(&path))?;
            }
        }
        Ok(())
    }
}
