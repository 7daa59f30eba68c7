//! Internal: the files that the command carries. The build script gathers them.

use anyhow::{Context, Result, ensure};
use tickbench_course::Course;
use tickbench_exchange::link::{Link, Subject};

type Files = &'static [(&'static str, &'static [u8])];

static SITE: Files = include!(concat!(env!("OUT_DIR"), "/site.rs"));
/// The sources that suites depend on, each with its path below `crates/suite`.
pub static LIBRARIES: Files = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

/// The version of the compiler that built the command, and so its copy of the course.
pub const RUSTC_VERSION: &str = env!("TICKBENCH_RUSTC");

/// The course as a native program. It is built apart, so nothing in the command itself is ever timed.
pub static COURSE: &[u8] = include!(concat!(env!("OUT_DIR"), "/course.rs"));
/// The same, built to count its allocations.
pub static COUNTING_COURSE: &[u8] = include!(concat!(env!("OUT_DIR"), "/course-counting.rs"));

/// The native fork of a C or C++ snippet.
pub static C_FORK: &[u8] = include!(concat!(env!("OUT_DIR"), "/c-fork.rs"));

/// The timing loop of a JavaScript fork. The site has it packed, and a runtime must not wait to unpack it.
static WORKER: &[u8] = include!(concat!(env!("OUT_DIR"), "/worker.rs"));

/// The JavaScript that the command itself runs.
static SCRIPTS: Files = include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

pub fn write_scripts(dir: &std::path::Path) -> Result<()> {
    SCRIPTS.iter().try_for_each(|(path, bytes)| tickbench_os::files::write_if_changed(&dir.join(path), bytes))
}

/// Writes the timing loop that a browser's worker has, for a runtime to load.
pub fn write_fork(dir: &std::path::Path) -> Result<()> {
    std::fs::write(dir.join("fork.js"), site_file("fork.js")?)?;
    Ok(std::fs::write(dir.join("tickbench-worker_bg.wasm"), WORKER)?)
}

/// Who gets the site.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    ThisMachine,
    Others,
}

pub fn site(audience: Audience) -> Result<Files> {
    ensure!(
        audience == Audience::ThisMachine || option_env!("TICKBENCH_SITE_IS_QUICK").is_none(),
        "`cargo xtask serve` built this command, with a page that is too large to publish or send over a network. \
         Run `cargo xtask build`, and use target/release/tickbench"
    );
    Ok(SITE)
}

pub fn site_file(name: &str) -> Result<&'static [u8]> {
    let file = SITE.iter().find(|file| file.0 == name).map(|file| file.1);
    file.with_context(|| format!("this build has no {name}: build it with `cargo xtask build`"))
}

pub fn course() -> Result<Course> {
    Ok(Course::from_json(site_file("course.json")?)?)
}

/// What a site tells its page.
#[derive(Clone, Copy, Default)]
pub struct PageOptions<'a> {
    /// A file that it opens at once.
    pub start: Option<&'a str>,
    /// It may install its service worker.
    pub is_offline: bool,
    /// How the names of the C compiler's files begin, if the site has them.
    pub compiler: Option<&'a str>,
    /// That of the suite that the site is for.
    pub title: Option<&'a str>,
    pub lacks_course: bool,
    /// The site has the course's native figures.
    pub has_native: bool,
}

pub fn index_html(
    PageOptions { start, is_offline, compiler, title, lacks_course, has_native }: PageOptions,
) -> Result<String> {
    let [start, compiler] = [start, compiler].map(Option::unwrap_or_default);
    let mut page = String::from_utf8_lossy(site_file("index.html")?).into_owned();
    let title = title.map(|title| maud::html! { (title) }.into_string()).unwrap_or_default();
    if let Some((start, end)) = page.find("<nav").zip(page.find("</main>")).filter(|_| !title.is_empty()) {
        page.replace_range(start..end, &format!("<main id=\"placeholder\"><h1>{title}</h1><p class=\"note\">Loading. It needs JavaScript and WebAssembly.</p>"));
        page = page.replacen("<title>tickbench", &format!("<title>{title}"), 1);
    }
    let attributes = format!(
        "data-offline=\"{is_offline}\" data-start=\"{start}\" data-compiler=\"{compiler}\" data-course=\"{}\" data-native=\"{has_native}\" data-title=\"{title}\"",
        !lacks_course
    );
    Ok(page.replacen("data-offline=\"true\"", &attributes, 1))
}

/// The name and the bytes of the file that the page opens at once.
pub fn start_file(link: Link) -> Result<(&'static str, Vec<u8>)> {
    Ok(match (&link.subject, &link.module) {
        // A module may be too big for a link.
        (Subject::Suite(_), Some(module)) => ("suite.wasm", module.clone()),
        _ => ("suite.link", link.encode()?.into_bytes()),
    })
}
