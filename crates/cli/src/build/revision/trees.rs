//! The working tree, and the place of a revision's tree in our cache.

use crate::build::git::is_ignored;
use crate::build::mirror;
use anyhow::Result;
use std::fs;
use std::path::{Component, Path, PathBuf};

pub const TOOLCHAIN_FILES: [&str; 2] = ["rust-toolchain", "rust-toolchain.toml"];
/// Tools look for these in a folder and in those above it.
const CONFIGURATION_FILES: [&str; 6] =
    [".cargo/config", ".cargo/config.toml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".env"];

pub struct Trees {
    /// The top of the working tree.
    pub working: PathBuf,
    /// The top of the revision's tree.
    pub old: PathBuf,
    /// Stands for the file system's root, so that the old tree has the same folders above it.
    root: PathBuf,
}

fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}

impl Trees {
    pub fn new(working: PathBuf, root: PathBuf) -> Trees {
        Trees { old: below(&root, &working), working, root }
    }

    /// What stands for a path of the working tree, or of a folder above it. Any other stands for itself.
    pub fn on_old_side(&self, path: &Path) -> PathBuf {
        if path.starts_with(&self.working) || self.working.starts_with(path) {
            below(&self.root, path)
        } else {
            path.to_owned()
        }
    }

    /// The folders from `dir` up to the top of the working tree.
    pub fn up_from<'a>(&'a self, dir: &'a Path) -> impl Iterator<Item = &'a Path> {
        dir.ancestors().take_while(|dir| dir.starts_with(&self.working))
    }

    /// Gives the old tree all that lies beside and above the working tree: configuration, packages and data.
    pub fn link_surroundings(&self) -> Result<()> {
        for (inner, dir) in self.working.ancestors().zip(self.working.ancestors().skip(1)) {
            let ours = self.on_old_side(dir);
            fs::create_dir_all(&ours)?;
            for stale in ours.read_dir()?.flatten().map(|entry| entry.path()).filter(|path| !path.exists()) {
                mirror::remove(&stale)?;
            }
            for entry in dir.read_dir().into_iter().flatten().flatten() {
                let (theirs, name) = (entry.path(), entry.file_name());
                // Cargo finds these by itself, and would apply their flags twice.
                let is_found_anyway = name == ".cargo"
                    && (self.root.starts_with(dir) || theirs == tickbench_toolchain::cargo_home());
                // On Windows a file is copied and not linked, which only configuration is worth.
                let is_wanted =
                    cfg!(unix) || theirs.is_dir() || configuration_files().any(|file| name == file);
                // git would take the old tree for part of that repository.
                if theirs != inner && is_wanted && !is_found_anyway && name != ".git" {
                    link_unless_there(&theirs, &ours.join(name))?;
                }
            }
        }
        Ok(())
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

fn configuration_files() -> impl Iterator<Item = &'static str> {
    CONFIGURATION_FILES.into_iter().chain(TOOLCHAIN_FILES)
}

fn link_unless_there(original: &Path, link: &Path) -> std::io::Result<()> {
    if link.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    mirror::link(original, link)
}
