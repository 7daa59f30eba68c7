//! From the SUITE argument to builds that targets can run.

pub mod cargo;
mod criterion;
pub mod rust_snippet;

use crate::args::SuiteArgs;
use crate::{embedded, output};
use anyhow::{Context, Result, anyhow, bail, ensure};
use cargo::{Needs, Variant};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tickbench_core::host::layout::Part;
use tickbench_core::protocol::{Language, Manifest};
use tickbench_core::settings::Settings;
use tickbench_report::course::{self, Knobs, Lesson};
use tickbench_report::files;
use tickbench_report::link::{Link, Subject, looks_like_link};
use tickbench_report::relay::{Module, Source};
use tickbench_report::render::printable_lines;
use tickbench_report::snippet::Snippet;

const BASELINES: &str = ".tickbench-baselines";

/// A native suite.
#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    pub working_dir: Option<PathBuf>,
    pub compiler: String,
    /// Holds a private copy, so that a rebuild cannot change the program in the middle of a run.
    pub _copy: Option<Arc<tempfile::TempDir>>,
}

impl Program {
    pub fn course() -> Result<Program> {
        Ok(Program {
            path: std::env::current_exe()?,
            working_dir: None,
            compiler: env!("TICKBENCH_RUSTC").into(),
            _copy: None,
        })
    }
}

/// One source of a run, for each kind of target.
#[derive(Clone)]
pub struct Build {
    /// Which of the suite's benchmark files it is; empty if there is only ever one.
    pub name: String,
    /// Its name among builds that are compared.
    pub label: Option<String>,
    /// The program, or why there is none.
    pub native: Result<Program, String>,
    pub browser: Option<Source>,
}

impl Build {
    fn of_source(source: Source) -> Result<Build> {
        let native = match &source {
            Source::Course => Ok(Program::course()?),
            Source::Module(_) => Err("a wasm module runs only in a browser".into()),
            Source::Snippet(_) => Err("JavaScript and WAT run only in a browser".into()),
        };
        Ok(Build { name: String::new(), label: None, native, browser: Some(source) })
    }

    pub fn module(&self) -> Option<&[u8]> {
        match &self.browser {
            Some(Source::Module(module)) => Some(&module.0),
            Some(Source::Course) => embedded::site_file("course.wasm").ok(),
            _ => None,
        }
    }
}

/// What the argument names, before anything is compiled.
pub enum Origin {
    Course,
    Lesson(Box<Lesson>, Knobs),
    Crate(PathBuf),
    Module {
        title: String,
        bytes: Vec<u8>,
    },
    /// From a link, a Rust snippet may come with the sender's build.
    Snippet {
        snippet: Snippet,
        is_from_link: bool,
        senders_build: Option<Vec<u8>>,
    },
}

pub struct Suite {
    pub origin: Origin,
    /// What a link declares.
    pub settings: Settings,
    pub baseline_dir: PathBuf,
    pub builds: Vec<Build>,
    args: SuiteArgs,
}

impl Suite {
    pub fn open(args: &SuiteArgs, lesson: Option<&str>) -> Result<Suite> {
        let (mut settings, mut baseline_dir) = (Settings::default(), PathBuf::from(BASELINES));
        let origin = match (args.suite.as_deref(), lesson) {
            (None, None) => Origin::Course,
            (None, Some(slug)) => lesson_origin(slug, Knobs::new())?,
            (Some(text), _) if is_link(text) => link_origin(text, &mut settings)?,
            (Some(text), _) => {
                let path = Path::new(text);
                let path = if path.ends_with("Cargo.toml") { &path.with_file_name(".") } else { path };
                if path.is_dir() {
                    baseline_dir = path.join(BASELINES);
                    ensure!(
                        path.join("Cargo.toml").exists(),
                        "{text} holds no Cargo.toml: make a suite with `tickbench new`"
                    );
                    Origin::Crate(path.canonicalize()?)
                } else {
                    baseline_dir = path.with_file_name(BASELINES).join(path.file_name().unwrap_or_default());
                    let bytes = output::read(path)?;
                    file_origin(path, bytes, &mut settings).with_context(|| text.to_owned())?
                }
            }
        };
        let is_crate = matches!(origin, Origin::Crate(_));
        ensure!(
            is_crate || args.bench.is_none() && args.features.is_empty(),
            "--bench and --features need a crate's folder"
        );
        Ok(Suite { origin, settings, baseline_dir, builds: Vec::new(), args: args.clone() })
    }

    pub fn runs_natively(&self) -> bool {
        match &self.origin {
            Origin::Course | Origin::Crate(_) => true,
            Origin::Lesson(lesson, _) => lesson.runs_natively(),
            Origin::Module { .. } => false,
            Origin::Snippet { snippet, .. } => snippet.language == Language::Rust,
        }
    }

    /// A link's own build runs in the sandbox, which needs nobody's trust.
    pub fn prefers_browser(&self) -> bool {
        !self.runs_natively() || matches!(self.origin, Origin::Snippet { senders_build: Some(_), .. })
    }

    pub fn build(&mut self, needs: Needs, variants: &[Variant]) -> Result<()> {
        let is_compiled =
            self.runs_natively() && matches!(self.origin, Origin::Crate(_) | Origin::Snippet { .. });
        ensure!(is_compiled || variants.is_empty(), "--build needs a crate or a Rust snippet to compile");
        let sources = match &self.origin {
            Origin::Course => embedded::course()?.everything(&Manifest::default(), needs.wasm).0,
            Origin::Lesson(lesson, knobs) => lesson.plan(&Manifest::default(), knobs).0,
            Origin::Module { bytes, .. } => vec![Source::Module(Module(bytes.clone()))],
            Origin::Snippet { senders_build: Some(bytes), .. } if !needs.native && variants.is_empty() => {
                vec![Source::Module(Module(bytes.clone()))]
            }
            Origin::Snippet { snippet, .. } if !is_compiled => vec![Source::Snippet(snippet.clone())],
            Origin::Snippet { .. } | Origin::Crate(_) => return self.compile(needs, variants),
        };
        self.builds = sources.into_iter().map(Build::of_source).collect::<Result<_>>()?;
        Ok(())
    }

    fn compile(&mut self, needs: Needs, variants: &[Variant]) -> Result<()> {
        if let Origin::Snippet { snippet, is_from_link: true, .. } = &self.origin {
            confirm_rights(snippet, self.args.trust)?;
        }
        self.builds.clear();
        for variant in [&Variant::Usual].into_iter().chain(variants) {
            let builds = match &self.origin {
                Origin::Snippet { snippet, .. } => vec![rust_snippet::build(snippet, needs, variant)?],
                Origin::Crate(dir) => cargo::build_crate(dir, &self.args, needs, variant)?,
                _ => unreachable!("nothing else is compiled"),
            };
            let label = (!variants.is_empty()).then(|| variant.name());
            self.builds.extend(builds.into_iter().map(|build| Build { label: label.clone(), ..build }));
        }
        Ok(())
    }

    /// The suite's title and parts. `describe` lists the cases of one build.
    pub fn parts(&self, mut describe: impl FnMut(usize) -> Result<Manifest>) -> Result<(String, Vec<Part>)> {
        let is_compared = self.builds.iter().any(|build| build.label.is_some());
        match &self.origin {
            Origin::Course if !is_compared => {
                return Ok((
                    course::TITLE.into(),
                    embedded::course()?.everything(&describe(0)?, self.builds.len() > 1).1,
                ));
            }
            Origin::Lesson(lesson, knobs) => {
                return Ok((lesson.title.clone(), lesson.plan(&describe(0)?, knobs).1));
            }
            _ => {}
        }
        let mut parts = Vec::new();
        for (source, build) in self.builds.iter().enumerate() {
            let manifest = match (&build.browser, &self.origin) {
                (Some(Source::Snippet(snippet)), _) => snippet.manifest(),
                // A Rust snippet's params and settings are not compiled in.
                (_, Origin::Snippet { snippet, .. }) => snippet.manifest(),
                _ => describe(source)?,
            };
            parts.push(Part {
                source,
                manifest,
                build: build.label.clone(),
                file: build.name.clone(),
                ..Part::default()
            });
        }
        let mut titles: Vec<&str> = Vec::new();
        parts.iter().for_each(|part| {
            titles.extend(Some(part.manifest.title.as_str()).filter(|title| !titles.contains(title)))
        });
        Ok((titles.join(", "), parts))
    }

    /// The suite as a link would hold it, if it is one build.
    pub fn link(&self, title: &str, settings: Settings) -> Option<Link> {
        let module = || Some(self.builds.first()?.module()?.to_vec());
        let (subject, module) = match &self.origin {
            _ if self.builds.iter().any(|build| build.label.is_some()) => return None,
            Origin::Course => (Subject::Course, None),
            Origin::Lesson(lesson, knobs) => (lesson.subject(knobs), None),
            Origin::Snippet { snippet, .. } => (Subject::Snippet(snippet.clone()), module()),
            _ if self.builds.len() > 1 => return None,
            Origin::Module { .. } | Origin::Crate(_) => (Subject::Suite(title.to_owned()), Some(module()?)),
        };
        Some(Link::new(subject, module, settings))
    }

    /// The name of the file or folder.
    pub fn short_title(&self) -> String {
        match &self.origin {
            Origin::Crate(dir) => dir.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            Origin::Module { title, .. } => title.clone(),
            _ => String::new(),
        }
    }
}

pub fn is_link(argument: &str) -> bool {
    let is_url = argument.starts_with("http://") || argument.starts_with("https://");
    (is_url || looks_like_link(argument)) && !Path::new(argument).exists()
}

fn lesson_origin(slug: &str, knobs: Knobs) -> Result<Origin> {
    let course = embedded::course()?;
    let slugs = || course.lessons.iter().map(|lesson| lesson.slug.as_str()).collect::<Vec<_>>().join(", ");
    let lesson = course.lesson(slug).map_err(|cause| anyhow!("{cause}; the lessons are {}", slugs()))?;
    Ok(Origin::Lesson(Box::new(lesson.clone()), knobs))
}

fn link_origin(text: &str, settings: &mut Settings) -> Result<Origin> {
    let link = Link::decode(text)?;
    *settings = link.settings;
    Ok(match link.subject {
        Subject::Course => Origin::Course,
        Subject::Lesson { slug, knobs, .. } => lesson_origin(&slug, knobs)?,
        Subject::Suite(title) => {
            Origin::Module { title, bytes: link.module.context("the link holds no module")? }
        }
        Subject::Snippet(snippet) => {
            snippet.check().map_err(anyhow::Error::msg)?;
            let senders_build = link.module.filter(|_| snippet.language == Language::Rust);
            Origin::Snippet { snippet, is_from_link: true, senders_build }
        }
    })
}

fn file_origin(path: &Path, bytes: Vec<u8>, settings: &mut Settings) -> Result<Origin> {
    if files::is_wasm(&bytes) {
        return Ok(Origin::Module {
            title: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            bytes,
        });
    }
    ensure!(path.extension().is_none_or(|ending| ending != "wasm"), "this is not a wasm module");
    let text = files::text(&bytes).map_err(anyhow::Error::msg)?;
    match files::kind_of(&path.to_string_lossy(), &text) {
        Ok(files::Kind::Link) => link_origin(&text, settings),
        Ok(files::Kind::Snippet) | Err(_) => {
            let snippet = Snippet::from_toml(&text)
                .and_then(|snippet| snippet.check().map(|()| snippet))
                .map_err(anyhow::Error::msg)?;
            Ok(Origin::Snippet { snippet, is_from_link: false, senders_build: None })
        }
        Ok(_) => bail!("this holds results, not code: show it with `tickbench report`"),
    }
}

fn confirm_rights(snippet: &Snippet, is_trusted: bool) -> Result<()> {
    const WARNING: &str = "This Rust came from a link. Compiled or run natively, it runs with your rights: it can read and change your files.";
    if is_trusted {
        return Ok(());
    }
    ensure!(
        std::io::stdin().is_terminal(),
        "{WARNING} Pass --trust to go on, or run it at a terminal to read it first"
    );
    eprint!("{}\n\n{WARNING}\nGo on? [y/N] ", printable_lines(&snippet.to_toml()));
    let mut reply = String::new();
    std::io::stdin().read_line(&mut reply)?;
    ensure!(matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was compiled or run");
    Ok(())
}
