//! One build of a workspace's mirror, for one target.

use crate::allocator::{Allocator, without_global_allocator};
use crate::cargo::private_paths::PrivatePaths;
use crate::cargo::{BuildSpec, Cargo, Compiled, Purpose};
use crate::mirror::{self, EditedFiles, Manifests};
use crate::product::Program;
use crate::selection::{Chosen, Selection, dir_of, holds_benchmarks};
use crate::users_crate::{Crate, Mirror, ResolvedWorkspace, manifest_in};
use crate::{cache, sources, swap};
use anyhow::{Context, Result, anyhow};
use cargo_metadata::{Dependency, DependencyKind, Metadata};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::FORK_VARIABLE;
use tickbench_model::wasi::WasmTarget;
use tickbench_os::say;

pub const OTHER_HARNESS: &str = "it uses none of the harnesses that tickbench runs: criterion, #[bench], bencher, divan and wasm-bindgen-test";

/// Those that cargo runs a benchmark with, apart from its folder.
pub fn package_variables(chosen: &Chosen) -> Vec<(String, String)> {
    let package = chosen.package;
    vec![
        ("CARGO_PKG_NAME".into(), package.name.to_string()),
        ("CARGO_PKG_VERSION".into(), package.version.to_string()),
    ]
}

pub struct Workspace<'a> {
    pub source: &'a Crate<'a>,
    pub cargo: &'a Cargo,
    pub metadata: &'a Metadata,
    pub selection: &'a Selection<'a>,
    /// Our cache folder for this workspace's mirrors and builds. It is never shared, since cargo would confuse two
    /// packages with the same name and relative path.
    pub folder: &'a Path,
}

/// The build for one kind of target.
pub struct TargetBuild {
    pub compiled: Compiled,
    root: PathBuf,
    pub mirror: PathBuf,
    pub is_wasm: bool,
    pub private_paths: PrivatePaths,
    /// Dev-dependencies that do not build for wasm.
    left_out: Vec<String>,
}

impl Workspace<'_> {
    fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Given the build that is timed, this makes the one that counts its allocations.
    pub fn compile(&self, wasm: Option<WasmTarget>, timed: Option<&TargetBuild>) -> Result<TargetBuild> {
        let purpose = if timed.is_some() { Purpose::CountingAllocations } else { Purpose::Timing };
        let mut edited = timed.map(|timed| self.without_their_allocator(timed)).unwrap_or_default();
        let (kind, is_wasm) = (wasm.map_or("native", WasmTarget::triple), wasm.is_some());
        let root = self.root();
        // Cargo goes by dates, and would take an edited library for the user's own in the next build.
        let folder = if edited.is_empty() { self.folder.to_owned() } else { self.folder.join("edited") };
        let mirror = Mirror::of(self.metadata, &folder, kind)?;
        let allocator = BuildSpec::allocator_of(self.source.switches, wasm, purpose)?;
        if let Some(allocator) = allocator {
            edited.extend(self.main_files_with(allocator, root)?);
        }
        mirror::link_files(root, &mirror.dir, &mirror.manifests, &edited)?;
        let mut memo = mirror.resolve(self.cargo, self.source, root)?;
        let Mirror { dir: mirror, mut manifests, private_paths, memo_path } = mirror;
        if let Some(timed) = timed {
            memo.left_out.clone_from(&timed.left_out);
        }
        if !self.selection.is_own_api {
            self.swap_harnesses(&mut manifests, &memo.lock_file)?;
        }
        let has_threads = wasm == Some(WasmTarget::WasiWithThreads);
        for package in &self.selection.packages {
            let manifest = manifest_in(&mut manifests, dir_of(package).strip_prefix(root)?)?;
            if let Some(allocator) = allocator {
                allocator.add_to(manifest)?;
            }
            if has_threads {
                swap::let_threads_park(manifest, &memo.lock_file)?;
            }
        }
        let mut unstable_crates = self.selection.unstable_crates.clone();
        if has_threads {
            unstable_crates.push(swap::PARKING_CRATE.into());
        }
        let build = |manifests: &mut Manifests, left_out: &[String]| {
            swap::drop_dev_dependencies(manifests, left_out);
            mirror::write_manifests(&mirror, manifests)?;
            self.cargo.build(&BuildSpec {
                manifest: &mirror.join("Cargo.toml"),
                target_dir: &folder.join("target"),
                profile: self.selection.profile(),
                arguments: self.selection.arguments_for(purpose, root, &mirror),
                wasm,
                purpose,
                switches: self.source.switches,
                request: self.source.request,
                private_paths: &private_paths,
                unstable_crates: &unstable_crates,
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
            if compiled.executable().is_some() {
                fs::write(&memo_path, serde_json::to_vec(&memo)?)?;
            }
        }
        let (root, left_out) = (root.to_owned(), memo.left_out);
        Ok(TargetBuild { compiled, root, mirror, is_wasm, private_paths, left_out })
    }

    /// The edits that make room for the allocator that counts. With our own API, `main!` decides that.
    fn without_their_allocator(&self, timed: &TargetBuild) -> EditedFiles {
        let edited = |path: PathBuf| {
            let source = without_global_allocator(&fs::read_to_string(&path).ok()?)?;
            Some((path.strip_prefix(&timed.root).ok()?.to_owned(), source.into_bytes()))
        };
        let read = sources::read_for(&timed.compiled.artifacts, &timed.mirror).into_iter();
        let is_rust = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "rs");
        read.filter(|path| is_rust(path) && !self.selection.is_own_api).filter_map(edited).collect()
    }

    fn swap_harnesses(&self, manifests: &mut Manifests, lock_file: &str) -> Result<()> {
        let libraries = cache::libraries()?;
        swap::patch_harnesses(manifest_in(manifests, Path::new(""))?, lock_file, &libraries)?;
        for package in &self.selection.packages {
            let manifest = manifest_in(manifests, dir_of(package).strip_prefix(self.root())?)?;
            swap::add_libtest(manifest, &libraries)?;
            swap::leave_out_tests(manifest, package, holds_benchmarks)?;
        }
        Ok(())
    }

    fn main_files_with(&self, allocator: &Allocator, root: &Path) -> Result<EditedFiles> {
        let edited = |chosen: &Chosen| {
            let path = crate::paths::tidied(chosen.target.src_path.as_std_path());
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

    pub fn program(&self, attempt: &TargetBuild, chosen: &Chosen) -> Result<Program> {
        let built = attempt.executable(chosen)?;
        let mut program = self.cargo.program(&built, &attempt.compiled, self.folder)?;
        let dir = dir_of(chosen.package);
        program.variables.push(("CARGO_MANIFEST_DIR".into(), dir.into()));
        for (name, value) in package_variables(chosen) {
            program.variables.push((name, value.into()));
        }
        Ok(Program { working_dir: Some(dir.to_owned()), arguments: vec!["--bench".into()], ..program })
    }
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
        let own = self.compiled.artifacts.iter().filter(|artifact| self.is_of(chosen, &artifact.target));
        // A binary is also built as itself, for the benchmarks to start.
        own.filter(|artifact| chosen.target.is_bench() || artifact.profile.test == chosen.is_built_as_test)
            .find_map(|artifact| Some(artifact.executable.clone()?.into()))
    }

    /// Whether cargo skipped it for want of features.
    pub fn is_passed_over(&self, chosen: &Chosen) -> bool {
        let has_error = self.compiled.errors.iter().any(|error| self.is_of(chosen, &error.target));
        let has_others = self.compiled.is_success || self.compiled.executable().is_some();
        !chosen.target.required_features.is_empty()
            && self.built(chosen).is_none()
            && !has_error
            && has_others
    }

    pub fn executable(&self, chosen: &Chosen) -> Result<PathBuf> {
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
