use super::link::link_of;
use crate::args::Export;
use crate::suite::Suite;
use crate::{Outcome, embedded, output};
use anyhow::{Result, ensure};
use tickbench_report::link::{Link, Subject};

const STAMPED_FILE: &str = "service-worker.js";

pub fn export(args: Export) -> Result<Outcome> {
    let is_ours = args.out.join(STAMPED_FILE).exists() && args.out.join("course.json").exists();
    ensure!(
        is_ours || !args.out.join("index.html").exists(),
        "{} holds another site's index.html: choose another folder",
        args.out.display()
    );
    let start = args
        .suite
        .suite
        .as_ref()
        .map(|_| start_file(link_of(&mut Suite::open(&args.suite, None)?)?))
        .transpose()?;
    let index = embedded::index_html(start.as_ref().map(|start| start.0), true)?;

    let site = embedded::SITE
        .iter()
        .map(|&(name, bytes)| (name, if name == "index.html" { index.as_bytes() } else { bytes }));
    let files: Vec<(&str, &[u8])> =
        site.chain(start.iter().map(|(name, bytes)| (*name, &bytes[..]))).collect();
    files.iter().try_for_each(|(name, bytes)| output::write_if_changed(&args.out.join(name), bytes))?;
    tickbench_toolchain::offline::stamp(
        &args.out,
        &files.iter().map(|file| file.0.to_owned()).collect::<Vec<_>>(),
    )?;
    eprintln!("Wrote the site to {}. Any static host can serve it, from any path.", args.out.display());
    Ok(Outcome::Success)
}

/// The name and the bytes of the file that the page opens at once.
pub fn start_file(link: Link) -> Result<(&'static str, Vec<u8>)> {
    Ok(match (&link.subject, &link.module) {
        // A module may be too big for a link.
        (Subject::Suite(_), Some(module)) => ("suite.wasm", module.clone()),
        _ => ("suite.link", link.encode()?.into_bytes()),
    })
}
