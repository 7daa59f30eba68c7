//! Node, Deno and Bun. Each fork is a process that loads the same timing loop as a browser's worker.

mod deno;

use super::native::NativeHost;
use crate::sampling::v8::SAMPLING_FLAGS;
use anyhow::{Context, Result, bail};
use serde_json::json;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};
use tickbench_assets as assets;
use tickbench_builder::{Build, Program, Script, Start, without_types};
use tickbench_engine::host::Counted;
use tickbench_exchange::sections::counting_build;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{COUNTING_COURSE_FILE, Module, Source};
use tickbench_model::target::TargetKind;
use tickbench_os::files::file_url;
use tickbench_os::scratch::Scratch;

pub fn find(kind: TargetKind) -> Result<PathBuf> {
    let variable = format!("TICKBENCH_{}", kind.name().to_uppercase());
    which::which(env::var_os(&variable).unwrap_or(kind.name().into())).with_context(|| {
        format!("{} is not installed. Put it on PATH, or set {variable} to its path", kind.name())
    })
}

pub fn host(kind: TargetKind, builds: &[Build], suite_dir: &Path, may_sample: bool) -> Result<NativeHost> {
    let (path, files) = (find(kind)?, Arc::new(Scratch::new_in(&env::temp_dir())?));
    assets::write_scripts(files.path())?;
    assets::write_fork(files.path())?;
    let printed = String::from_utf8(Command::new(&path).arg("--version").output()?.stdout)?;
    let version = printed
        .split_whitespace()
        .map(|word| word.trim_start_matches('v'))
        .find(|word| word.starts_with(char::is_numeric));
    let (compiler, suite_dir, count) =
        (format!("{kind:?} {}", version.unwrap_or_default()), suite_dir.to_owned(), builds.len());
    let builds = builds.to_vec();
    let program = move |number: usize, counted: Option<Counted>| -> Result<Option<Program>> {
        let (build, stem) = (&builds[number], files.path().join(format!("{number}-{counted:?}")));
        let script =
            build.script.as_ref().filter(|script| script.runtimes.iter().any(|name| name == kind.name()));
        if script.is_some() {
            write_code(&Source::Snippet(Snippet::default()), &stem, false)?;
        } else if !stem.with_extension("json").exists() {
            let source =
                build.runtime.as_ref().or(build.browser.as_ref()).context("it was not built as wasm")?;
            if counted == Some(Counted::Allocations) {
                let Some(counting) = counting_allocations(source)? else { return Ok(None) };
                write_code(&counting, &stem, false)?;
            } else {
                write_code(source, &stem, counted.is_some())?;
            }
        }
        let old = build.revision_dirs.as_ref();
        let working_dir = old.map_or(env::current_dir()?, |old| old.current.clone());
        // A bundle names its files from its own bench file's folder, which is below the suite's if there are several.
        let own_dir = Path::new(&build.name).parent().unwrap_or(Path::new(""));
        let suite_dir = old.map_or(&suite_dir, |old| &old.suite).join(own_dir);
        let job = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "stem": stem,
            "cores": super::native::cores(),
            "suiteDir": suite_dir,
            "program": script,
            "workingTree": old.map(|old| &old.working_tree),
            "ownTree": old.map(|old| &old.own_tree),
        });
        let job_path = stem.with_extension("job");
        fs::write(&job_path, job.to_string())?;
        let entry = match script {
            Some(script) => to_start(script, kind, &stem)?,
            None => vec![files.path().join("runtime/main.mjs").into()],
        };
        let of_project = match kind {
            TargetKind::Deno => deno::project_flags(&suite_dir, &stem.with_extension("lock"))?,
            _ => Vec::new(),
        };
        Ok(Some(Program {
            path: path.clone(),
            arguments: flags(kind, may_sample).into_iter().chain(of_project).chain(entry).collect(),
            variables: vec![
                ("TICKBENCH_JOB".into(), job_path.into()),
                ("PWD".into(), working_dir.clone().into()),
            ],
            working_dir: Some(working_dir),
            compiler: compiler.clone(),
            _copy: Some(Arc::clone(&files)),
            ..Program::default()
        }))
    };
    let timed = |number| match program(number, None) {
        Ok(program) => Ok(program.expect("only a counting copy can be missing")),
        Err(cause) => Err(cause.into()),
    };
    let mut host = NativeHost::new(kind, (0..count).map(timed).collect());
    host.counting_program = Some(Box::new(move |number, counted| program(number, Some(counted))));
    Ok(host)
}

/// Ours, and then the user's.
fn flags(kind: TargetKind, may_sample: bool) -> Vec<OsString> {
    let ours: &[&str] = match kind {
        TargetKind::Deno => &["run", "--allow-all", "--unstable-sloppy-imports", "--unstable-detect-cjs"],
        TargetKind::Bun => &["--no-install"],
        _ => &[],
    };
    let for_sampling = match kind {
        _ if !may_sample => Vec::new(),
        TargetKind::Deno => vec![format!("--v8-flags={}", SAMPLING_FLAGS.join(","))],
        _ => SAMPLING_FLAGS.map(String::from).into(),
    };
    let theirs = env::var(format!("TICKBENCH_{}_FLAGS", kind.name().to_uppercase())).unwrap_or_default();
    let all =
        ours.iter().copied().chain(for_sampling.iter().map(String::as_str)).chain(theirs.split_whitespace());
    all.map(Into::into).collect()
}

/// The arguments with which a runtime loads a bench file itself. Bundling changes a program, so bundles are only for
/// browsers and links.
fn to_start(script: &Script, kind: TargetKind, stem: &Path) -> Result<Vec<OsString>> {
    let mut arguments: Vec<OsString> = Vec::new();
    if let (TargetKind::Deno, Some(import_map)) = (kind, &script.deno_import_map) {
        let path = stem.with_extension("imports.json");
        fs::write(&path, import_map.to_string())?;
        arguments.extend(["--import-map".into(), path.into()]);
    }
    let main = script.scripts_dir.join("runtime/main.mjs");
    match script.start {
        Start::Vitest => arguments.push(main.with_file_name("vitest-main.mjs").into()),
        Start::Import => arguments.push(main.into()),
        Start::Main if kind == TargetKind::Node => {
            arguments.extend(["--import".into(), file_url(&main).into(), script.file.clone().into()])
        }
        Start::Main => arguments.extend(["--preload".into(), main.into(), script.file.clone().into()]),
    }
    Ok(arguments)
}

fn counting_allocations(source: &Source) -> Result<Option<Source>> {
    let module = match source {
        Source::Course => Some(assets::site_file(COUNTING_COURSE_FILE)?),
        Source::Module(module) => counting_build(&module.0),
        _ => None,
    };
    Ok(module.map(|module| Source::Module(Module(module.to_vec()))))
}

fn write_code(source: &Source, stem: &Path, is_counting: bool) -> Result<()> {
    let of_module = |module: &[u8]| -> Result<_> {
        let counting = is_counting.then(|| tickbench_wasmtext::counting(module)).transpose()?;
        fs::write(stem.with_extension("wasm"), counting.as_deref().unwrap_or(module))?;
        Ok(tickbench_snippets::of_module(module)?)
    };
    let code = match source {
        Source::Course => of_module(assets::site_file("course.wasm")?)?,
        Source::OfLesson(name) => of_module(assets::site_file(name)?)?,
        Source::Module(module) => of_module(&module.0)?,
        Source::Snippet(snippet) if snippet.dom => bail!("dom = true needs a browser"),
        Source::Snippet(snippet) => tickbench_snippets::of_snippet(&without_types(snippet), is_counting)?,
        Source::Unbuilt(cause) => bail!("{cause}"),
    };
    Ok(fs::write(stem.with_extension("json"), code.to_json())?)
}
