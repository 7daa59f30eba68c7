//! A kept build and its record. `NAME.json` points to a folder of files, and is replaced last and
//! atomically, so a save that is interrupted leaves the earlier baseline whole.

use crate::data_files::{self, ChangedFiles, Checksums};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::Language;
use tickbench_builder::door::ClearedRecord;
use tickbench_builder::{Build, CountingProgram, OpenedSuite, Program};
use tickbench_exchange::formats;
use tickbench_model::side::Side;
use tickbench_model::source::{Module, Source};
use tickbench_os::files;
use tickbench_os::scratch::Scratch;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    folder: String,
    /// One for each source. Source `n` is kept as `n.native`, and `n.wasm` or `n.toml`. Its code for
    /// runtimes, where that differs, is `n.runtime.wasm` or `n.runtime.toml`. A native program's other
    /// layouts are linked from `n.o` by `n.json`, and `n.counting` is its build that counts allocations.
    /// `n.program.toml` is the part of a snippet that it was compiled from.
    names: Vec<String>,
    /// The commit and flags.
    #[serde(default)]
    description: String,
    /// Whether its Rust was compiled as one codegen unit by our choice.
    #[serde(default)]
    has_pinned_units: bool,
    /// The files that its forks could read.
    #[serde(default)]
    files: Checksums,
}

pub struct Baseline {
    pub name: String,
    store: PathBuf,
}

impl Baseline {
    pub fn named(suite: &OpenedSuite, name: &str) -> Result<Baseline> {
        let is_plain =
            name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) && !name.starts_with('.');
        ensure!(
            is_plain && (1..=100).contains(&name.len()),
            "a baseline's name takes letters, digits, - _ and ., not \"{name}\""
        );
        Ok(Baseline { name: name.to_owned(), store: suite.baseline_dir.clone() })
    }

    fn index_path(&self) -> PathBuf {
        self.store.join(format!("{}.json", self.name))
    }

    fn index(&self) -> Result<Index> {
        let path = self.index_path();
        ensure!(
            path.exists(),
            "there is no baseline \"{}\" in {}: make it with --save-baseline",
            self.name,
            self.store.display()
        );
        let index: Index = serde_json::from_slice(&files::read(&path)?)
            .with_context(|| format!("{} is damaged", path.display()))?;
        ensure!(
            index.version <= VERSION,
            "the baseline \"{}\" is from a newer version of tickbench",
            self.name
        );
        ensure!(
            Path::new(&index.folder).file_name() == Some(index.folder.as_ref()),
            "{} is damaged",
            path.display()
        );
        Ok(index)
    }

    pub fn has_pinned_units(&self) -> Result<bool> {
        Ok(self.index()?.has_pinned_units)
    }

    pub(crate) fn changed_files(&self, suite: &OpenedSuite) -> Result<ChangedFiles> {
        ChangedFiles::since(&self.index()?.files, suite)
    }

    /// Keeps the builds of the working tree. Returns the path of the kept record.
    pub fn save(&self, suite: &OpenedSuite, record: &ClearedRecord) -> Result<PathBuf> {
        let builds: Vec<&Build> = suite.builds.iter().filter(|build| !build.is_on(Side::Old)).collect();
        let reads_files =
            suite.path().is_ok() && record.targets.iter().any(|target| target.kind().can_read_files());
        let earlier = self.index().ok();
        fs::create_dir_all(&self.store).with_context(|| format!("cannot make {}", self.store.display()))?;
        let folder = Scratch::named_in(&format!("{}-", self.name), &self.store)?;
        for (number, build) in builds.iter().enumerate() {
            let file = |ending: &str| folder.path().join(format!("{number}.{ending}"));
            if let Some(program) = build.program.as_ref().filter(|program| program.language.is_compiled()) {
                files::write_atomically(&file("program.toml"), program.to_toml().as_bytes())?;
            }
            if let Ok(program) = &build.native {
                files::copy(&program.path, &file("native"))?;
                if let Some(layouts) = &program.layouts {
                    layouts.copied_to(&file("native"))?;
                }
                if let Some(CountingProgram::Built(counting)) = &program.counting {
                    files::copy(&counting.path, &file("counting"))?;
                }
            }
            for (source, infix) in [(&build.browser, ""), (&build.runtime, "runtime.")] {
                let (wasm, toml) = (file(&format!("{infix}wasm")), file(&format!("{infix}toml")));
                match source {
                    Some(Source::Course) => {
                        files::write_atomically(&wasm, tickbench_assets::site_file("course.wasm")?)?
                    }
                    Some(Source::Module(module)) => files::write_atomically(&wasm, &module.0)?,
                    Some(Source::Snippet(snippet)) => {
                        files::write_atomically(&toml, snippet.to_toml().as_bytes())?
                    }
                    Some(Source::OfLesson(_) | Source::Unbuilt(_)) | None => {}
                }
            }
        }
        files::write_atomically(
            &folder.path().join("record.json"),
            formats::write_record(record).as_bytes(),
        )?;
        let index = Index {
            version: VERSION,
            folder: folder.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            description: builds.first().map(|build| build.description.clone()).unwrap_or_default(),
            has_pinned_units: builds.iter().any(|build| build.has_pinned_units),
            files: if reads_files { data_files::checksums(suite) } else { Checksums::new() },
            names: builds.iter().map(|build| build.name.clone()).collect(),
        };
        // Keep the folder before writing the index. If we were killed in between, the index would name a deleted
        // folder.
        let kept = folder.keep();
        files::write_atomically(&self.index_path(), &serde_json::to_vec_pretty(&index)?)
            .inspect_err(|_| drop(fs::remove_dir_all(&kept)))?;
        if let Some(earlier) = earlier {
            let _ = fs::remove_dir_all(self.store.join(earlier.folder));
        }
        Ok(kept.join("record.json"))
    }

    /// The kept builds, but for those that `--bench` leaves out. They run in the folder that the suite runs in now.
    pub fn load(&self, suite: &OpenedSuite, needs_browser: bool) -> Result<Vec<Build>> {
        let index = self.index()?;
        let missing = |what: &str| {
            format!("the baseline \"{}\" holds no {what}: save it with the same --on", self.name)
        };
        let mut builds = Vec::new();
        for (number, name) in index.names.iter().enumerate() {
            // A file that has been deleted since still runs, so that its cases are reported as removed.
            let any_other = suite.builds.iter().min_by_key(|build| build.native.is_err());
            let namesake = suite.builds.iter().find(|build| build.name == *name);
            let Some(current) = namesake.or(any_other.filter(|_| suite.request.bench.is_none())) else {
                continue;
            };
            let file = |ending: &str| {
                Some(self.store.join(&index.folder).join(format!("{number}.{ending}")))
                    .filter(|path| path.exists())
            };
            let source = |infix: &str| -> Result<Option<Source>> {
                Ok(match (file(&format!("{infix}wasm")), file(&format!("{infix}toml"))) {
                    (Some(path), _) => Some(Source::Module(Module(files::read(&path)?))),
                    (_, Some(path)) => Some(Source::Snippet(formats::read_snippet(&files::read(&path)?)?)),
                    _ => None,
                })
            };
            let (browser, runtime) = (source("")?, source("runtime.")?);
            let program = file("program.toml")
                .map(|path| anyhow::Ok(formats::read_snippet(&files::read(&path)?)?))
                .transpose()?;
            let is_library = program.as_ref().is_some_and(|program| program.language != Language::Rust);
            // A snippet's programs may have changed places.
            let current =
                any_other.filter(|_| program.is_some() && current.native.is_err()).unwrap_or(current);
            let native = match (&current.native, file("native")) {
                (Ok(current), Some(path)) => {
                    let loader = is_library.then(Program::loader).transpose()?;
                    Ok(Program { loader, ..self.kept_program(current, path, file("counting"))? })
                }
                (Ok(_), None) => Err(tickbench_builder::NoProgram::Failed(missing("native build"))),
                (Err(cause), _) => Err(cause.clone()),
            };
            let browser =
                browser.or_else(|| needs_browser.then(|| Source::Unbuilt(missing("build for browsers"))));
            builds.push(Build {
                name: name.clone(),
                program,
                title: current.title.clone(),
                description: index.description.clone(),
                native,
                browser,
                runtime,
                ..Build::default()
            });
        }
        ensure!(!builds.is_empty(), "the baseline \"{}\" was saved from other benchmark files", self.name);
        // A single file that the baseline lacks fails only its own cases.
        let has_native = |builds: &[Build]| builds.iter().any(|build| build.native.is_ok());
        ensure!(has_native(&builds) || !has_native(&suite.builds), missing("native build"));
        ensure!(
            !needs_browser || builds.iter().any(|build| build.shareable().is_some()),
            missing("build for browsers")
        );
        Ok(builds)
    }

    /// Runs from private copies, since another run may save over this baseline meanwhile.
    fn kept_program(
        &self,
        current: &Program,
        path: PathBuf,
        counting_path: Option<PathBuf>,
    ) -> Result<Program> {
        let bare = |path| Program { path, layouts: None, counting: None, ..current.clone() };
        // A library counts through what is loaded before it.
        let variables = match &current.counting {
            Some(CountingProgram::Built(counting)) => &counting.variables,
            _ => &current.variables,
        };
        let counting = counting_path
            .map(|path| Program { variables: variables.clone(), ..bare(path) }.copied_into(&self.store))
            .transpose()?;
        let program = Program {
            layouts: current.layouts.as_ref().and_then(|layouts| layouts.kept_at(&path)),
            counting: counting.map(|program| CountingProgram::Built(Box::new(program))),
            ..bare(path)
        };
        program.copied_into(&self.store)
    }
}
