//! Compiles a snippet's C or C++ program: for wasm with the page's clang, and natively with this machine's compiler.

mod native_compiler;

use crate::clang::{self, Packed};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs, Program};
use crate::provenance::{self, Compilation};
use crate::switches::Switches;
use anyhow::{Context, Result, anyhow, ensure};
use native_compiler::NativeCompiler;
use serde_json::json;
use std::io::Read;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};
use tickbench_assets as assets;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{Module, Source};
use tickbench_os::scratch::Scratch;
use tickbench_os::{interrupt, process};
use tickbench_snippets::c::{Job, LINUX_FLAGS, explain};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MOST_SAID_BYTES: u64 = 1 << 20;

pub fn build(program: &Snippet, needs: Needs, switches: &Switches, request: &SuiteRequest) -> Result<Build> {
    let compiler = needs.native.then(|| NativeCompiler::find(program.language)).transpose()?;
    let level = compiler.as_ref().and_then(NativeCompiler::opt_level);
    let profile = level.map(|level| format!("opt-level={level} natively")).into_iter().collect();
    let compilation = Compilation { switches, profile, rustflags: Vec::new() };
    let mut build =
        Build { description: provenance::describe(request, Some(compilation)), ..Build::default() };
    let mut flags = switches.c_flags()?;
    if request.keeps_assertions {
        flags.push("-UNDEBUG".into());
        build.description += ", with assertions";
    }
    if let Some(compiler) = compiler {
        build.native = Ok(library(program, &compiler, &flags)?);
    }
    if needs.wasm {
        flags.extend(switches.target_features().iter().map(|feature| format!("-m{feature}")));
        build.browser = Some(Source::Module(Module(module(program, flags)?)));
        build.description += &format!(", {} for wasm", clang::VERSION);
    }
    Ok(build)
}

fn module(program: &Snippet, flags: Vec<String>) -> Result<Vec<u8>> {
    let node =
        which::which("node").context("C and C++ are compiled for wasm in Node.js, which is not installed")?;
    let mut job = Job::for_wasm(program);
    job.flags.extend(flags);
    let folder = Scratch::new_in(&env::temp_dir())?;
    assets::write_scripts(folder.path())?;
    let request = json!({ "job": job, "paths": Packed::get()?.parts() });
    fs::write(folder.path().join("job.json"), request.to_string())?;
    let mut command = Command::new(node);
    // One compile is over before the optimised compiler would be ready, and Node waits for that at its exit.
    command.arg("--liftoff-only").arg(folder.path().join("compiler/command.mjs")).arg(folder.path());
    compile(program, command)?;
    Ok(fs::read(folder.path().join("snippet.wasm"))?)
}

fn library(program: &Snippet, compiler: &NativeCompiler, flags: &[String]) -> Result<Program> {
    let job = Job::of(program);
    let folder = Scratch::new_in(&env::temp_dir())?;
    let path = folder.path().join(format!("snippet{}", env::consts::DLL_SUFFIX));
    fs::write(folder.path().join(job.file_name), &job.source)?;
    let mut command = compiler.command(&job.flags);
    command.current_dir(folder.path()).env("LC_ALL", "C").env("TMPDIR", folder.path()).args(flags);
    command.args(["-shared", job.file_name, "-o"]).arg(&path);
    if cfg!(unix) {
        command.args(["-fPIC", "-lm"]);
    }
    if cfg!(target_os = "linux") {
        command.args(LINUX_FLAGS);
    }
    compile(program, command)?;
    Ok(Program {
        path,
        loader: Some(Program::loader()?),
        compiler: compiler.description(),
        _copy: Some(Arc::new(folder)),
        ..Program::default()
    })
}

fn compile(program: &Snippet, command: Command) -> Result<()> {
    interrupt::catch();
    let deadline = Instant::now() + TIME_LIMIT;
    let (status, said) = process::read_until(command, Some(deadline), |_, mut stderr| {
        let mut said = Vec::new();
        stderr.by_ref().take(MOST_SAID_BYTES).read_to_end(&mut said)?;
        std::io::copy(&mut stderr, &mut std::io::sink()).map(|_| said)
    })?;
    ensure!(
        status.success() || Instant::now() < deadline,
        "the compiler was stopped after {} s",
        TIME_LIMIT.as_secs()
    );
    if status.success() { Ok(()) } else { Err(anyhow!(explain(program, &String::from_utf8_lossy(&said?)))) }
}
