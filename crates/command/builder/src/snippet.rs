//! A snippet's builds: one for each of its programs.

use crate::bundle::Loads;
use crate::c_files::Gathered;
use crate::glue::Glue;
use crate::named_crate::{BrokenCrate, CrateDirs, NamedCrate};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs, NoProgram};
use crate::switches::Switches;
use crate::{bundle, c_snippet, rust_snippet};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use tickbench_abi::protocol::Language;
use tickbench_exchange::programs::{self, BuiltProgram};
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Source;
use tickbench_os::interrupt;

pub const NO_CRATE: &str = "this Rust calls a crate that did not come with it, so it runs only as its sender built it, in wasm. To change it, run or serve the snippet's file beside that crate";

fn name_of(position: usize) -> String {
    if position == 0 { String::new() } else { format!("program {}", position + 1) }
}

/// Where a snippet's code may reach on this machine. That of a link reaches nothing.
#[derive(Default)]
pub struct Folders {
    /// Its scripts import from here, and its C includes.
    pub imports: Option<PathBuf>,
    pub named_crate: Option<CrateDirs>,
}

struct Programs<'a> {
    folders: &'a Folders,
    needs: Needs,
    switches: &'a Switches,
    request: &'a SuiteRequest,
    named_crate: Option<NamedCrate>,
    c_files: Gathered,
    /// Built for the first script that may import it.
    glue: Option<Glue>,
}

impl Programs<'_> {
    /// Nothing, for a script in a build that cannot change it.
    fn build(&mut self, program: &Snippet, name: &str) -> Result<Option<Build>> {
        let Programs { needs, switches, request, .. } = *self;
        match program.language {
            Language::Rust => {
                ensure!(program.crate_dir.is_none() || self.named_crate.is_some(), NO_CRATE);
                let wasm_target = request.wasm_targets.get(name).copied();
                rust_snippet::build(program, self.named_crate.as_ref(), needs, switches, request, wasm_target)
                    .map(Some)
            }
            Language::C | Language::Cpp => {
                c_snippet::build(program, &self.c_files, needs, switches, request).map(Some)
            }
            _ if !switches.is_usual() && self.named_crate.is_none() => Ok(None),
            _ => Ok(Some(self.script(program)?)
                .filter(|build| switches.is_usual() || build.crate_module.is_some())),
        }
    }

    fn script(&mut self, program: &Snippet) -> Result<Build> {
        let Some(dir) = &self.folders.imports else {
            return Build::of_source(Source::Snippet(program.clone()));
        };
        let loads = Loads::of(program);
        // One of the user's own files may import it too.
        let may_import = |named: &&NamedCrate| {
            loads.modules().any(|name| name.starts_with('.') || named.import_names().contains(name))
        };
        let Some(named) = self.named_crate.as_ref().filter(may_import) else {
            return bundle::snippet(program, &loads, dir, None);
        };
        if !self.needs.wasm {
            return Ok(Build { native: Err(NoProgram::IsScript), ..Build::default() });
        }
        if self.glue.is_none() {
            self.glue = Some(named.glue(self.switches)?);
        }
        bundle::snippet(program, &loads, dir, self.glue.as_ref())
    }
}

/// A script has only the usual build, unless it imports the snippet's crate.
pub fn builds(
    snippet: &Snippet,
    folders: &Folders,
    needs: Needs,
    switches: &Switches,
    request: &SuiteRequest,
) -> Result<Vec<Build>> {
    let open = |dirs| NamedCrate::open(dirs, needs, switches, request);
    let named_crate = folders.named_crate.as_ref().map(open).transpose()?;
    let c_files = Gathered::of(snippet, folders.imports.as_deref())?;
    let mut programs = Programs { folders, needs, switches, request, named_crate, c_files, glue: None };
    let (mut builds, mut errors) = (Vec::new(), Vec::new());
    for (position, program) in snippet.programs().into_iter().enumerate() {
        let name = name_of(position);
        match programs.build(&program, &name) {
            Ok(build) => builds.extend(build.map(|build| Build { name, program: Some(program), ..build })),
            // Every other program would fail in the same way.
            Err(cause) if cause.is::<BrokenCrate>() => return Err(cause),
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
