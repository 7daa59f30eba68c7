//! What the SUITE argument names: the course, a lesson, a crate, a module, a snippet or a link.

use crate::bench_files;
use crate::c_options::COptions;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::Language;
use tickbench_abi::settings::Settings;
use tickbench_assets as assets;
use tickbench_course::{Knobs, Lesson};
use tickbench_exchange::link::{Link, Subject, looks_like_link};
use tickbench_exchange::read_error::ReadError;
use tickbench_exchange::{formats, text};
use tickbench_model::c_files::{is_header, language_of_source, text_of};
use tickbench_model::snippet::{MAX_SNIPPET_BYTES, Snippet};
use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_report::wording;

pub const BASELINES: &str = ".tickbench-baselines";
const WHAT_RUNS: &str = "tickbench cannot run this kind of file. It runs:
    a JavaScript or TypeScript file, with benchmarks or with exported functions
    a crate's folder, with whatever cargo bench runs
    a C++ file for Google Benchmark
    a snippet in those languages, WAT, C or C++: see tickbench new -h
    a .wasm suite, or a link
For code without a file, see tickbench eval -h";

/// A crate's features, as cargo's flags choose them.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub named: Vec<String>,
    pub has_all: bool,
    pub lacks_default: bool,
}

impl Features {
    pub fn arguments(&self) -> Vec<String> {
        let named = (!self.named.is_empty()).then(|| format!("--features={}", self.named.join(",")));
        let switches = [(self.has_all, "--all-features"), (self.lacks_default, "--no-default-features")];
        switches
            .into_iter()
            .filter(|(is_on, _)| *is_on)
            .map(|(_, flag)| flag.to_owned())
            .chain(named)
            .collect()
    }
}

/// A suite as the user names it.
#[derive(Clone, Default)]
pub struct SuiteRequest {
    /// By benchmark file: the wasm target that it must have, since what it is compared with has that one.
    pub wasm_targets: std::collections::BTreeMap<String, tickbench_model::wasi::WasmTarget>,
    /// A path or a link. The course, if absent.
    pub name: Option<String>,
    /// Code that has no file. `name` is then the folder that it imports from.
    pub snippet: Option<Snippet>,
    /// Its scripts run in Node, if that is installed and no target is named.
    pub prefers_node: bool,
    /// In a crate: the one benchmark file or binary that is wanted.
    pub bench: Option<String>,
    pub features: Features,
    pub c_options: COptions,
    /// Native builds keep their frame pointers, names and lines, for a sampler or a listing.
    pub is_for_profile: bool,
    /// Native builds can be linked in other code layouts, for a comparison of builds.
    pub varies_layouts: bool,
    /// Rust is compiled as one unit, unless its profile says otherwise. The compiler merges units by their size,
    /// so with several an unrelated edit changes what is inlined.
    pub pins_codegen_units: bool,
    /// Cargo's progress and errors are not printed.
    pub is_quiet: bool,
    /// A build that is not done by then fails.
    pub deadline: Option<std::time::Instant>,
    /// Rust is built a second time, to count allocations.
    pub counts_allocations: bool,
    /// C and C++ are built with their assertions, since nothing is timed.
    pub keeps_assertions: bool,
    /// For the earlier side: the commit that was written out.
    pub commit: Option<String>,
    /// Rust from a link may run natively without a question.
    pub is_trusted: bool,
}

impl SuiteRequest {
    pub fn for_snippet(self, snippet: Snippet) -> SuiteRequest {
        SuiteRequest { name: Some(".".into()), snippet: Some(snippet), ..self }
    }
}

/// What the argument names, before anything is compiled.
#[allow(clippy::large_enum_variant, reason = "a run has only a few")]
pub enum Origin {
    Course,
    Lesson(Box<Lesson>, Knobs),
    Crate(PathBuf),
    /// For vitest, tinybench, mitata, Benchmark.js or `Deno.bench`.
    BenchFiles {
        /// The one file, or the folder that holds them.
        path: PathBuf,
        files: Vec<PathBuf>,
    },
    Module {
        title: String,
        bytes: Vec<u8>,
        is_from_link: bool,
    },
    /// From a link, compiled cases may come with the sender's build.
    Snippet {
        snippet: Snippet,
        is_from_link: bool,
        senders_build: Option<Vec<u8>>,
    },
}

impl Origin {
    pub fn own_snippet(snippet: Snippet) -> Origin {
        Origin::Snippet { snippet, is_from_link: false, senders_build: None }
    }
}

pub fn is_link(argument: &str) -> bool {
    let is_url = argument.starts_with("http://") || argument.starts_with("https://");
    (is_url || looks_like_link(argument)) && !Path::new(argument).exists()
}

pub fn lesson_origin(slug: &str, knobs: Knobs) -> Result<Origin> {
    let course = assets::course()?;
    let slugs = || course.lessons.iter().map(|lesson| lesson.slug.as_str()).collect::<Vec<_>>().join(", ");
    let lesson = course.lesson(slug).map_err(|cause| anyhow!("{cause}; the lessons are {}", slugs()))?;
    Ok(Origin::Lesson(Box::new(lesson.clone()), knobs))
}

pub fn link_origin(text: &str, settings: &mut Settings) -> Result<Origin> {
    let link = Link::decode(text)?;
    if !link.not_understood.is_empty() {
        say!("{}", printable(&wording::not_understood(link.not_understood.iter().map(String::as_str))));
    }
    link.lack_of_module().map_or(Ok(()), |cause| Err(anyhow!(cause)))?;
    *settings = link.settings;
    Ok(match link.subject {
        Subject::Course => Origin::Course,
        Subject::Lesson { slug, knobs, .. } => lesson_origin(&slug, knobs)?,
        Subject::Suite(title) => {
            Origin::Module { title, bytes: link.module.unwrap_or_default(), is_from_link: true }
        }
        Subject::Snippet(snippet) => {
            snippet.check()?;
            let senders_build = link.module.filter(|_| snippet.has_language(Language::is_compiled));
            Origin::Snippet { snippet, is_from_link: true, senders_build }
        }
    })
}

pub fn folder_origin(path: &Path) -> Result<Origin> {
    let dir = dunce::canonicalize(path)?;
    if dir.join("Cargo.toml").exists() {
        return Ok(Origin::Crate(dir));
    }
    let files = bench_files::in_folder(&dir);
    ensure!(
        !files.is_empty(),
        "{} holds no Cargo.toml, and no file such as a.bench.js: make a suite with `tickbench new`",
        path.display()
    );
    Ok(Origin::BenchFiles { path: dir, files })
}

pub fn file_origin(path: &Path, bytes: Vec<u8>, settings: &mut Settings) -> Result<Origin> {
    if formats::is_wasm(&bytes) {
        return Ok(Origin::Module {
            title: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            bytes,
            is_from_link: false,
        });
    }
    if bench_files::is_script(path) {
        let path = dunce::canonicalize(path)?;
        return Ok(Origin::BenchFiles { files: vec![path.clone()], path });
    }
    ensure!(path.extension().is_none_or(|ending| ending != "wasm"), "this is not a wasm module");
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if language_of_source(&name) == Some(Language::Cpp) {
        ensure!(
            bytes.len() <= MAX_SNIPPET_BYTES,
            "a benchmark file holds at most {} MiB",
            MAX_SNIPPET_BYTES >> 20
        );
        let snippet = Snippet::of_benchmark_file(&name, text_of(&bytes));
        ensure!(snippet.registers_cases(), "it is empty");
        return Ok(Origin::own_snippet(snippet));
    }
    ensure!(
        language_of_source(&name).is_none() && !is_header(&name),
        "it has no benchmarks. Name a file for Google Benchmark or a snippet first, and C sources after it. tickbench new x.toml --language c writes a snippet"
    );
    let is_toml = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"));
    let text = match text::decode(&bytes) {
        Err(_) if !is_toml => bail!(WHAT_RUNS),
        text => text?,
    };
    match formats::kind_of(&path.to_string_lossy(), &text) {
        Ok(formats::Kind::Link) => link_origin(&text, settings),
        Ok(formats::Kind::Snippet) => Ok(Origin::own_snippet(checked_snippet(&text)?)),
        Err(_) if is_toml || Snippet::from_toml(&text).is_ok_and(|snippet| !snippet.cases.is_empty()) => {
            Ok(Origin::own_snippet(checked_snippet(&text)?))
        }
        Err(_) => bail!(WHAT_RUNS),
        Ok(formats::Kind::Record) if matches!(formats::read_record(&text), Err(ReadError::NotARecord)) => {
            bail!(WHAT_RUNS)
        }
        Ok(_) => bail!(
            "this holds results, not code: show it with `tickbench report`, or share it with `tickbench export --out x.html`"
        ),
    }
}

pub fn snippet_on_standard_input() -> Result<Snippet> {
    if std::io::stdin().is_terminal() {
        say!("Reading a snippet from standard input, until Ctrl-D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_SNIPPET_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let snippet = text::decode(&bytes).map_err(anyhow::Error::from).and_then(|text| checked_snippet(&text));
    snippet.context("standard input must hold a snippet, as tickbench new x.toml writes one. Bare code goes after tickbench eval")
}

fn checked_snippet(text: &str) -> Result<Snippet> {
    let snippet = Snippet::from_toml(text)?;
    snippet.check()?;
    Ok(snippet)
}
