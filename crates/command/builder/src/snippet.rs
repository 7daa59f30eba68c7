//! A snippet's builds: one for each of its programs.

use crate::origin::SuiteRequest;
use crate::product::{Build, Needs};
use crate::switches::Switches;
use crate::{bundle, c_snippet, rust_snippet};
use anyhow::{Result, ensure};
use std::path::Path;
use tickbench_abi::protocol::Language;
use tickbench_exchange::programs::{self, BuiltProgram};
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Source;
use tickbench_os::interrupt;

fn name_of(position: usize) -> String {
    if position == 0 { String::new() } else { format!("program {}", position + 1) }
}

/// Scripts import from `dir`, if there is one. They have only the usual build.
pub fn builds(
    snippet: &Snippet,
    dir: Option<&Path>,
    needs: Needs,
    switches: &Switches,
    request: &SuiteRequest,
) -> Result<Vec<Build>> {
    let (mut builds, mut errors) = (Vec::new(), Vec::new());
    for (position, program) in snippet.programs().into_iter().enumerate() {
        let name = name_of(position);
        let wasm_target = request.wasm_targets.get(&name).copied();
        let build = match (program.language, dir) {
            (Language::Rust, _) => rust_snippet::build(&program, needs, switches, request, wasm_target),
            (Language::C | Language::Cpp, _) => c_snippet::build(&program, needs, switches, request),
            _ if !switches.is_usual() => continue,
            (_, Some(dir)) => bundle::snippet(&program, dir),
            (_, None) => Build::of_source(Source::Snippet(program.clone())),
        };
        match build {
            Ok(build) => builds.push(Build { name, program: Some(program), ..build }),
            Err(cause) => errors.push(snippet.naming_setups(&program, &format!("{cause:#}"))),
        }
        interrupt::check()?;
    }
    errors.dedup();
    ensure!(errors.is_empty(), errors.join("\n\n"));
    Ok(builds)
}

/// The same from the module that came with it in a link.
pub fn senders_builds(snippet: &Snippet, module: &[u8]) -> Result<Vec<Build>> {
    let own_programs = snippet.programs();
    let build = |BuiltProgram { program, label, source }| {
        let name = name_of(own_programs.iter().position(|own| *own == program).unwrap_or(0));
        Ok(Build { name, label, program: Some(program), ..Build::of_source(source)? })
    };
    programs::built(snippet, Some(module))?.into_iter().map(build).collect()
}
