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
use tickbench_model::source::Source;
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
    let sources: Vec<Option<Source>> =
        builds.iter().map(|build| build.runtime.clone().or(build.browser.clone())).collect();
    let program = move |number: usize, is_counting: bool| -> Result<Program> {
        let stem = files.path().join(format!("{number}-{is_counting}"));
        if !stem.with_extension("json").exists() {
            write_code(sources[number].as_ref().context("it was not built as wasm")?, &stem, is_counting)?;
        }
        let flags: &[&str] =
            if kind == TargetKind::Deno { &["run", "--allow-all", "--no-lock"] } else { &[] };
        let own_flags =
            env::var(format!("TICKBENCH_{}_FLAGS", kind.name().to_uppercase())).unwrap_or_default();
        let for_sampling =
            format!("{}{SAMPLING_FLAG}", if kind == TargetKind::Deno { "--v8-flags=" } else { "" });
        let flags = flags.iter().copied().chain(may_sample.then_some(&*for_sampling));
        let flags = flags.chain(own_flags.split_whitespace()).map(Into::into);
        Ok(Program {
            path: path.clone(),
            arguments: flags
                .chain([files.path().join("runtime.mjs"), stem, suite_dir.clone()].map(Into::into))
                .collect(),
            variables: vec![("TICKBENCH_VERSION".into(), env!("CARGO_PKG_VERSION").into())],
            compiler: compiler.clone(),
            _copy: Some(Arc::clone(&files)),
            ..Program::default()
        })
    };
    let program =
        move |number, is_counting| program(number, is_counting).map_err(|cause| format!("{cause:#}"));
    let mut host = NativeHost::new(kind, (0..count).map(|number| program(number, false)).collect())?;
    host.counting_program = Some(Box::new(move |number| program(number, true)));
    Ok(host)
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
