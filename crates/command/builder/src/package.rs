//! Builds a crate's or a workspace's benchmarks as cargo would, with only the harness swapped.

use crate::cargo::{Cargo, CompileErrors, Purpose};
use crate::carried_files::{FileSections, Place};
use crate::product::{Build, Needs, Program};
use crate::provenance::{self, Compilation};
use crate::selection::{Chosen, Selection, dir_of};
use crate::users_crate::Crate;
use crate::wasm_target::first_that_suffices;
use crate::workspace::{OTHER_HARNESS, TargetBuild, Workspace, package_variables};
use crate::{cache, compiled_in, exports, sources};
use anyhow::{Result, anyhow, bail};
use std::collections::BTreeMap;
use std::path::PathBuf;
use tickbench_model::source::{Module, Source};
use tickbench_model::wasi::WasmTarget;
use tickbench_os::say;

pub fn build(source: &Crate, needs: Needs) -> Result<Vec<Build>> {
    let cargo = Cargo::in_dir(source.dir, source.working_dir, needs)?;
    let metadata = cargo.metadata()?;
    let selection = Selection::of(&metadata, source.dir, source.request)?;
    let folder = cache::folder_for(metadata.workspace_root.as_std_path(), "crates")?;
    let root_manifest = metadata.workspace_root.as_std_path().join("Cargo.toml");
    let profile = provenance::profile_settings(&cargo.config, &root_manifest, selection.profile());
    let pinned = provenance::pinned_switches(source.switches, &profile, &cargo, source.request);
    let source = &Crate { switches: pinned.as_ref().unwrap_or(source.switches), ..*source };
    let workspace =
        Workspace { source, cargo: &cargo, metadata: &metadata, selection: &selection, folder: &folder.path };

    let mut attempts = Attempts { workspace: &workspace, made: BTreeMap::new() };
    let first_wasm_target = source.request.wasm_targets.values().copied().min().unwrap_or_default();
    let first_targets = [needs.native.then_some(None), needs.wasm.then_some(Some(first_wasm_target))];
    let (mut builds, mut to_count) = (Vec::new(), Vec::new());
    for chosen in &selection.targets {
        let mut is_passed_over = true;
        for wasm in first_targets.into_iter().flatten() {
            is_passed_over &= attempts.get(wasm, Purpose::Timing)?.is_passed_over(chosen);
        }
        if is_passed_over {
            let features = chosen.target.required_features.join(",");
            say!("{} is left out, as by cargo: it needs --features {features}", chosen.name);
            continue;
        }
        let (build, files) = attempts.timed_build(chosen, needs);
        let inputs = files.originals.clone();
        to_count.push((chosen, files));
        builds.push(Build {
            inputs,
            has_pinned_units: pinned.is_some(),
            name: chosen.name.clone(),
            title: selection.title.clone(),
            notes: Vec::from_iter(exports::note_of_glue(chosen.package)),
            compiler: cargo.compiler.clone(),
            main_file: Some(chosen.target.src_path.clone().into()),
            ..build
        });
    }
    let compilation = Compilation::of(&builds, &cargo, source.switches, profile);
    let description = provenance::describe(source.request, Some(compilation));
    builds.iter_mut().for_each(|build| build.description.clone_from(&description));
    // This comes last, since cargo may give a counting program the timed one's name.
    if source.request.counts_allocations {
        for (build, (chosen, files)) in builds.iter_mut().zip(to_count) {
            build.add_counting(attempts.counting_build(chosen, build, &files));
        }
    }
    let timed =
        || attempts.made.iter().filter(|((_, purpose), _)| *purpose == Purpose::Timing).map(|(_, made)| made);
    let inputs: Vec<PathBuf> =
        timed().flat_map(|attempt| sources::read_for(&attempt.compiled.artifacts, &attempt.mirror)).collect();
    builds.iter_mut().for_each(|build| build.inputs.extend(inputs.clone()));
    if builds.iter().any(Build::can_run) {
        return Ok(builds);
    }
    let Some(first) = timed().next() else { bail!("no benchmark is left to run") };
    // A native build has printed its errors already.
    if first.is_wasm && !source.request.is_quiet {
        first.compiled.own_errors().for_each(|error| say!("{error}"));
    }
    let cause = builds
        .first()
        .map_or("no benchmark is left to run".into(), |build| format!("{}: {}", build.name, build.failure()));
    let errors = CompileErrors(first.compiled.diagnostics().collect());
    Err(if errors.0.is_empty() { anyhow!(cause) } else { anyhow!(errors).context(cause) })
}

/// The workspace's builds for each target and purpose. Each is made when a benchmark file first needs it.
struct Attempts<'a> {
    workspace: &'a Workspace<'a>,
    made: BTreeMap<(Option<WasmTarget>, Purpose), TargetBuild>,
}

impl Attempts<'_> {
    /// A build that counts is asked for only after the timed one.
    fn get(&mut self, wasm: Option<WasmTarget>, purpose: Purpose) -> Result<&TargetBuild> {
        if !self.made.contains_key(&(wasm, purpose)) {
            let timed = self.made.get(&(wasm, Purpose::Timing));
            let made = self.workspace.compile(wasm, timed)?;
            self.made.insert((wasm, purpose), made);
        }
        Ok(&self.made[&(wasm, purpose)])
    }

    fn program(&mut self, chosen: &Chosen, purpose: Purpose) -> Result<Program> {
        let workspace = self.workspace;
        workspace.program(self.get(None, purpose)?, chosen)
    }

    fn module(&mut self, chosen: &Chosen, target: WasmTarget, purpose: Purpose) -> Result<Vec<u8>> {
        let cargo = self.workspace.cargo;
        let attempt = self.get(Some(target), purpose)?;
        let built = attempt.executable(chosen)?;
        let mut module = cargo.module(&built, &attempt.private_paths)?;
        compiled_in::list_in(&mut module, &built, &attempt.compiled.artifacts, &attempt.mirror);
        Ok(module)
    }

    /// The module that is timed, and the files that it reads.
    fn timed_module(
        &mut self,
        chosen: &Chosen,
        may_build_elsewhere: bool,
    ) -> Result<(Vec<u8>, FileSections)> {
        let Workspace { source, selection, .. } = self.workspace;
        let mut timed = |target| self.module(chosen, target, Purpose::Timing);
        let module = match source.request.wasm_targets.get(&chosen.name) {
            Some(&target) => timed(target)?,
            None => match timed(WasmTarget::Plain) {
                Err(cause) if !may_build_elsewhere || cause.to_string() == OTHER_HARNESS => {
                    return Err(cause);
                }
                plain => first_that_suffices(&chosen.name, plain, timed)?,
            },
        };
        let (folder, variables) = (dir_of(chosen.package), package_variables(chosen));
        let private_paths = &self.get(Some(WasmTarget::of(&module)), Purpose::Timing)?.private_paths;
        let place =
            Place { folder, private_paths, variables, is_own_api: selection.is_own_api, groups: None };
        let files = FileSections::for_module(&module, &place)?;
        Ok((module, files))
    }

    fn timed_build(&mut self, chosen: &Chosen, needs: Needs) -> (Build, FileSections) {
        let (mut build, mut files) = (Build::default(), FileSections::default());
        if needs.native {
            build.native = self.program(chosen, Purpose::Timing).map_err(Into::into);
        }
        // What builds neither natively nor for the plain target is not worth a third try.
        match needs.wasm.then(|| self.timed_module(chosen, !needs.native || build.native.is_ok())) {
            Some(Ok((module, own_files))) => {
                files = own_files;
                build.browser = Some(Source::Module(Module(files.added_to(&module))));
            }
            Some(Err(cause)) => build.browser = Some(Source::Unbuilt(format!("{cause:#}"))),
            None => {}
        }
        (build, files)
    }

    fn counting_build(&mut self, chosen: &Chosen, timed: &Build, files: &FileSections) -> Build {
        let mut counting = Build::default();
        if timed.native.is_ok() {
            counting.native = self.program(chosen, Purpose::CountingAllocations).map_err(Into::into);
        }
        let target = timed.module().map(WasmTarget::of);
        let module = target.and_then(|target| self.module(chosen, target, Purpose::CountingAllocations).ok());
        counting.browser = module.map(|module| Source::Module(Module(files.added_to(&module))));
        counting
    }
}
