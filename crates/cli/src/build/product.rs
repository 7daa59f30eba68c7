//! What can be asked of a build, and what comes of it.

use crate::embedded;
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tickbench_model::source::Source;

#[derive(Clone, Copy)]
pub struct Needs {
    pub native: bool,
    pub wasm: bool,
}

impl Needs {
    pub const NATIVE: Needs = Needs { native: true, wasm: false };
    pub const WASM: Needs = Needs { native: false, wasm: true };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variant {
    Usual,
    /// Natively this is the usual build.
    Simd128,
    OptLevel(String),
}

impl Variant {
    pub fn parse(text: &str) -> Result<Variant, &'static str> {
        match text.strip_prefix("opt-level=") {
            Some(level @ ("0" | "1" | "2" | "3" | "s" | "z")) => Ok(Variant::OptLevel(level.into())),
            None if text == "simd128" => Ok(Variant::Simd128),
            _ => Err("a build is simd128, or opt-level= with 0, 1, 2, 3, s or z"),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Variant::Usual => "default".into(),
            Variant::Simd128 => "simd128".into(),
            Variant::OptLevel(level) => format!("opt-level={level}"),
        }
    }
}

/// What is started for each native fork.
#[derive(Clone, Default)]
pub struct Program {
    pub path: PathBuf,
    /// The same code in other places, for rounds to take in turn.
    pub layouts: Vec<PathBuf>,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(String, OsString)>,
    pub working_dir: Option<PathBuf>,
    pub compiler: String,
    /// Holds a private copy, so that a rebuild cannot change the program in the middle of a run.
    pub _copy: Option<Arc<tempfile::TempDir>>,
}

impl Program {
    /// The same program from a copy in `folder`, which lasts as long as it is needed.
    pub fn copied_into(self, folder: &Path) -> Result<Program> {
        let copy = tempfile::Builder::new().prefix("tickbench-").tempdir_in(folder)?;
        let path = std::path::absolute(copy.path().join(self.path.file_name().unwrap_or_default()))?;
        std::fs::copy(&self.path, &path)?;
        Ok(Program { path, _copy: Some(Arc::new(copy)), ..self })
    }

    /// Copies them beside the program, which must be a copy itself.
    pub fn add_layouts(&mut self, layouts: &[PathBuf]) -> Result<()> {
        for layout in layouts {
            let copy = self.path.with_file_name(layout.file_name().unwrap_or_default());
            std::fs::copy(layout, &copy)?;
            self.layouts.push(copy);
        }
        Ok(())
    }

    pub fn path_in_round(&self, ordinal: u32) -> &Path {
        self.layouts.get(ordinal as usize % self.layouts.len().max(1)).unwrap_or(&self.path)
    }

    pub fn course() -> Result<Program> {
        Ok(Program {
            path: std::env::current_exe()?,
            compiler: env!("TICKBENCH_RUSTC").into(),
            ..Program::default()
        })
    }
}

/// One source of a run, for each kind of target.
#[derive(Clone)]
pub struct Build {
    /// Which of the suite's benchmark files it is; empty if there is only ever one.
    pub name: String,
    /// For a suite that gives itself none.
    pub title: String,
    /// Its name among builds that are compared.
    pub label: Option<String>,
    /// Its commit and flags.
    pub description: String,
    /// The program, or why there is none.
    pub native: Result<Program, String>,
    pub browser: Option<Source>,
    /// For Node, Deno and Bun, where that differs.
    pub runtime: Option<Source>,
}

impl Default for Build {
    fn default() -> Build {
        let (name, title, description) = Default::default();
        Build {
            name,
            title,
            label: None,
            description,
            native: Err("it was not built natively".into()),
            browser: None,
            runtime: None,
        }
    }
}

impl Build {
    pub fn of_source(source: Source) -> Result<Build> {
        let native = match &source {
            Source::Course => Ok(Program::course()?),
            Source::Snippet(_) => Err("JavaScript and WAT do not run natively".into()),
            _ => Err("a wasm module does not run natively".into()),
        };
        Ok(Build { native, browser: Some(source), ..Build::default() })
    }

    /// What a link holds: the code for browsers, unless it runs only in runtimes.
    pub fn shareable(&self) -> Option<&Source> {
        self.browser.iter().chain(&self.runtime).find(|source| !matches!(source, Source::Unbuilt(_)))
    }

    pub fn can_run(&self) -> bool {
        self.native.is_ok() || self.shareable().is_some()
    }

    /// Why it cannot run.
    pub fn failure(&self) -> &str {
        match (&self.browser, &self.native) {
            (Some(Source::Unbuilt(cause)), _) | (_, Err(cause)) => cause,
            _ => "",
        }
    }

    pub fn module(&self) -> Option<&[u8]> {
        match self.shareable() {
            Some(Source::Module(module)) => Some(&module.0),
            Some(Source::Course) => embedded::site_file("course.wasm").ok(),
            Some(Source::OfLesson(name)) => embedded::site_file(name).ok(),
            _ => None,
        }
    }
}
