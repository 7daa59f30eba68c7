//! Builds a crate's or a workspace's benchmarks as cargo would, with only the harness swapped.

use crate::allocator::Allocator;
use crate::cargo::{BuildSpec, Cargo, CompileErrors, Compiled, Purpose};
use crate::carried_files::{FileSections, Place};
use crate::mirror::{self, EditedFiles, Manifests};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs, Program};
use crate::provenance::{self, Compilation};
use crate::selection::{Chosen, Selection};
use crate::surroundings::MirroredParents;
use crate::switches::Switches;
use crate::wasm_target::first_that_suffices;
use crate::{cache, sources, swap};
use anyhow::{Context, Result, anyhow, bail};
use cargo_metadata::{Dependency, DependencyKind, Metadata};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::FORK_VARIABLE;
use tickbench_model::source::{Module, Source};
use tickbench_model::wasi::WasmTarget;
use tickbench_system::files::write_if_changed;
use tickbench_system::say;

const OTHER_HARNESS: &str = "it uses none of the harnesses that tickbench runs: criterion, #[bench], bencher, divan and wasm-bindgen-test";

pub struct Crate<'a> {
    pub dir: &'a Path,
    /// For a revision that was written out: the same folder in the working tree.
    pub working_dir: &'a Path,
    pub request: &'a SuiteRequest,
    pub switches: &'a Switches,
}

pub fn build(source: &Crate, needs: Needs) -> Result<Vec<Build>> {
    let cargo = Cargo::in_dir(source.dir, source.working_dir, needs)?;
    let metadata =
        cargo.output("metadata", &source.dir.join("Cargo.toml"), &["--format-version", "1", "--no-deps"])?;
    let metadata = cargo_metadata::MetadataCommand::parse(metadata)?;
    let selection = Selection::of(&metadata, source.dir, source.request)?;
    let folder = cache::folder_for(metadata.workspace_root.as_std_path(), "crates")?;
    let root_manifest = metadata.workspace_root.as_std_path().join("Cargo.toml");
    let compilation = Compilation {
        switches: source.switches,
        profile: provenance::profile_settings(source.dir, &root_manifest, selection.profile()),
        rustflags: cargo.rustflags((!needs.native).then_some(WasmTarget::Plain))?,
    };
    let pinned = compilation.pinned_switches(source.request);
    let source = &Crate { switches: pinned.as_ref().unwrap_or(source.switches), ..*source };
    let description =
        provenance::describe(source.request, Some(Compilation { switches: source.switches, ..compilation }));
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
            description: description.clone(),
            compiler: cargo.compiler.clone(),
            main_file: Some(chosen.target.src_path.clone().into()),
            ..build
        });
    }
    // This comes last, since cargo may give a counting program the timed one's name.
    for (build, (chosen, files)) in
        builds.iter_mut().zip(to_count).filter(|_| source.request.counts_allocations)
    {
        let counting = attempts.counting_build(chosen, build, &files);
        build.add_counting(counting);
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
    // A native build has printed its own.
    first
        .compiled
        .own_errors()
        .filter(|_| first.is_wasm && !source.request.is_quiet)
        .for_each(|error| say!("{error}"));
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
    fn get(&mut self, wasm: Option<WasmTarget>, purpose: Purpose) -> Result<&TargetBuild> {
        Ok(match self.made.entry((wasm, purpose)) {
            Entry::Occupied(made) => made.into_mut(),
            Entry::Vacant(place) => place.insert(self.workspace.compile(wasm, purpose)?),
        })
    }

    fn program(&mut self, chosen: &Chosen, purpose: Purpose) -> Result<Program> {
        let workspace = self.workspace;
        workspace.program(self.get(None, purpose)?, chosen)
    }

    fn module(&mut self, chosen: &Chosen, target: WasmTarget, purpose: Purpose) -> Result<Vec<u8>> {
        let built = self.get(Some(target), purpose)?.executable(chosen)?;
        self.workspace.cargo.module(&built)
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
        let (folder, variables) = (super::selection::dir_of(chosen.package), package_variables(chosen));
        let place = Place { folder, variables, is_own_api: selection.is_own_api, groups: None };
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

/// Those that cargo runs a benchmark with, apart from its folder.
fn package_variables(chosen: &Chosen) -> Vec<(String, String)> {
    let package = chosen.package;
    vec![
        ("CARGO_PKG_NAME".into(), package.name.to_string()),
        ("CARGO_PKG_VERSION".into(), package.version.to_string()),
    ]
}

struct Workspace<'a> {
    source: &'a Crate<'a>,
    cargo: &'a Cargo,
    metadata: &'a Metadata,
    selection: &'a Selection<'a>,
    /// Our cache folder for this workspace's mirrors and builds. It is never shared, since cargo would confuse two
    /// packages with the same name and relative path.
    folder: &'a Path,
}

/// The build for one kind of target.
struct TargetBuild {
    compiled: Compiled,
    root: PathBuf,
    mirror: PathBuf,
    is_wasm: bool,
    /// Dev-dependencies that do not build for wasm.
    left_out: Vec<String>,
}

impl Workspace<'_> {
    fn compile(&self, wasm: Option<WasmTarget>, purpose: Purpose) -> Result<TargetBuild> {
        let (kind, is_wasm) = (wasm.map_or("native", WasmTarget::triple), wasm.is_some());
        let root = self.metadata.workspace_root.as_std_path();
        // A benchmark may reach beyond its workspace from `CARGO_MANIFEST_DIR`.
        let surroundings = MirroredParents::new(root.to_owned(), self.folder.join(format!("{kind}-root")));
        surroundings.link()?;
        let mirror = surroundings.inner;
        let memo_path = self.folder.join(format!("{kind}.json"));
        let allocator = BuildSpec::allocator_of(self.source.switches, wasm, purpose)?;
        let (mut manifests, mut memo) = self.swapped(root, &mirror, &memo_path, allocator)?;
        let build = |manifests: &mut Manifests, left_out: &[String]| {
            swap::drop_dev_dependencies(manifests, left_out);
            mirror::write_manifests(&mirror, manifests)?;
            self.cargo.build(&BuildSpec {
                manifest: &mirror.join("Cargo.toml"),
                target_dir: &self.folder.join("target"),
                profile: self.selection.profile(),
                arguments: self.selection.arguments_for(purpose, root, &mirror),
                wasm,
                purpose,
                switches: self.source.switches,
                request: self.source.request,
                unstable_crates: &self.selection.unstable_crates,
                is_quiet: false,
            })
        };
        let mut compiled = build(&mut manifests, &memo.left_out)?;
        while is_wasm && purpose == Purpose::Timing && !compiled.is_success {
            let unbuilt = self.next_to_leave_out(&compiled, &memo)?;
            if unbuilt.is_empty() {
                break;
            }
            say!("Building for {kind} again, without {}.", unbuilt.join(", "));
            memo.left_out.extend(unbuilt);
            compiled = build(&mut manifests, &memo.left_out)?;
            // Leave the dev-dependencies out only if that made something build.
            if compiled.artifacts.iter().any(|artifact| artifact.executable.is_some()) {
                fs::write(&memo_path, serde_json::to_vec(&memo)?)?;
            }
        }
        Ok(TargetBuild { compiled, root: root.to_owned(), mirror, is_wasm, left_out: memo.left_out })
    }

    /// Brings the mirror's links and lock file up to date, and returns the manifests that it needs.
    fn swapped(
        &self,
        root: &Path,
        mirror: &Path,
        memo_path: &Path,
        allocator: Option<&Allocator>,
    ) -> Result<(Manifests, ResolvedWorkspace)> {
        let members: Vec<&Path> = self.metadata.packages.iter().map(super::selection::dir_of).collect();
        let depth = self.source.dir.strip_prefix(root).map_or(0, |below| below.iter().count());
        let working_root = self.source.working_dir.ancestors().nth(depth).unwrap_or(root);
        let mut manifests = mirror::read_manifests(root, &members)?;
        let edited = allocator.map(|allocator| self.main_files_with(allocator, root)).transpose()?;
        mirror::link_files(root, mirror, &manifests, &edited.unwrap_or_default())?;

        // A revision without a lock file gets the working tree's, so that only the code differs.
        let their_lock = fs::read(root.join("Cargo.lock"))
            .or_else(|_| fs::read(working_root.join("Cargo.lock")))
            .unwrap_or_default();
        let features = &self.source.request.features;
        let inputs = cache::fingerprint((
            format!("{manifests:?} {features:?}"),
            &their_lock,
            self.cargo.rustflags(Some(WasmTarget::Plain))?,
        ));
        let kept =
            fs::read(memo_path).ok().and_then(|json| serde_json::from_slice::<ResolvedWorkspace>(&json).ok());
        let memo = match kept.filter(|memo| memo.inputs == inputs) {
            Some(memo) => memo,
            None => {
                mirror::write_manifests(mirror, &manifests)?;
                let lock_path = mirror.join("Cargo.lock");
                if their_lock.is_empty() {
                    drop(fs::remove_file(&lock_path))
                } else {
                    write_if_changed(&lock_path, &their_lock)?
                }
                self.cargo.output("update", &mirror.join("Cargo.toml"), &["--workspace"])?;
                let memo = ResolvedWorkspace {
                    inputs,
                    lock_file: fs::read_to_string(&lock_path)?,
                    left_out: Vec::new(),
                };
                fs::write(memo_path, serde_json::to_vec(&memo)?)?;
                memo
            }
        };
        if !self.selection.is_own_api {
            let libraries = cache::libraries()?;
            swap::patch_harnesses(
                manifests.get_mut(Path::new("")).context("there is no root")?,
                &memo.lock_file,
                &libraries,
            )?;
            for package in &self.selection.packages {
                let below = super::selection::dir_of(package).strip_prefix(root)?;
                let manifest = manifests.get_mut(below).context("a member has no manifest")?;
                swap::add_libtest(manifest, &libraries)?;
                swap::leave_out_tests(manifest, package, super::selection::holds_benchmarks)?;
            }
        }
        if let Some(allocator) = allocator {
            for package in &self.selection.packages {
                let below = super::selection::dir_of(package).strip_prefix(root)?;
                allocator.add_to(manifests.get_mut(below).context("a member has no manifest")?)?;
            }
        }
        Ok((manifests, memo))
    }

    fn main_files_with(&self, allocator: &Allocator, root: &Path) -> Result<EditedFiles> {
        let edited = |chosen: &Chosen| {
            let path = mirror::tidied(chosen.target.src_path.as_std_path());
            let below =
                path.strip_prefix(root).context("a benchmark file is outside its workspace's folder")?;
            // A library that holds benchmarks is also linked into the other benchmark files.
            let condition = if chosen.is_built_as_test { "#[cfg(test)]\n" } else { "" };
            let added = format!("\n{condition}{}", allocator.source_lines());
            Ok((below.to_owned(), [fs::read(&path)?, added.into_bytes()].concat()))
        };
        self.selection.targets.iter().map(edited).collect()
    }

    /// The dev-dependencies that failed to build, which the next attempt leaves out. Harnesses and their helpers are
    /// left out last, since they may have failed only because of features that the others turned on.
    fn next_to_leave_out(&self, compiled: &Compiled, memo: &ResolvedWorkspace) -> Result<Vec<String>> {
        let libraries = compiled.artifacts.iter().filter(|artifact| swap::is_library(&artifact.target));
        let built: Vec<&str> = libraries.map(|artifact| package_name(&artifact.package_id.repr)).collect();
        let dependencies = self.selection.packages.iter().flat_map(|package| &package.dependencies);
        let key = |dependency: &Dependency| dependency.rename.clone().unwrap_or(dependency.name.clone());
        let lock = memo.lock_file.parse()?;
        let unbuilt: BTreeSet<(swap::Role, String)> = dependencies
            .filter(|dependency| {
                dependency.kind == DependencyKind::Development && !built.contains(&dependency.name.as_str())
            })
            .filter(|dependency| !built.is_empty() && !memo.left_out.contains(&key(dependency)))
            .map(|dependency| (swap::role_of(&dependency.name, &lock), key(dependency)))
            .collect();
        let first_role = unbuilt.first().map(|(role, _)| *role);
        Ok(unbuilt.into_iter().filter(|(role, _)| Some(*role) == first_role).map(|(_, key)| key).collect())
    }

    fn program(&self, attempt: &TargetBuild, chosen: &Chosen) -> Result<Program> {
        let built = attempt.executable(chosen)?;
        let mut program = self.cargo.program(&built, &attempt.compiled, self.folder)?;
        let dir = super::selection::dir_of(chosen.package);
        program.variables.push(("CARGO_MANIFEST_DIR".into(), dir.into()));
        program
            .variables
            .extend(package_variables(chosen).into_iter().map(|(name, value)| (name, value.into())));
        Ok(Program { working_dir: Some(dir.to_owned()), arguments: vec!["--bench".into()], ..program })
    }
}

/// What is known of a workspace until its manifests, lock file or features change.
#[derive(serde::Serialize, serde::Deserialize)]
struct ResolvedWorkspace {
    inputs: String,
    /// As cargo resolves it before the swap.
    lock_file: String,
    left_out: Vec<String>,
}

/// An id is `URL#name@version`, or `URL#version` where the URL ends in the name.
fn package_name(id: &str) -> &str {
    let (url, fragment) = id.rsplit_once('#').unwrap_or((id, ""));
    let last_of_url = || url.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or(url);
    fragment.split_once('@').map_or_else(last_of_url, |(name, _)| name)
}

impl TargetBuild {
    fn is_of(&self, chosen: &Chosen, built: &cargo_metadata::Target) -> bool {
        let (ours, theirs) = (built.src_path.as_std_path(), chosen.target.src_path.as_std_path());
        built.name == chosen.target.name
            && ours.strip_prefix(&self.mirror).ok() == theirs.strip_prefix(&self.root).ok()
    }

    fn built(&self, chosen: &Chosen) -> Option<PathBuf> {
        let mut own = self.compiled.artifacts.iter().filter(|artifact| self.is_of(chosen, &artifact.target));
        // A binary is also built as itself, for the benchmarks to start.
        own.find(|artifact| {
            artifact.executable.is_some()
                && (chosen.target.is_bench() || artifact.profile.test == chosen.is_built_as_test)
        })?
        .executable
        .clone()
        .map(Into::into)
    }

    /// Whether cargo skipped it for want of features.
    fn is_passed_over(&self, chosen: &Chosen) -> bool {
        let has_error = self.compiled.errors.iter().any(|error| self.is_of(chosen, &error.target));
        let has_others = self.compiled.is_success
            || self.compiled.artifacts.iter().any(|artifact| artifact.executable.is_some());
        !chosen.target.required_features.is_empty()
            && self.built(chosen).is_none()
            && !has_error
            && has_others
    }

    fn executable(&self, chosen: &Chosen) -> Result<PathBuf> {
        let Some(path) = self.built(chosen) else {
            let cause = self.compiled.cause(|error| self.is_of(chosen, &error.target));
            return Err(match (self.is_wasm, &self.left_out[..]) {
                (false, _) => anyhow!("it does not build: {cause}"),
                (true, []) => anyhow!("it does not build for wasm: {cause}"),
                (true, left_out) => anyhow!(
                    "it does not build for wasm: {cause}. These do not build there either: {}",
                    left_out.join(", ")
                ),
            });
        };
        // A program without our fork's code would run its own benchmarks, or do anything at all.
        let mark = if self.is_wasm { "tickbench_abi" } else { FORK_VARIABLE };
        anyhow::ensure!(memchr::memmem::find(&fs::read(&path)?, mark.as_bytes()).is_some(), OTHER_HARNESS);
        Ok(path)
    }
}
