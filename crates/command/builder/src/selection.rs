//! Which of a workspace's packages and targets are run, and the arguments that tell cargo so.

use crate::cargo::Purpose;
use crate::origin::SuiteRequest;
use crate::swap::is_library;
use anyhow::{Result, ensure};
use cargo_metadata::{DependencyKind, Metadata, Package, Target};
use std::path::{Path, PathBuf};
use tickbench_os::files::file_url;
use tickbench_os::say;

pub struct Selection<'a> {
    pub title: String,
    /// True for binaries that use our own API, and false for what `cargo bench` runs.
    pub is_own_api: bool,
    pub packages: Vec<&'a Package>,
    pub targets: Vec<Chosen<'a>>,
    arguments: Vec<String>,
    pub unstable_crates: Vec<String>,
}

pub struct Chosen<'a> {
    /// The target's name. In a workspace of several packages, the package's name comes first.
    pub name: String,
    pub package: &'a Package,
    pub target: &'a Target,
    pub is_built_as_test: bool,
}

pub fn dir_of(package: &Package) -> &Path {
    package.manifest_path.parent().expect("a manifest is in a folder").as_std_path()
}

/// Names a package in the mirror of the workspace at `root` by its id, since it may depend on its own published version.
pub fn package_argument(package: &Package, root: &Path, mirror: &Path) -> String {
    let dir = mirror.join(dir_of(package).strip_prefix(root).unwrap_or(Path::new("")));
    let url = file_url(&dir.components().collect::<PathBuf>());
    format!("--package=path+{url}#{}@{}", package.name, package.version)
}

fn uses_own_api(package: &Package) -> bool {
    let mut dependencies = package.dependencies.iter();
    dependencies.any(|dependency| dependency.name == "tickbench" && dependency.kind == DependencyKind::Normal)
        && package.targets.iter().any(Target::is_bin)
}

/// A library or binary counts only if its source has the attribute, to spare building its unit tests.
pub fn holds_benchmarks(target: &Target) -> bool {
    let has_attribute = |path: &Path| {
        let is_attribute = |line: &str| line.trim().starts_with("#[") && line.contains("bench]");
        path.extension().is_some_and(|ending| ending == "rs")
            && std::fs::read_to_string(path).is_ok_and(|text| text.lines().any(is_attribute))
    };
    let sources = || {
        let files = walkdir::WalkDir::new(target.src_path.parent().unwrap_or(&target.src_path)).into_iter();
        files
            .filter_entry(|entry| !["target", "benches"].iter().any(|name| entry.file_name() == *name))
            .flatten()
    };
    target.is_bench()
        || (is_library(target) || target.is_bin()) && sources().any(|file| has_attribute(file.path()))
}

impl<'a> Selection<'a> {
    pub fn of(metadata: &'a Metadata, dir: &Path, request: &SuiteRequest) -> Result<Selection<'a>> {
        let is_suite = |package: &Package, target: &Target| {
            if uses_own_api(package) { target.is_bin() } else { holds_benchmarks(target) }
        };
        let has_suites = |package: &&Package| package.targets.iter().any(|target| is_suite(package, target));
        let mut packages: Vec<&Package> =
            metadata.workspace_default_packages().into_iter().filter(has_suites).collect();
        if packages.is_empty() && dir == metadata.workspace_root {
            packages = metadata.packages.iter().filter(has_suites).collect();
        }
        ensure!(
            !packages.is_empty(),
            "{} has no benchmarks: nothing that `cargo bench` runs, and no binary that uses tickbench. To time its exports, try `tickbench new x.toml` there",
            dir.display()
        );
        let is_own_api = packages.iter().all(|package| uses_own_api(package));
        for package in packages.extract_if(.., |package| !is_own_api && uses_own_api(package)) {
            say!(
                "{} is a suite of its own: run it by its folder, {}",
                package.name,
                dir_of(package).display()
            );
        }

        let mut targets = Vec::new();
        for &package in &packages {
            for target in package.targets.iter().filter(|target| is_suite(package, target)) {
                let is_namesake = !target.is_bench()
                    && package.targets.iter().any(|other| other.is_bench() && other.name == target.name);
                let own_name =
                    if is_namesake { format!("{} (src)", target.name) } else { target.name.clone() };
                let name = if packages.len() > 1 { format!("{}/{own_name}", package.name) } else { own_name };
                let is_built_as_test = !is_own_api && !target.is_bench();
                targets.push(Chosen { name, package, target, is_built_as_test });
            }
        }
        let mut unstable_crates = Vec::new();
        if !is_own_api {
            unstable_crates.extend(targets.iter().map(|chosen| chosen.target.name.replace('-', "_")));
            // A library may ask for the feature outside its tests too.
            let all = packages.iter().flat_map(|package| &package.targets);
            unstable_crates.extend(all.filter(|target| is_library(target)).map(|target| target.name.clone()));
        }
        let title = match &packages[..] {
            [only] => only.name.to_string(),
            _ => dir.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        };
        let mut selection =
            Selection { title, is_own_api, packages, targets, arguments: Vec::new(), unstable_crates };
        selection.narrow(request)?;
        Ok(selection)
    }

    pub fn profile(&self) -> &'static str {
        if self.is_own_api { "release" } else { "bench" }
    }

    /// Cargo's arguments that choose packages, targets and features in the mirror of the workspace at `root`.
    pub fn arguments_for(&self, purpose: Purpose, root: &Path, mirror: &Path) -> Vec<String> {
        let in_mirror = |package: &&Package| package_argument(package, root, mirror);
        let harness = if self.is_own_api { "tickbench" } else { "test" };
        let counting = (purpose == Purpose::CountingAllocations)
            .then(|| format!("--features={harness}/count-allocations"));
        self.packages.iter().map(in_mirror).chain(self.arguments.iter().cloned()).chain(counting).collect()
    }

    fn narrow(&mut self, request: &SuiteRequest) -> Result<()> {
        self.arguments = request.features.arguments();
        let Some(wanted) = &request.bench else {
            self.arguments.push(if self.is_own_api { "--bins" } else { "--benches" }.into());
            return Ok(());
        };
        let names = self.targets.iter().map(|chosen| chosen.name.as_str()).collect::<Vec<_>>().join(", ");
        self.targets.retain(|chosen| chosen.name == *wanted || chosen.target.name == *wanted);
        ensure!(!self.targets.is_empty(), "{} has no benchmark of that name; it has {names}", self.title);
        for Chosen { package, target, is_built_as_test, .. } in &self.targets {
            self.arguments.push(match (is_built_as_test, self.is_own_api) {
                (true, _) => "--benches".into(),
                (false, true) => format!("--bin={}", target.name),
                (false, false) => format!("--bench={}", target.name),
            });
            // A benchmark that the user names gets the features that it requires.
            for feature in &target.required_features {
                let owner = if feature.contains('/') { String::new() } else { format!("{}/", package.name) };
                self.arguments.push(format!("--features={owner}{feature}"));
            }
        }
        self.arguments.dedup();
        Ok(())
    }
}
