//! Builds a crate's or a workspace's benchmarks as cargo would, with only the harness swapped.

use crate::cargo::{BuildSpec, Cargo, CompileErrors, Compiled, Purpose};
use crate::mirror::{self, Manifests};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs, Program, Variant};
use crate::provenance::{self, Compilation};
use crate::selection::{Chosen, Selection};
use crate::surroundings::MirroredParents;
use crate::{cache, sources, swap};
use anyhow::{Context, Result, anyhow};
use cargo_metadata::{Dependency, DependencyKind, Metadata};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_abi::protocol::FORK_VARIABLE;
use tickbench_model::source::Source;
use tickbench_system::files::write_if_changed;
use tickbench_system::say;

const OTHER_HARNESS: &str = "it uses none of the harnesses that tickbench runs: criterion, #[bench], bencher, divan and wasm-bindgen-test";

pub struct Crate<'a> {
    pub dir: &'a Path,
    /// For a revision that was written out: the same folder in the working tree.
    pub working_dir: &'a Path,
    pub request: &'a SuiteRequest,
    pub variant: &'a Variant,
}

pub fn build(source: &Crate, needs: Needs) -> Result<Vec<Build>> {
    let cargo = Cargo::in_dir(source.dir, source.working_dir, needs)?;
    let metadata =
        cargo.output("metadata", &source.dir.join("Cargo.toml"), &["--format-version", "1", "--no-deps"])?;
    let metadata = cargo_metadata::MetadataCommand::parse(metadata)?;
    let selection = Selection::of(&metadata, source.dir, source.request)?;
    let folder = cache::folder_for(metadata.workspace_root.as_std_path(), "crates")?;
    let workspace =
        Workspace { source, cargo: &cargo, metadata: &metadata, selection: &selection, folder: &folder.path };

    let mut builds = builds_for(&workspace, needs, Purpose::Timing)?;
    if source.request.counts_allocations {
        for counting in builds_for(&workspace, needs, Purpose::CountingAllocations).unwrap_or_default() {
            if let Some(build) = builds.iter_mut().find(|build| build.name == counting.name) {
                build.add_counting(counting);
            }
        }
    }
    Ok(builds)
}

fn builds_for(workspace: &Workspace, needs: Needs, purpose: Purpose) -> Result<Vec<Build>> {
    let Workspace { source, cargo, metadata, selection, .. } = workspace;
    let native = needs.native.then(|| workspace.compile(false, purpose)).transpose()?;
    let wasm = needs.wasm.then(|| workspace.compile(true, purpose)).transpose()?;
    let attempts: Vec<&TargetBuild> = native.iter().chain(&wasm).collect();
    let root_manifest = metadata.workspace_root.as_std_path().join("Cargo.toml");
    let compilation = Compilation {
        variant: source.variant,
        profile: provenance::profile_settings(source.dir, &root_manifest, selection.profile()),
        rustflags: cargo.rustflags(!needs.native)?,
    };
    let description = provenance::describe(source.request, Some(compilation));
    let inputs: Vec<PathBuf> = attempts
        .iter()
        .flat_map(|attempt| sources::read_for(&attempt.compiled.artifacts, &attempt.mirror))
        .collect();
    let mut builds = Vec::new();
    for chosen in &selection.targets {
        if attempts.iter().all(|attempt| attempt.is_passed_over(chosen)) {
            if purpose == Purpose::Timing {
                let features = chosen.target.required_features.join(",");
                say!("{} is left out, as by cargo: it needs --features {features}", chosen.name);
            }
            continue;
        }
        let program = native
            .as_ref()
            .map_or(Err(anyhow!("it was not built natively")), |attempt| workspace.program(attempt, chosen));
        let module = wasm.as_ref().map(|attempt| cargo.module(&attempt.executable(chosen)?));
        builds.push(Build {
            name: chosen.name.clone(),
            title: selection.title.clone(),
            description: description.clone(),
            compiler: cargo.compiler.clone(),
            inputs: inputs.clone(),
            main_file: Some(chosen.target.src_path.clone().into()),
            native: program.map_err(Into::into),
            browser: module
                .map(|module| module.unwrap_or_else(|cause| Source::Unbuilt(format!("{cause:#}")))),
            ..Build::default()
        });
    }
    if !builds.iter().any(Build::can_run) {
        let cause = builds.first().map_or("no benchmark is left to run".into(), |build| {
            format!("{}: {}", build.name, build.failure())
        });
        let errors =
            CompileErrors(attempts.iter().flat_map(|attempt| attempt.compiled.diagnostics()).collect());
        return Err(if errors.0.is_empty() { anyhow!(cause) } else { anyhow!(errors).context(cause) });
    }
    Ok(builds)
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
    fn compile(&self, is_wasm: bool, purpose: Purpose) -> Result<TargetBuild> {
        let kind = if is_wasm { "wasm" } else { "native" };
        let root = self.metadata.workspace_root.as_std_path();
        // A benchmark may reach beyond its workspace from `CARGO_MANIFEST_DIR`.
        let surroundings = MirroredParents::new(root.to_owned(), self.folder.join(format!("{kind}-root")));
        surroundings.link()?;
        let mirror = surroundings.inner;
        let memo_path = self.folder.join(format!("{kind}.json"));
        let (mut manifests, mut memo) = self.swapped(root, &mirror, &memo_path)?;
        let build = |manifests: &mut Manifests, left_out: &[String]| {
            swap::drop_dev_dependencies(manifests, left_out);
            mirror::write_manifests(&mirror, manifests)?;
            self.cargo.build(&BuildSpec {
                manifest: &mirror.join("Cargo.toml"),
                target_dir: &self.folder.join("target"),
                profile: self.selection.profile(),
                arguments: self.selection.arguments_for(purpose, root, &mirror),
                is_wasm,
                purpose,
                variant: self.source.variant,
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
            say!("Building for wasm again, without {}.", unbuilt.join(", "));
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
    ) -> Result<(Manifests, ResolvedWorkspace)> {
        let members: Vec<&Path> = self.metadata.packages.iter().map(super::selection::dir_of).collect();
        let depth = self.source.dir.strip_prefix(root).map_or(0, |below| below.iter().count());
        let working_root = self.source.working_dir.ancestors().nth(depth).unwrap_or(root);
        let mut manifests = mirror::read_manifests(root, &members)?;
        mirror::link_files(root, mirror, &manifests)?;

        // A revision without a lock file gets the working tree's, so that only the code differs.
        let their_lock = fs::read(root.join("Cargo.lock"))
            .or_else(|_| fs::read(working_root.join("Cargo.lock")))
            .unwrap_or_default();
        let features = &self.source.request.features;
        let inputs = cache::fingerprint((
            format!("{manifests:?} {features:?}"),
            &their_lock,
            self.cargo.rustflags(true)?,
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
        Ok((manifests, memo))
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
        let (package, dir) = (chosen.package, super::selection::dir_of(chosen.package));
        program.variables.extend([
            ("CARGO_MANIFEST_DIR".into(), dir.into()),
            ("CARGO_PKG_NAME".into(), package.name.as_str().into()),
            ("CARGO_PKG_VERSION".into(), package.version.to_string().into()),
        ]);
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
