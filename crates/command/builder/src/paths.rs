//! Paths as text.

use std::path::{Component, Path, PathBuf};

/// Resolves `..` in the path's text without following links, as cargo does.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}
