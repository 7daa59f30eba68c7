//! Writes out a commit's files. The working tree, its index and its `.git` stay as they are.

use crate::cache;
use crate::git::{git, printed, printed_paths};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

/// What a checked-out tree holds, as full paths.
#[derive(Default)]
pub struct Contents {
    pub files: Vec<PathBuf>,
    /// The files that are symbolic links.
    pub links: Vec<PathBuf>,
    /// Files that an earlier run left there, and that this commit does not have.
    pub leftovers: Vec<PathBuf>,
}

/// With an index of our own, git rewrites only the files that differ from the last revision written
/// out, so cargo rebuilds only those.
pub fn check_out(
    repository: &Path,
    hash: &str,
    tree: &Path,
    index_dir: &Path,
    contents: &mut Contents,
) -> Result<()> {
    fs::create_dir_all(tree)?;
    let git_dir = printed(git(repository).args(["rev-parse", "--absolute-git-dir"]))?;
    let in_tree = || {
        let mut command = git(tree);
        command.env("GIT_INDEX_FILE", index_dir.join(format!("index-{}", cache::fingerprint(tree))));
        for setting in ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse"] {
            command.args(["-c", &format!("{setting}=false")]);
        }
        command.args(["--git-dir", &git_dir, "--work-tree"]).arg(tree);
        command
    };
    printed(in_tree().args(["read-tree", "--reset", "-u", hash]))?;
    let others = printed_paths(in_tree().args(["ls-files", "-z", "--others", "--directory"]))?;
    contents.leftovers.extend(others.iter().map(|path| tree.join(path).components().collect()));

    for entry in printed(git(repository).args(["ls-tree", "-r", "-z", hash]))?.split('\0') {
        let Some((facts, path)) = entry.split_once('\t') else { continue };
        match facts.split(' ').collect::<Vec<_>>()[..] {
            [SUBMODULE_MODE, _, hash] if repository.join(path).join(".git").exists() => {
                check_out(&repository.join(path), hash, &tree.join(path), index_dir, contents)
                    .with_context(|| format!("in the submodule {path}"))?
            }
            [LINK_MODE, ..] => contents.links.push(tree.join(path)),
            _ => {}
        }
        contents.files.push(tree.join(path));
    }
    Ok(())
}
