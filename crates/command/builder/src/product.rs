//! What can be asked of a build, and what comes of it.

use crate::c_files::Gathered;
use crate::layouts::Layouts;
use crate::{cache, compiled_in};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tickbench_assets as assets;
use tickbench_installer::bindgen;
use tickbench_model::side::{BuildLabel, Side};
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{ALLOCATIONS_SECTION, Module, SOURCE_SECTION, Source, THREADS_FILE};
use tickbench_model::wasi::{Carried, CarriedFile};
use tickbench_os::files::{copy, write_if_changed};
use tickbench_os::scratch::Scratch;

#[derive(Clone, Copy)]
pub struct Needs {
    pub native: bool,
    pub wasm: bool,
}

impl Needs {
    pub const NATIVE: Needs = Needs { native: true, wasm: false };
    pub const WASM: Needs = Needs { native: false, wasm: true };
}

/// What is started for each native fork.
#[derive(Clone, Default)]
pub struct Program {
    pub path: PathBuf,
    /// If that is a library: the program that loads it.
    pub loader: Option<PathBuf>,
    /// Links the same code in another layout for each round.
    pub layouts: Option<Layouts>,
    pub counting: Option<CountingProgram>,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(String, OsString)>,
    pub working_dir: Option<PathBuf>,
    pub compiler: String,
    /// Holds a private copy, so that a rebuild cannot change the program in the middle of a run.
    pub _copy: Option<Arc<Scratch>>,
}

/// Why a build has no program to start.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoProgram {
    #[error("it was not built natively")]
    NotAskedFor,
    #[error("JavaScript and WAT do not run natively")]
    IsScript,
    #[error("a wasm module does not run natively")]
    IsModule,
    #[error("{0}")]
    Failed(String),
}

impl From<anyhow::Error> for NoProgram {
    fn from(error: anyhow::Error) -> NoProgram {
        NoProgram::Failed(format!("{error:#}"))
    }
}

/// A program's build that counts allocations.
#[derive(Clone)]
pub enum CountingProgram {
    Built(Box<Program>),
    /// The command carries it, and writes it out when it is needed.
    Course,
}

impl Program {
    /// The same program from a copy in `folder`, which lasts as long as it is needed.
    pub fn copied_into(self, folder: &Path) -> Result<Program> {
        let scratch = Scratch::new_in(folder)?;
        let path = std::path::absolute(scratch.path().join(self.path.file_name().unwrap_or_default()))?;
        copy(&self.path, &path)?;
        let layouts =
            self.layouts.map(|layouts| layouts.copied_to(&path.with_file_name("layout"))).transpose()?;
        // Linking may need a library that has since moved. The program then runs in its one layout.
        let layouts = layouts.filter(|layouts| layouts.program_for(0).is_ok());
        Ok(Program { path, layouts, _copy: Some(Arc::new(scratch)), ..self })
    }

    pub fn path_in_round(&self, ordinal: u32) -> Result<PathBuf> {
        self.layouts.as_ref().map_or(Ok(self.path.clone()), |layouts| layouts.program_for(ordinal))
    }

    pub fn counting_allocations(&self) -> Option<Result<Program>> {
        Some(match self.counting.as_ref()? {
            CountingProgram::Built(program) => Ok(*program.clone()),
            CountingProgram::Course => Program::written_out("course", assets::COUNTING_COURSE),
        })
    }

    /// A program that the command carries, as a file in the cache.
    fn written_out(stem: &str, bytes: &'static [u8]) -> Result<Program> {
        let folder = cache::folder("course")?;
        let name = format!("{stem}-{}{}", cache::fingerprint(bytes), std::env::consts::EXE_SUFFIX);
        let path = folder.path.join(name);
        write_if_changed(&path, bytes)?;
        #[cfg(unix)]
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(Program { path, compiler: assets::RUSTC_VERSION.into(), ..Program::default() })
    }

    pub fn loader() -> Result<PathBuf> {
        Ok(Program::written_out("c-fork", assets::C_FORK)?.path)
    }

    /// It is written out only once, since `serve` asks for it in every round.
    pub fn course() -> Result<Program> {
        static WRITTEN: std::sync::OnceLock<Program> = std::sync::OnceLock::new();
        if let Some(program) = WRITTEN.get().filter(|program| program.path.exists()) {
            return Ok(program.clone());
        }
        let program = Program {
            counting: Some(CountingProgram::Course),
            ..Program::written_out("course", assets::COURSE)?
        };
        Ok(WRITTEN.get_or_init(|| program).clone())
    }
}

/// One source of a run, for each kind of target.
#[derive(Clone)]
pub struct Build {
    /// Which of the suite's benchmark files or the snippet's programs it is; empty if there is only ever one.
    pub name: String,
    /// If it is one of a snippet's programs.
    pub program: Option<Snippet>,
    /// The title to use if the suite declares none.
    pub title: String,
    /// Its side and name, among builds that are compared.
    pub label: Option<BuildLabel>,
    /// Its commit and flags.
    pub description: String,
    /// The program, or why there is none.
    pub native: Result<Program, NoProgram>,
    pub browser: Option<Source>,
    /// For Node, Deno and Bun, where that differs.
    pub runtime: Option<Source>,
    /// For a script that imports its snippet's crate: that crate's module, which its bundle holds.
    pub crate_module: Option<Vec<u8>>,
    /// For C and C++: the snippet's files, and those of them that the compiler read.
    pub c_files: Option<(Gathered, BTreeSet<String>)>,
    /// What a reader must know of its figures.
    pub notes: Vec<String>,
    /// A bench file that some of those load themselves.
    pub script: Option<Script>,
    /// The compiler's version, if it was compiled.
    pub compiler: String,
    /// Whether we chose one codegen unit for it.
    pub has_pinned_units: bool,
    /// The files that it was made from, by their real paths.
    pub inputs: Vec<PathBuf>,
    /// The input file that declares its benchmarks.
    pub main_file: Option<PathBuf>,
    /// Set if it was built from a git revision.
    pub revision_dirs: Option<RevisionDirs>,
}

/// How a runtime loads a bench file without a bundle. This is `Program` in crates/command/scripts/bundler/types.d.ts.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Script {
    pub file: PathBuf,
    pub start: Start,
    /// The names of the runtimes that can load it.
    pub runtimes: Vec<String>,
    pub deno_import_map: Option<serde_json::Value>,
    /// Our scripts, where they can import our packages.
    pub scripts_dir: PathBuf,
    #[serde(flatten)]
    for_fork: serde_json::Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// The bench file is started as the runtime's main program.
    Main,
    /// A main program of ours imports the bench file.
    Import,
    /// The project's vitest runs it.
    Vitest,
}

/// Where a revision's JavaScript runs, so that what it loads while it runs is the revision's too.
#[derive(Clone)]
pub struct RevisionDirs {
    pub suite: PathBuf,
    pub current: PathBuf,
    pub own_tree: PathBuf,
    pub working_tree: PathBuf,
}

impl Default for Build {
    fn default() -> Build {
        let (name, title, description, compiler) = Default::default();
        Build {
            name,
            program: None,
            title,
            label: None,
            description,
            native: Err(NoProgram::NotAskedFor),
            browser: None,
            runtime: None,
            crate_module: None,
            c_files: None,
            notes: Vec::new(),
            script: None,
            compiler,
            has_pinned_units: false,
            inputs: Vec::new(),
            main_file: None,
            revision_dirs: None,
        }
    }
}

impl Build {
    pub fn of_source(source: Source) -> Result<Build> {
        let native = match &source {
            Source::Course => Program::course().map_err(NoProgram::from),
            Source::OfLesson(name) if name == THREADS_FILE => Program::course().map_err(NoProgram::from),
            Source::Snippet(_) => Err(NoProgram::IsScript),
            _ => Err(NoProgram::IsModule),
        };
        Ok(Build { native, browser: Some(source), ..Build::default() })
    }

    /// A module, and any other builds that it carries.
    pub fn all_in(module: &[u8]) -> Result<Vec<Build>> {
        let build = |(label, bytes)| Ok(Build { label, ..Build::of_source(Source::Module(Module(bytes)))? });
        tickbench_exchange::sections::builds(module).into_iter().map(build).collect()
    }

    pub fn is_on(&self, side: Side) -> bool {
        self.label.as_ref().is_some_and(|label| label.side == side)
    }

    pub fn is_variant(&self) -> bool {
        self.is_on(Side::Variant)
    }

    /// Takes in the same suite's build that counts allocations. A module carries it, so that it stays one file.
    pub fn add_counting(&mut self, counting: Build) {
        if let (Ok(program), Ok(counting)) = (&mut self.native, counting.native) {
            program.counting = Some(CountingProgram::Built(Box::new(counting)));
        }
        if let (Some(Source::Module(module)), Some(Source::Module(counting))) =
            (&mut self.browser, counting.browser)
        {
            bindgen::add_section(&mut module.0, ALLOCATIONS_SECTION, &counting.0);
        }
    }

    /// What a link holds: the code for browsers, unless it runs only in runtimes.
    pub fn shareable(&self) -> Option<&Source> {
        self.browser.iter().chain(&self.runtime).find(|source| !matches!(source, Source::Unbuilt(_)))
    }

    /// Two that are the same byte for byte get the same text.
    pub fn fingerprint(&self) -> String {
        let program = self.native.as_ref().ok().map(|program| std::fs::read(&program.path).ok());
        let sources = serde_json::to_vec(&(&self.name, &self.program, &self.browser, &self.runtime));
        cache::fingerprint((program, sources.expect("they are plain data")))
    }

    pub fn can_run(&self) -> bool {
        self.native.is_ok() || self.shareable().is_some() || self.script.is_some()
    }

    /// Why it cannot run.
    pub fn failure(&self) -> String {
        match (&self.browser, &self.native) {
            (Some(Source::Unbuilt(cause)), _) => cause.clone(),
            (_, Err(cause)) => cause.to_string(),
            _ => String::new(),
        }
    }

    /// For a link or a site, whose readers are shown the file that declares the benchmarks.
    pub fn module_with_source(&self) -> Option<Vec<u8>> {
        const MOST_SOURCE_BYTES: usize = 256 << 10;
        let mut module = self.module()?.to_vec();
        if let Some(path) = &self.main_file
            && let Ok(source) = std::fs::read(path)
            && source.len() <= MOST_SOURCE_BYTES
        {
            bindgen::add_section(&mut module, SOURCE_SECTION, &source);
            let file = CarriedFile::whole(
                format!("the source of {}", path.file_name()?.display()),
                source.len() as u64,
            );
            compiled_in::add_listing(&mut module, &Carried { files: vec![file], ..Carried::default() });
        }
        Some(module)
    }

    /// The wasm that we compiled for it, without names and carried files.
    pub fn wasm_code(&self) -> Option<Vec<u8>> {
        self.crate_module
            .clone()
            .or_else(|| tickbench_exchange::sections::without_custom_sections(self.module()?))
    }

    pub fn module(&self) -> Option<&[u8]> {
        match self.shareable() {
            Some(Source::Module(module)) => Some(&module.0),
            Some(Source::Course) => assets::site_file("course.wasm").ok(),
            Some(Source::OfLesson(name)) => assets::site_file(name).ok(),
            _ => None,
        }
    }
}
