//! Compiles a snippet's C or C++ program: for wasm with the page's clang, and natively with this machine's compiler.

mod native;
mod native_compiler;
mod running;

use crate::c_files::Gathered;
use crate::clang::{self, Packed};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs};
use crate::provenance::{self, Compilation};
use crate::switches::Switches;
use anyhow::{Context, Result, anyhow};
use running::run_compiler;
use serde_json::json;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};
use tickbench_assets as assets;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{Module, Source};
use tickbench_os::interrupt;
use tickbench_os::scratch::Scratch;
use tickbench_snippets::c::{WasmJob, WasmOptions, WasmOutput, explain};

pub fn build(
    program: &Snippet,
    gathered: &Gathered,
    needs: Needs,
    switches: &Switches,
    request: &SuiteRequest,
) -> Result<Build> {
    let program = &gathered.given_to(program);
    let mut flags = switches.c_flags()?;
    flags.extend(request.keeps_assertions.then(|| "-UNDEBUG".into()));
    let (mut build, mut files_read, mut profile) =
        (Build::default(), std::collections::BTreeSet::new(), Vec::new());
    if needs.native {
        let library = native::library(program, &flags, request)?;
        profile.extend(library.opt_level.map(|level| format!("opt-level={level} natively")));
        (build.native, build.inputs, files_read) =
            (Ok(library.program), library.other_inputs, library.files_read);
    }
    build.description =
        provenance::describe(request, Some(Compilation { switches, profile, rustflags: Vec::new() }));
    if request.keeps_assertions {
        build.description += ", with assertions";
    }
    if needs.wasm {
        flags.extend(switches.target_features().iter().map(|feature| format!("-m{feature}")));
        let options =
            WasmOptions { flags, counts_allocations: request.counts_allocations, precompiles_headers: false };
        build.browser = Some(match compile_for_wasm(program, &options, request.deadline) {
            Ok(output) => {
                files_read.extend(output.files_read(program));
                Source::Module(Module(output.as_one_module(program)))
            }
            // People's own files may need what only a system has. Their native figures are still worth having.
            Err(cause) if needs.native && program.registers_cases() && !interrupt::happened() => {
                Source::Unbuilt(format!("it does not build for wasm: {cause:#}"))
            }
            Err(cause) => return Err(cause),
        });
        build.description += &format!(", {} for wasm", clang::VERSION);
    }
    build.inputs.extend(gathered.only(&files_read).real_paths());
    Ok(Build { c_files: Some((gathered.clone(), files_read)), ..build })
}

fn compile_for_wasm(
    program: &Snippet,
    options: &WasmOptions,
    deadline: Option<Instant>,
) -> Result<WasmOutput> {
    let node =
        which::which("node").context("C and C++ are compiled for wasm in Node.js, which is not installed")?;
    let (folder, packed) = (Scratch::new_in(&env::temp_dir())?, Packed::get()?);
    assets::write_scripts(folder.path())?;
    let request =
        json!({ "job": WasmJob::of(program, options), "paths": packed.parts(), "cacheDir": packed.dir() });
    fs::write(folder.path().join("job.json"), request.to_string())?;
    let mut command = Command::new(node);
    // A small compile is over before the optimised compiler would be ready, and Node waits for that at its exit.
    command.args(
        (program.language == tickbench_abi::protocol::Language::C && program.files.is_empty())
            .then_some("--liftoff-only"),
    );
    command.arg(folder.path().join("compiler/command.mjs")).arg(folder.path());
    run_compiler(command, deadline)?.map_err(|said| anyhow!(explain(program, &said)))?;
    let read = |name: &str| fs::read(folder.path().join(name));
    Ok(WasmOutput {
        module: read("timed.wasm")?,
        counting_module: read("counting.wasm")?,
        rules: serde_json::from_slice(&read("rules.json")?)?,
    })
}
