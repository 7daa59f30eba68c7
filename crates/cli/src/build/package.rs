//! Builds the suites of a user's crate, whichever harness they use.

use super::cargo::{self, BuildSpec, chosen, toolchain};
use super::criterion;
use super::origin::SuiteRequest;
use super::product::{Build, Needs, Variant};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;

pub fn build(dir: &Path, request: &SuiteRequest, needs: Needs, variant: &Variant) -> Result<Vec<Build>> {
    let manifest = dir.join("Cargo.toml");
    let mut command = toolchain(needs)?.command("cargo");
    let output = command
        .args(["metadata", "--format-version", "1", "--no-deps", "--manifest-path"])
        .arg(&manifest)
        .output();
    let output = output.context("cannot run cargo: install Rust to build a crate")?;
    ensure!(
        output.status.success(),
        "cargo cannot read {}:\n{}",
        manifest.display(),
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    let metadata = cargo_metadata::MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))?;
    let Some(package) = metadata.packages.iter().find(|package| {
        package.manifest_path.as_std_path().canonicalize().is_ok_and(|path| path == manifest)
    }) else {
        bail!("{} is a workspace: give the folder of one of its crates", dir.display());
    };
    let depends_on = |name: &str| package.dependencies.iter().any(|dependency| dependency.name == name);
    if !depends_on("tickbench") {
        ensure!(depends_on("criterion"), "{} depends on neither tickbench nor criterion", package.name);
        return criterion::build(package, metadata.workspace_root.as_std_path(), request, needs, variant);
    }
    let spec = BuildSpec {
        package_dir: dir.to_owned(),
        target_dir: metadata.target_directory.clone().into(),
        working_dir: Some(dir.to_owned()),
        bins: chosen(package, request, |target| target.is_bin())?
            .iter()
            .map(|target| target.name.clone())
            .collect(),
        features: request.features.clone(),
        ..BuildSpec::default()
    };
    cargo::build(&spec, needs, variant)
}
