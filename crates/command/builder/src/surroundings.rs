//! Mirrors the folders above one of the user's, so that `..` in our copy of it leads to the same files.

use crate::mirror;
use anyhow::Result;
use std::fs;
use std::path::{Component, Path, PathBuf};

pub const TOOLCHAIN_FILES: [&str; 2] = ["rust-toolchain", "rust-toolchain.toml"];
/// Tools look for these in a folder and in those above it.
const CONFIGURATION_FILES: [&str; 6] =
    [".cargo/config", ".cargo/config.toml", ".npmrc", ".yarnrc", ".yarnrc.yml", ".env"];

pub struct MirroredParents {
    /// The user's folder.
    original: PathBuf,
    /// Where its copy goes.
    pub inner: PathBuf,
    /// Stands for the file system's root, so that the copy has the same folders above it.
    root: PathBuf,
}

fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}

impl MirroredParents {
    pub fn new(original: PathBuf, root: PathBuf) -> MirroredParents {
        MirroredParents { inner: below(&root, &original), original, root }
    }

    /// Where a path in or above the user's folder lies in the mirror. Any other path is returned unchanged.
    pub fn counterpart(&self, path: &Path) -> PathBuf {
        if path.starts_with(&self.original) || self.original.starts_with(path) {
            below(&self.root, path)
        } else {
            path.to_owned()
        }
    }

    /// Gives the copy all that lies beside and above the user's folder: configuration, packages and data.
    pub fn link(&self) -> Result<()> {
        for (inner, dir) in self.original.ancestors().zip(self.original.ancestors().skip(1)) {
            let ours = self.counterpart(dir);
            fs::create_dir_all(&ours)?;
            for stale in ours.read_dir()?.flatten().map(|entry| entry.path()).filter(|path| !path.exists()) {
                mirror::remove(&stale)?;
            }
            for entry in dir.read_dir().into_iter().flatten().flatten() {
                let (theirs, name) = (entry.path(), entry.file_name());
                // Cargo finds these by itself, and would apply their flags twice.
                let is_found_anyway = name == ".cargo"
                    && (self.root.starts_with(dir) || theirs == tickbench_installer::cargo_home());
                // On Windows files are copied and not linked, so only configuration files are taken.
                let is_wanted =
                    cfg!(unix) || theirs.is_dir() || configuration_files().any(|file| name == file);
                // git would take the copy for part of that repository.
                if theirs != inner && is_wanted && !is_found_anyway && name != ".git" {
                    link_unless_there(&theirs, &ours.join(name))?;
                }
            }
        }
        Ok(())
    }
}

pub fn configuration_files() -> impl Iterator<Item = &'static str> {
    CONFIGURATION_FILES.into_iter().chain(TOOLCHAIN_FILES)
}

pub fn link_unless_there(original: &Path, link: &Path) -> std::io::Result<()> {
    if link.symlink_metadata().is_ok() {
        return Ok(());
    }
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    mirror::link(original, link)
}
