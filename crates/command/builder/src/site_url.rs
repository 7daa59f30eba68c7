//! The site that the user's links open.

use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::{env, fs};
use tickbench_os::files;

/// Where `tickbench serve` listens, if it can.
pub const ON_THIS_MACHINE: &str = "http://127.0.0.1:8737/";

fn path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("tickbench").join("base"))
}

/// Without its fragment.
pub fn checked(url: &str) -> Result<String> {
    let url = url.trim().split('#').next().unwrap_or_default();
    let is_web = ["http://", "https://"]
        .iter()
        .any(|scheme| url.strip_prefix(scheme).is_some_and(|rest| !rest.is_empty()));
    ensure!(
        is_web && !url.contains(char::is_whitespace),
        "a site's URL begins with http:// or https://, and has no spaces"
    );
    let host = url.split('/').nth(2).unwrap_or_default();
    ensure!(
        !host.contains('@'),
        "a site's URL cannot hold a name or a password, since every link would show it"
    );
    Ok(url.into())
}

/// From `TICKBENCH_BASE`, or else as it was kept.
pub fn named() -> Option<String> {
    let kept = || fs::read_to_string(path()?).ok();
    env::var("TICKBENCH_BASE").ok().filter(|url| !url.is_empty()).or_else(kept)
}

/// The same, if it is a URL.
pub fn chosen() -> Option<String> {
    checked(&named()?).ok()
}

/// Returns the file that holds it.
pub fn keep(url: &str) -> Result<PathBuf> {
    let path = path().context("there is no folder for settings: set TICKBENCH_BASE")?;
    fs::create_dir_all(path.with_file_name(""))
        .with_context(|| format!("cannot write {}", path.display()))?;
    files::write_atomically(&path, checked(url)?.as_bytes())?;
    Ok(path)
}
