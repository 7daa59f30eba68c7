//! The files that the build script put into this binary.

use anyhow::{Context, Result};
use tickbench_course::Course;
use tickbench_exchange::link::{Link, Subject};

type Files = &'static [(&'static str, &'static [u8])];

pub const SITE: Files = include!(concat!(env!("OUT_DIR"), "/site.rs"));
/// The sources that suites depend on, each with its path below `crates`.
pub const LIBRARIES: Files = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

/// The course as a native program that counts its allocations.
pub const COUNTING_COURSE: &[u8] = include!(concat!(env!("OUT_DIR"), "/counting_course.rs"));

/// The JavaScript that the command itself runs, each with its path below `www`.
const SCRIPTS: Files = include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

pub fn write_scripts(dir: &std::path::Path) -> Result<()> {
    SCRIPTS.iter().try_for_each(|(path, bytes)| crate::output::write_if_changed(&dir.join(path), bytes))
}

pub fn site_file(name: &str) -> Result<&'static [u8]> {
    let file = SITE.iter().find(|file| file.0 == name).map(|file| file.1);
    file.with_context(|| format!("this build has no {name}: build it with `cargo xtask build`"))
}

pub fn course() -> Result<Course> {
    Course::from_json(site_file("course.json")?).map_err(anyhow::Error::msg)
}

/// The page. `start` names a file that it opens at once; `offline` lets it install its service worker.
pub fn index_html(start: Option<&str>, offline: bool) -> Result<String> {
    let attributes = format!("data-offline=\"{offline}\" data-start=\"{}\"", start.unwrap_or(""));
    Ok(String::from_utf8_lossy(site_file("index.html")?).replacen("data-offline=\"true\"", &attributes, 1))
}

/// The name and the bytes of the file that the page opens at once.
pub fn start_file(link: Link) -> Result<(&'static str, Vec<u8>)> {
    Ok(match (&link.subject, &link.module) {
        // A module may be too big for a link.
        (Subject::Suite(_), Some(module)) => ("suite.wasm", module.clone()),
        _ => ("suite.link", link.encode()?.into_bytes()),
    })
}
