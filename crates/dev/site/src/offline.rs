//! The lists of files that let a site work offline: all of them for its service worker, and a run's for a room.

use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use tickbench_installer::CRC_32;

pub const WORKER: &str = "service-worker.js";
const STAMP_START: &str = "const RELEASE = ";
/// How the names begin of the scripts and modules that no run loads. Whatever else the build makes is listed.
const NOT_FOR_RUNS: [&str; 9] =
    ["tickbench-web", "tickbench-figure", "boot", "embed", "travelling", "editor", "compiler", "png", WORKER];

/// Writes the list that a room's pages read, of all that a run or a lesson may load.
pub fn list_files_for_runs(site: &Path, names: &[String]) -> Result<()> {
    let is_code = |name: &&String| {
        name.starts_with("course-")
            || [".js", ".wasm", ".wasm.xz"].iter().any(|ending| name.ends_with(ending))
    };
    let is_for_runs = |name: &&String| !NOT_FOR_RUNS.iter().any(|start| name.starts_with(start));
    let listed: BTreeSet<&String> = names.iter().filter(is_code).filter(is_for_runs).collect();
    Ok(fs::write(site.join("files-for-runs.json"), serde_json::to_string(&listed)?)?)
}

/// The worker among a site's files, with a new stamp. Its bytes then change with any file, which is what makes
/// browsers update.
pub fn stamped_worker(site: &[(&str, &[u8])]) -> Result<String> {
    let mut files: BTreeMap<&str, &[u8]> = site.iter().copied().collect();
    let source = str::from_utf8(files.remove(WORKER).context("the site has no service worker")?)?;
    let mut checksum = CRC_32.digest();
    files.values().for_each(|bytes| checksum.update(bytes));
    let stamp = format!("{STAMP_START}{{ id: \"{:08x}\", files: {:?} }};", checksum.finalize(), files.keys());
    let lines: Vec<&str> =
        source.lines().map(|line| if line.starts_with(STAMP_START) { &stamp } else { line }).collect();
    Ok(lines.join("\n") + "\n")
}

/// Stamps the worker of a site that is in a folder.
pub fn stamp(site: &Path, names: &[String]) -> Result<()> {
    let read = |name: &String| fs::read(site.join(name)).with_context(|| format!("cannot read {name}"));
    let contents = names.iter().map(read).collect::<Result<Vec<_>>>()?;
    let files: Vec<_> = names.iter().map(String::as_str).zip(contents.iter().map(Vec::as_slice)).collect();
    Ok(fs::write(site.join(WORKER), stamped_worker(&files)?)?)
}

/// The files that a site's stamp names, and the worker that holds it. None, if there is no site of ours.
pub fn files_of_site(site: &Path) -> Vec<String> {
    let source = fs::read_to_string(site.join(WORKER)).unwrap_or_default();
    let stamp = source.lines().find(|line| line.starts_with(STAMP_START));
    let Some((_, list)) = stamp.and_then(|stamp| stamp.split_once("files: [")) else { return Vec::new() };
    let quoted = list.split('"').skip(1).step_by(2);
    // They may be removed, so none may lead out of the folder.
    quoted
        .filter(|name| Path::new(name).file_name() == Some(name.as_ref()))
        .chain([WORKER])
        .map(str::to_owned)
        .collect()
}
