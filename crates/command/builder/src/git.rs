//! Asks git. Nothing here writes to the user's repository.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).arg("--no-optional-locks");
    // Git sets these for a hook. They would take any folder for the top of the working tree.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"] {
        command.env_remove(variable);
    }
    command
}

pub fn printed(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Runs a git command that was given `-z`, and returns the paths that it prints.
pub fn printed_paths(command: &mut Command) -> Result<Vec<PathBuf>> {
    Ok(printed(command)?.split('\0').filter(|path| !path.is_empty()).map(PathBuf::from).collect())
}

/// `path` is in the working tree whose top is `top`.
pub fn is_ignored(top: &Path, path: &Path) -> bool {
    printed(git(top).args(["check-ignore", "--quiet", "--"]).arg(path)).is_ok()
}
