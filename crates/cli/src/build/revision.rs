//! A git revision, written out in our cache. The working tree, its index and its `.git` stay as they are.

use super::{cache, mirror};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Revision {
    pub short_hash: String,
    /// Where the suite is in it.
    pub suite: PathBuf,
    _folder: cache::Locked,
}

pub fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).arg("--no-optional-locks");
    command
}

pub fn printed(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// `suite` is a file or folder of the working tree, by its full path.
pub fn write_out(suite: &Path, name: &str) -> Result<Revision> {
    let dir = if suite.is_dir() { suite } else { suite.parent().unwrap_or(suite) };
    let top = printed(git(dir).args(["rev-parse", "--show-toplevel"]))
        .context("--against needs a suite in a git repository")?;
    let top = dunce::canonicalize(top)?;
    let hash =
        printed(git(dir).args(["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]))
            .with_context(|| {
                format!("git knows no revision \"{name}\" here. A shallow clone must fetch it first")
            })?;
    let folder = cache::folder_for(&top, "revisions")?;
    let tree = folder.path.join(top.file_name().unwrap_or("tree".as_ref()));
    check_out(&top, &hash, &tree, &folder.path)?;

    let below = suite.strip_prefix(&top)?;
    ensure!(tree.join(below).exists(), "{name} has no {}", below.display());
    // Installed packages are not in git. Both sides use the same.
    for dir in below.ancestors().map(|dir| dir.join("node_modules")).filter(|dir| top.join(dir).is_dir()) {
        if tree.join(&dir).symlink_metadata().is_err() {
            mirror::link(&top.join(&dir), &tree.join(&dir))?;
        }
    }
    Ok(Revision {
        short_hash: printed(git(&top).args(["rev-parse", "--short", &hash]))?,
        suite: tree.join(below).components().collect(),
        _folder: folder,
    })
}

/// With an index of our own, git rewrites only the files that differ from the last revision written
/// out, so cargo rebuilds only those.
fn check_out(repository: &Path, hash: &str, tree: &Path, index_dir: &Path) -> Result<()> {
    std::fs::create_dir_all(tree)?;
    let mut read_tree = git(repository);
    read_tree.env("GIT_INDEX_FILE", index_dir.join(format!("index-{}", cache::fingerprint(tree))));
    for setting in ["core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse"] {
        read_tree.args(["-c", &format!("{setting}=false")]);
    }
    printed(read_tree.arg("--work-tree").arg(tree).args(["read-tree", "--reset", "-u", hash]))?;

    for entry in printed(git(repository).args(["ls-tree", "-r", "-z", hash]))?.split('\0') {
        let submodule = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t'));
        if let Some((hash, path)) = submodule.filter(|(_, path)| repository.join(path).join(".git").exists())
        {
            check_out(&repository.join(path), hash, &tree.join(path), index_dir)
                .with_context(|| format!("in the submodule {path}"))?;
        }
    }
    Ok(())
}
