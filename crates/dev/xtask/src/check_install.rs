//! Installs the packages outside the checkout, as users do, and runs what they would run first.

use crate::package::{Packages, package};
use crate::systems::GLIBC;
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use tickbench_installer::{Toolchain, cargo_home, run};

const CLONE_NAME: &str = "tickbench-install-check";

/// The second does a hundred times the work of the first, so any machine tells them apart.
const EVAL: [&str; 6] = [
    "eval",
    "JSON.stringify(short)",
    "JSON.stringify(long)",
    "--setup",
    "const short = Array(10).fill(1.5), long = Array(1000).fill(1.5);",
    "--format=json",
];

pub fn packages(workspace: &mut Workspace) -> Result<()> {
    let packages = package(workspace)?;
    try_npm(&packages)?;
    try_archive(workspace, &packages)?;
    eprintln!("npm's packages and the archive work.");
    Ok(())
}

fn try_npm(packages: &Packages) -> Result<()> {
    let (project, caches) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let has_cargo = |dir: &PathBuf| dir.join(format!("cargo{EXE_SUFFIX}")).exists();
    let own_path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&own_path).filter(|dir| !has_cargo(dir)))?;
    // npm is offline and both caches are empty, so the first verdict can need nothing but the tarballs.
    let without_rust = |program: &str| -> Result<Command> {
        let mut command = Command::new(Toolchain::default().which(program).context("npm is not on PATH")?);
        command.current_dir(project.path()).env("PATH", &path).env("npm_config_offline", "true");
        command.env("npm_config_cache", caches.path().join("npm"));
        command.env("TICKBENCH_CACHE", caches.path().join("tickbench"));
        Ok(command)
    };
    let start = Instant::now();
    let install = ["install", "--ignore-scripts", "--prefix", "."];
    run(without_rust("npm")?.args(install).args(&packages.npm_tarballs))?;
    expect_verdict(without_rust("npx")?.arg("tickbench"))?;
    eprintln!("From an empty folder to a verdict took {:.1} s.", start.elapsed().as_secs_f64());
    Ok(())
}

fn try_archive(workspace: &Workspace, packages: &Packages) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let archive = fs::File::open(&packages.archive)?;
    run(Command::new("tar").current_dir(scratch.path()).args(["-xzf", "-"]).stdin(archive))?;
    let unpacked = scratch.path().join(packages.system.archive_stem());
    for name in ["tickbench", "cargo-tickbench"] {
        let program = fs::read(unpacked.join(format!("{name}{EXE_SUFFIX}")))?;
        let text = String::from_utf8_lossy(&program);
        // This checkout cannot be removed, but a command that never names it cannot read it either.
        ensure!(!text.contains(&*workspace.root.to_string_lossy()), "{name} names the checkout's path");
        if packages.system.has_glibc() {
            let needed = newest_glibc_in(&text).with_context(|| format!("{name} names no glibc"))?;
            ensure!(Some(needed) <= version_of(GLIBC), "{name} needs glibc {}.{}", needed.0, needed.1);
        }
    }
    try_out(&workspace.toolchain, unpacked)
}

/// It reads all of the file, and so also sees what the programs that the command carries need.
fn newest_glibc_in(program: &str) -> Option<(u32, u32)> {
    program.split("\0GLIBC_").skip(1).filter_map(version_of).max()
}

fn version_of(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.split(['.', '\0']).map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

/// Installs from a clone of what is committed, which is gone before the command runs.
pub fn from_git(workspace: &Workspace) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (clone, installed) = (scratch.path().join(CLONE_NAME), scratch.path().join("installed"));
    run(Command::new("git").args(["clone", "--quiet"]).arg(&workspace.root).arg(&clone))?;
    let url = format!("file://{}", clone.display());
    run(Command::new("cargo")
        .current_dir(scratch.path())
        .args(["install", "--locked", "--git", &url, "tickbench-cli", "--root"])
        .arg(&installed))?;
    fs::remove_dir_all(clone)?;
    remove_cargos_copies()?;
    try_out(&workspace.toolchain, installed.join("bin"))?;
    eprintln!("`cargo install --git` works.");
    Ok(())
}

/// cargo builds in a checkout of its own, which would otherwise stand in for ours.
fn remove_cargos_copies() -> Result<()> {
    for kind in ["checkouts", "db"] {
        for copy in fs::read_dir(cargo_home().join("git").join(kind))?.flatten() {
            if copy.file_name().to_string_lossy().starts_with(CLONE_NAME) {
                fs::remove_dir_all(copy.path())?;
            }
        }
    }
    Ok(())
}

fn try_out(toolchain: &Toolchain, bin_dir: PathBuf) -> Result<()> {
    let (mut toolchain, elsewhere) = (toolchain.clone(), tempfile::tempdir()?);
    toolchain.add_bin_dir(bin_dir);
    let in_folder = |folder: &Path, program: &str, args: &str| {
        let mut command = toolchain.command(program);
        command.current_dir(folder).args(args.split_whitespace());
        command
    };
    let tickbench = |args: &str| in_folder(elsewhere.path(), "tickbench", args);
    expect_verdict(&mut tickbench(""))?;
    run(&mut tickbench("run --filter dead --on native,node --preset quick"))?;
    run(&mut tickbench("new mine"))?;
    run(&mut in_folder(
        &elsewhere.path().join("mine"),
        "cargo",
        "tickbench --on native,node --preset quick",
    ))?;

    let mut server = tickbench("serve --port 0").stdout(Stdio::piped()).spawn()?;
    let page = front_page(server.stdout.take().expect("it was piped"));
    server.kill()?;
    server.wait()?;
    ensure!(page?.contains("<title>tickbench</title>"), "`tickbench serve` did not serve the page");
    Ok(())
}

fn expect_verdict(tickbench: &mut Command) -> Result<()> {
    let output = tickbench.args(EVAL).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`tickbench eval` failed");
    let result: Value = serde_json::from_slice(&output.stdout)?;
    let verdict = &result["comparisons"][0]["verdict"];
    ensure!(verdict == "slower", "`tickbench eval` gave the slower code the verdict {verdict}");
    Ok(())
}

fn front_page(server_output: impl Read) -> Result<String> {
    let mut url = String::new();
    BufReader::new(server_output).read_line(&mut url)?;
    let fetched = Command::new("curl").args(["--silent", "--noproxy", "*", url.trim()]).output()?;
    Ok(String::from_utf8(fetched.stdout)?)
}

#[test]
fn glibc_versions_are_compared_as_numbers() {
    let program = "\0GLIBC_2.3.4\0GLIBC_2.34\0memcpy\0GLIBC_2.9\0GLIBC_PRIVATE\0";
    assert_eq!(newest_glibc_in(program), Some((2, 34)));
    assert!(newest_glibc_in(program) > version_of(GLIBC));
}
