//! The configuration and lock file of a Deno project. Deno would look for them beside our own main program.

use anyhow::{Context, Result};
use serde_json::Value;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

const OF_DENO: [&str; 2] = ["deno.json", "deno.jsonc"];
/// A project may have only this, and a lock file beside it. `--config` does not take it.
const OF_NPM: &str = "package.json";

struct Configuration {
    path: PathBuf,
    fields: Value,
}

impl Configuration {
    fn read(path: PathBuf) -> Result<Configuration> {
        let fields = jsonc_parser::parse_to_serde_value(&fs::read_to_string(&path)?, &Default::default())
            .with_context(|| format!("{} cannot be read", path.display()))?;
        Ok(Configuration { path, fields })
    }

    fn is_workspace(&self) -> bool {
        ["workspace", "workspaces"].iter().any(|name| self.fields.get(name).is_some())
    }

    /// Nothing, if it turns the lock file off.
    fn lock_path(&self) -> Option<PathBuf> {
        let lock = &self.fields["lock"];
        let name = lock.as_str().or(lock["path"].as_str()).unwrap_or("deno.lock");
        (*lock != false).then(|| self.path.with_file_name(name))
    }
}

fn configuration_in(dir: &Path) -> Option<PathBuf> {
    OF_DENO.iter().map(|name| dir.join(name)).find(|path| path.is_file())
}

/// The lock file of the project that `dir` is in, or else of its workspace.
fn find_lock(dir: &Path) -> Result<Option<PathBuf>> {
    let any_in = |dir: &Path| configuration_in(dir).or(Some(dir.join(OF_NPM)).filter(|path| path.is_file()));
    let mut above = dir.ancestors().filter_map(any_in).map(Configuration::read);
    let Some(own) = above.next().transpose()? else { return Ok(None) };
    let is_root = own.is_workspace() || own.lock_path().is_some_and(|path| path.exists());
    let root = if is_root { own } else { above.flatten().find(Configuration::is_workspace).unwrap_or(own) };
    Ok(root.lock_path().filter(|path| path.exists()))
}

/// The flags for code in `dir`. Deno writes to a lock file, so it gets the project's as `lock_copy`.
pub fn project_flags(dir: &Path, lock_copy: &Path) -> Result<Vec<OsString>> {
    let mut flags: Vec<OsString> = Vec::new();
    if let Some(path) = dir.ancestors().find_map(configuration_in) {
        flags.extend(["--config".into(), path.into()]);
    }
    match find_lock(dir)? {
        Some(path) => {
            fs::write(lock_copy, fs::read(path)?)?;
            // Our stand-in for a harness takes a package's place, which a frozen lock file would refuse.
            flags.extend(["--lock".into(), lock_copy.into(), "--frozen=false".into()]);
        }
        None => flags.push("--no-lock".into()),
    }
    Ok(flags)
}
