//! The files that the build script put into this binary.

use anyhow::{Context, Result};
use std::path::Path;
use tickbench_report::course::Course;

type Files = &'static [(&'static str, &'static [u8])];

pub const SITE: Files = include!(concat!(env!("OUT_DIR"), "/site.rs"));
const LIBRARIES: Files = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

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

/// Writes the sources of the named crates, each into a folder of `dir`.
pub fn write_libraries(dir: &Path, crates: &[&str]) -> Result<()> {
    let wanted =
        LIBRARIES.iter().filter(|(path, _)| crates.iter().any(|name| path.split('/').next() == Some(name)));
    wanted.into_iter().try_for_each(|(path, bytes)| crate::output::write_if_changed(&dir.join(path), bytes))
}
