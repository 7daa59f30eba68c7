use crate::build::{OpenedSuite, SuiteRequest};
use crate::outcome::Outcome;
use crate::{embedded, output};
use anyhow::{Result, ensure};
use std::path::Path;

const STAMPED_FILE: &str = "service-worker.js";

pub fn export(request: &SuiteRequest, folder: &Path) -> Result<Outcome> {
    let is_ours = folder.join(STAMPED_FILE).exists() && folder.join("course.json").exists();
    ensure!(
        is_ours || !folder.join("index.html").exists(),
        "{} holds another site's index.html: choose another folder",
        folder.display()
    );
    let start = match request.name {
        Some(_) => Some(embedded::start_file(OpenedSuite::open(request, None)?.build_link(false)?)?),
        None => None,
    };
    let index = embedded::index_html(start.as_ref().map(|start| start.0), true)?;

    let site = embedded::SITE
        .iter()
        .map(|&(name, bytes)| (name, if name == "index.html" { index.as_bytes() } else { bytes }));
    let files: Vec<(&str, &[u8])> =
        site.chain(start.iter().map(|(name, bytes)| (*name, &bytes[..]))).collect();
    files.iter().try_for_each(|(name, bytes)| output::write_if_changed(&folder.join(name), bytes))?;
    tickbench_toolchain::offline::stamp(
        folder,
        &files.iter().map(|file| file.0.to_owned()).collect::<Vec<_>>(),
    )?;
    eprintln!("Wrote the site to {}. Any static host can serve it, from any path.", folder.display());
    Ok(Outcome::Success)
}
