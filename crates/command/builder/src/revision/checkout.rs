//! Writes out a commit's files. The working tree, its index and its `.git` stay as they are.

use crate::cache;
use crate::git::{git, printed, printed_paths};
use anyhow::{Context, Result};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use tickbench_os::{files, say};

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
const WITHOUT_LFS: [&str; 6] =
    ["-c", "filter.lfs.process=", "-c", "filter.lfs.smudge=", "-c", "filter.lfs.required=false"];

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
/// out, so cargo rebuilds only those. A sparse checkout's patterns apply, so both sides lack the same files.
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
        for setting in ["index.sparse", "core.splitIndex", "core.fsmonitor", "submodule.recurse"] {
            command.args(["-c", &format!("{setting}=false")]);
        }
        command.args(["--git-dir", &git_dir, "--work-tree"]).arg(tree);
        command
    };
    printed(in_tree().args(WITHOUT_LFS).args(["read-tree", "--reset", "-u", hash]))?;
    let large_files = printed_paths(in_tree().args(["ls-files", "-z", ":(attr:filter=lfs)"]))?;
    fill_in_large_files(repository, tree, &large_files)?;
    let others = printed_paths(in_tree().args(["ls-files", "-z", "--others", "--directory"]))?;
    contents.leftovers.extend(others.iter().map(|path| tree.join(path).components().collect()));

    for entry in printed(git(repository).args(["ls-tree", "-r", "-z", hash]))?.split('\0') {
        let Some((facts, path)) = entry.split_once('\t') else { continue };
        match facts.split(' ').collect::<Vec<_>>()[..] {
            [SUBMODULE_MODE, _, hash] if repository.join(path).join(".git").exists() => {
                if printed(git(&repository.join(path)).args(["cat-file", "-e", hash])).is_err() {
                    // Code that needs it then fails, where an empty folder could pass for no work.
                    files::remove(&tree.join(path));
                    say!(
                        "The submodule {path} is left out of a revision, since its commit {hash} has not been fetched."
                    );
                    continue;
                }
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

/// A file of Git LFS gets its content only where the working tree has that too, so that both sides read the same kind.
fn fill_in_large_files(repository: &Path, tree: &Path, paths: &[PathBuf]) -> Result<()> {
    let has_pointers = paths.iter().any(|path| is_lfs_pointer(&repository.join(path)));
    for path in paths {
        let (own, working) = (tree.join(path), repository.join(path));
        let wants_content = if working.exists() { !is_lfs_pointer(&working) } else { !has_pointers };
        if !wants_content || !is_lfs_pointer(&own) {
            continue;
        }
        let pointer = fs::File::open(&own)?;
        let content = tempfile::NamedTempFile::new_in(tree)?;
        let mut smudge = git(repository);
        smudge.env_remove("GIT_LFS_SKIP_SMUDGE").args(["lfs", "smudge", "--"]).arg(path);
        if printed(smudge.stdin(pointer).stdout(content.reopen()?)).is_ok() && !is_lfs_pointer(content.path())
        {
            content.as_file().set_permissions(own.metadata()?.permissions())?;
            content.persist(&own)?;
        } else {
            files::remove(&own);
            say!("{} is left out of a revision, since Git LFS cannot fetch it.", path.display());
        }
    }
    Ok(())
}

fn is_lfs_pointer(path: &Path) -> bool {
    const START: &[u8] = b"version https://git-lfs.github.com/spec/";
    let mut start = [0; START.len()];
    fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == START
}
