//! Node, Deno and Bun. Each fork is a process that loads the same timing loop as a browser's worker.

use super::native::NativeHost;
use crate::build::{Build, Program, without_types};
use crate::embedded;
use crate::sampling::v8::SAMPLING_FLAG;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};
use tickbench_engine::host::Counted;
use tickbench_exchange::sections::counting_build;
use tickbench_model::source::{COUNTING_COURSE_FILE, Module, Source};
use tickbench_model::target::TargetKind;

pub fn find(kind: TargetKind) -> Result<PathBuf> {
    let variable = format!("TICKBENCH_{}", kind.name().to_uppercase());
    which::which(env::var_os(&variable).unwrap_or(kind.name().into())).with_context(|| {
        format!("{} is not installed. Put it on PATH, or set {variable} to its path", kind.name())
    })
}

pub fn host(kind: TargetKind, builds: &[Build], suite_dir: &Path, may_sample: bool) -> Result<NativeHost> {
    let (path, files) = (find(kind)?, Arc::new(tempfile::Builder::new().prefix("tickbench-").tempdir()?));
    embedded::write_scripts(files.path())?;
    for name in ["fork.js", "tickbench-worker_bg.wasm"] {
        fs::write(files.path().join(name), embedded::site_file(name)?)?;
    }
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
        if !stem.with_extension("json").exists() {
            let source =
                build.runtime.as_ref().or(build.browser.as_ref()).context("it was not built as wasm")?;
            if counted == Some(Counted::Allocations) {
                let Some(counting) = counting_allocations(source)? else { return Ok(None) };
                write_code(&counting, &stem, false)?;
            } else {
                write_code(source, &stem, counted.is_some())?;
            }
        }
        let (dirs, working_dir) = match build.revision_dirs.clone() {
            Some(old) => (vec![old.suite, old.working_tree, old.own_tree], old.current),
            None => (vec![suite_dir.clone()], env::current_dir()?),
        };
        let flags: &[&str] =
            if kind == TargetKind::Deno { &["run", "--allow-all", "--no-lock"] } else { &[] };
        let own_flags =
            env::var(format!("TICKBENCH_{}_FLAGS", kind.name().to_uppercase())).unwrap_or_default();
        let for_sampling =
            format!("{}{SAMPLING_FLAG}", if kind == TargetKind::Deno { "--v8-flags=" } else { "" });
        let flags = flags.iter().copied().chain(may_sample.then_some(&*for_sampling));
        let flags = flags.chain(own_flags.split_whitespace()).map(Into::into);
        let paths = [files.path().join("runtime.mjs"), stem].into_iter().chain(dirs);
        Ok(Some(Program {
            path: path.clone(),
            arguments: flags.chain(paths.map(Into::into)).collect(),
            variables: vec![
                ("TICKBENCH_VERSION".into(), env!("CARGO_PKG_VERSION").into()),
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
        Err(cause) => Err(format!("{cause:#}")),
    };
    let mut host = NativeHost::new(kind, (0..count).map(timed).collect())?;
    host.counting_program = Some(Box::new(move |number, counted| program(number, Some(counted))));
    Ok(host)
}

fn counting_allocations(source: &Source) -> Result<Option<Source>> {
    let module = match source {
        Source::Course => Some(embedded::site_file(COUNTING_COURSE_FILE)?),
        Source::Module(module) => counting_build(&module.0),
        _ => None,
    };
    Ok(module.map(|module| Source::Module(Module(module.to_vec()))))
}

fn write_code(source: &Source, stem: &Path, is_counting: bool) -> Result<()> {
    let of_module = |module: &[u8]| -> Result<_> {
        let counting = is_counting
            .then(|| tickbench_wasmtext::counting(module))
            .transpose()
            .map_err(anyhow::Error::msg)?;
        fs::write(stem.with_extension("wasm"), counting.as_deref().unwrap_or(module))?;
        Ok(tickbench_prepare::of_module(module))
    };
    let code = match source {
        Source::Course => of_module(embedded::site_file("course.wasm")?)?,
        Source::OfLesson(name) => of_module(embedded::site_file(name)?)?,
        Source::Module(module) => of_module(&module.0)?,
        Source::Snippet(snippet) if snippet.dom => Err("dom = true needs a browser".into()),
        Source::Snippet(snippet) => tickbench_prepare::of_snippet(&without_types(snippet), is_counting),
        Source::Unbuilt(cause) => Err(cause.clone()),
    };
    Ok(fs::write(stem.with_extension("json"), code.map_err(anyhow::Error::msg)?.to_json())?)
}
