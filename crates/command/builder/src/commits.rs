//! The commits of a repository, as git lists them.

use crate::git::{git, printed};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::{Path, PathBuf};
use tickbench_model::history::Commit;

const MOST_COMMITS: usize = 10_000;
const FETCH_MORE: &str =
    "This is a shallow clone: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`";

pub struct Repository {
    /// The top of its working tree.
    pub top: PathBuf,
}

impl Repository {
    /// `suite` is a file or folder of the working tree.
    pub fn of(suite: &Path) -> Result<Repository> {
        let dir = if suite.is_dir() { suite } else { suite.parent().unwrap_or(suite) };
        let top = printed(git(dir).args(["rev-parse", "--show-toplevel"]))
            .context("--against needs a suite in a git repository")?;
        Ok(Repository { top: dunce::canonicalize(top)? })
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        printed(git(&self.top).args(arguments))
    }

    fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    pub fn hash_of(&self, name: &str) -> Result<String> {
        self.ask(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).map_err(
            |_| {
                let remedy = if self.is_shallow() {
                    FETCH_MORE
                } else {
                    "Check its spelling, or get it with `git fetch`"
                };
                anyhow!("git knows no revision \"{name}\" here. {remedy}")
            },
        )
    }

    /// Oldest first.
    fn log(&self, selection: &str, most: usize) -> Result<Vec<Commit>> {
        let most = format!("--max-count={most}");
        let fields = "--format=%H%x00%P%x00%ct%x00%s%x00";
        let log = self.ask(&[
            "log",
            "--first-parent",
            "--no-show-signature",
            "--encoding=UTF-8",
            fields,
            &most,
            selection,
            "--",
        ])?;
        let commit = |fields: &[&str]| Commit {
            hash: fields[0].trim().into(),
            parent: fields[1].split_whitespace().next().map(Into::into),
            unix_ms: 1000 * fields[2].parse().unwrap_or(0),
            subject: fields[3].chars().take(200).collect(),
            unbuilt: None,
        };
        Ok(log.split('\0').collect::<Vec<_>>().chunks_exact(4).rev().map(commit).collect())
    }

    pub fn commit(&self, name: &str) -> Result<Commit> {
        self.log(&self.hash_of(name)?, 1)?.pop().context("git lists no commit")
    }

    /// HEAD, and before it the first-parent commits back to the nearest that `is_known`, or else only to its parent.
    pub fn since(&self, is_known: impl Fn(&Commit) -> bool) -> Result<Vec<Commit>> {
        let mut line = self.log(&self.hash_of("HEAD")?, MOST_COMMITS)?;
        ensure!(line.len() > 1 || !self.is_shallow(), "git does not know HEAD's parent. {FETCH_MORE}");
        let before_head = &line[..line.len() - 1];
        let start = before_head.iter().rposition(is_known).unwrap_or(before_head.len().saturating_sub(1));
        Ok(line.split_off(start))
    }

    /// The same for two commits whose files are all the same.
    pub fn tree_of(&self, commit: &Commit) -> Result<String> {
        self.ask(&["rev-parse", &format!("{}^{{tree}}", commit.hash)])
    }

    /// The first-parent commits of `old..new`, after the parent of the first.
    pub fn range(&self, old: &str, new: &str) -> Result<Vec<Commit>> {
        let (first, last) = (self.commit(old)?, self.hash_of(new)?);
        let line = self.log(&format!("{}..{last}", first.hash), MOST_COMMITS + 1)?;
        ensure!(line.len() <= MOST_COMMITS, "a range holds at most {MOST_COMMITS} commits");
        let start = line
            .first()
            .with_context(|| format!("{old}..{new} holds no commit. The older revision goes first"))?;
        let cause = if self.is_shallow() { FETCH_MORE } else { "They have no history in common" };
        let parent = start
            .parent
            .as_ref()
            .with_context(|| format!("git knows no way from {old} to {new}. {cause}"))?;
        Ok([self.commit(parent)?].into_iter().chain(line).collect())
    }

    /// What a hash is added to for its page, by the usual scheme of hosts.
    pub fn commit_url(&self) -> Option<String> {
        commit_url(&self.ask(&["remote", "get-url", "origin"]).ok()?)
    }
}

/// A remote's name and password are left out.
fn commit_url(remote: &str) -> Option<String> {
    let (host, path) = match remote.split_once("://") {
        Some(("https" | "ssh", rest)) => rest.split_once('/')?,
        Some(_) => return None,
        None => remote.split_once(':').filter(|(host, _)| host.contains('@'))?,
    };
    let host = host.rsplit('@').next()?;
    let host = if remote.starts_with("ssh") { host.split(':').next()? } else { host };
    let path = path.split(['?', '#']).next()?.trim_matches('/').trim_end_matches(".git");
    (!path.contains('@')).then(|| format!("https://{host}/{path}/commit/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_commits_address_holds_no_secret_and_no_path_of_the_machine() {
        for remote in [
            "git@example.org:a/b.git",
            "https://name:secret@example.org/a/b/",
            "ssh://git@example.org:22/a/b.git",
        ] {
            assert_eq!(super::commit_url(remote).as_deref(), Some("https://example.org/a/b/commit/"));
        }
        for remote in ["/home/a/b", "C:\\a\\b", "file:///a/b", "https://name:se/cret@example.org/a"] {
            assert_eq!(super::commit_url(remote), None);
        }
    }
}
