//! Compiles a snippet's C or C++ program: for wasm with the page's clang, and natively with this machine's compiler.

use crate::clang::{self, Packed};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs, Program};
use crate::provenance::{self, Compilation};
use crate::switches::Switches;
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};
use tickbench_abi::protocol::Language;
use tickbench_embedded as embedded;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{Module, Source};
use tickbench_prepare::c::{Job, explain};
use tickbench_system::scratch::Scratch;
use tickbench_system::{interrupt, process};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MOST_SAID_BYTES: u64 = 1 << 20;

pub fn build(program: &Snippet, needs: Needs, switches: &Switches, request: &SuiteRequest) -> Result<Build> {
    let compilation = Compilation { switches, profile: Vec::new(), rustflags: Vec::new() };
    let mut build =
        Build { description: provenance::describe(request, Some(compilation)), ..Build::default() };
    if needs.native {
        build.native = Ok(library(program, switches)?);
    }
    if needs.wasm {
        build.browser = Some(Source::Module(Module(module(program, switches)?)));
        build.description += &format!(", {} for wasm", clang::VERSION);
    }
    Ok(build)
}

fn module(program: &Snippet, switches: &Switches) -> Result<Vec<u8>> {
    let node =
        which::which("node").context("C and C++ are compiled for wasm in Node.js, which is not installed")?;
    let mut job = Job::for_wasm(program);
    job.flags.extend(switches.c_flags()?);
    job.flags.extend(switches.target_features().iter().map(|feature| format!("-m{feature}")));
    let folder = Scratch::new_in(&env::temp_dir())?;
    embedded::write_scripts(folder.path())?;
    fs::write(
        folder.path().join("job.json"),
        json!({ "job": job, "paths": Packed::get()?.parts() }).to_string(),
    )?;
    let mut command = Command::new(node);
    // One compile is over before the optimised compiler would be ready, and Node waits for that at its exit.
    command.arg("--liftoff-only").arg(folder.path().join("compiler/command.mjs")).arg(folder.path());
    compile(program, command)?;
    Ok(fs::read(folder.path().join("snippet.wasm"))?)
}

fn library(program: &Snippet, switches: &Switches) -> Result<Program> {
    let (compiler, job) = (native_compiler(program.language)?, Job::of(program));
    let folder = Scratch::new_in(&env::temp_dir())?;
    let path = folder.path().join(format!("snippet{}", env::consts::DLL_SUFFIX));
    fs::write(folder.path().join(job.file_name), &job.source)?;
    let mut command = Command::new(&compiler);
    command.current_dir(folder.path()).env("LC_ALL", "C").args(&job.flags).args(switches.c_flags()?);
    command.args(["-shared", job.file_name, "-o"]).arg(&path);
    if cfg!(unix) {
        command.args(["-fPIC", "-lm"]);
    }
    if cfg!(target_os = "linux") {
        // A function that is declared and never defined is then an error now, and not at its first call.
        command.arg("-Wl,--no-undefined");
    }
    compile(program, command)?;
    Ok(Program {
        path,
        loader: Some(Program::loader()?),
        compiler: version(&compiler),
        _copy: Some(Arc::new(folder)),
        ..Program::default()
    })
}

/// clang if it is there, since the wasm is clang's too.
fn native_compiler(language: Language) -> Result<PathBuf> {
    let (variable, usual) =
        if language == Language::Cpp { ("CXX", ["clang++", "c++"]) } else { ("CC", ["clang", "cc"]) };
    let names = env::var_os(variable).map_or(usual.map(OsString::from).into(), |chosen| vec![chosen]);
    names.iter().find_map(|name| which::which(name).ok()).with_context(|| {
        format!("running this natively needs clang or gcc. Install one or set {variable} to its path, or use --on chromium")
    })
}

fn version(compiler: &Path) -> String {
    let ask = |flags: &[&str]| {
        Command::new(compiler).args(flags).output().map(|output| output.stdout).unwrap_or_default()
    };
    let name = if String::from_utf8_lossy(&ask(&["--version"])).contains("clang") { "clang" } else { "gcc" };
    format!("{name} {}", String::from_utf8_lossy(&ask(&["-dumpversion"])).trim())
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
