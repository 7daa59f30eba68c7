//! Tells a site's service worker which files make up this release of it.

use anyhow::{Context, Result};
use std::fs;
use std::path::Path;

pub(crate) static CRC_32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
const WORKER: &str = "service-worker.js";
const STAMP_START: &str = "const RELEASE = ";

/// Rewrites the worker's stamp. Its bytes then change with any file, which is what makes browsers update.
pub fn stamp(site: &Path, files: &[String]) -> Result<()> {
    let mut files: Vec<&String> = files.iter().filter(|name| *name != WORKER).collect();
    files.sort();
    let mut checksum = CRC_32.digest();
    for name in &files {
        checksum.update(&fs::read(site.join(name)).with_context(|| format!("cannot read {name}"))?);
    }
    let stamp = format!("{STAMP_START}{{ id: \"{:08x}\", files: {files:?} }};", checksum.finalize());
    let source = fs::read_to_string(site.join(WORKER))?;
    let lines: Vec<&str> =
        source.lines().map(|line| if line.starts_with(STAMP_START) { &stamp } else { line }).collect();
    Ok(fs::write(site.join(WORKER), lines.join("\n") + "\n")?)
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
