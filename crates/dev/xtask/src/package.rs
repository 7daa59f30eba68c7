//! The release archive, and the check that an installed command needs no checkout.

use crate::test_tools;
use crate::workspace::{Profile, Workspace};
use anyhow::{Result, ensure};
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tickbench_installer::{cargo_home, run};

const CLONE_NAME: &str = "tickbench-install-check";

fn archive_name() -> String {
    format!("tickbench-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"))
}

pub fn archive(workspace: &Workspace) -> Result<PathBuf> {
    let (command, out) = (workspace.build(Profile::Optimised)?, workspace.target_dir().join("package"));
    let folder = out.join(archive_name());
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(&command, folder.join(format!("tickbench{EXE_SUFFIX}")))?;
    for name in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        fs::copy(workspace.root.join(name), folder.join(name))?;
    }
    for (shell, name) in [
        ("bash", "tickbench.bash"),
        ("zsh", "_tickbench"),
        ("fish", "tickbench.fish"),
        ("powershell", "tickbench.ps1"),
    ] {
        let script = Command::new(&command).args(["completions", shell]).output()?.stdout;
        fs::write(folder.join("completions").join(name), script)?;
    }
    let file_name = archive_name() + ".tar.gz";
    // By relative names, since GNU tar takes a Windows drive letter for a host.
    run(Command::new("tar").current_dir(&out).args(["-czf", &file_name, &archive_name()]))?;
    Ok(out.join(file_name))
}

pub fn check_install(workspace: &mut Workspace) -> Result<()> {
    test_tools::need_browsers(&mut workspace.toolchain, false)?;
    let scratch = tempfile::tempdir()?;
    run(Command::new("tar").arg("-xzf").arg(archive(workspace)?).arg("-C").arg(scratch.path()))?;
    let unpacked = scratch.path().join(archive_name()).join("tickbench");
    // This checkout cannot be removed, but a command that never names it cannot read it either.
    ensure!(
        !String::from_utf8_lossy(&fs::read(&unpacked)?).contains(&*workspace.root.to_string_lossy()),
        "the packaged command names the checkout's path"
    );
    try_out(&unpacked)?;

    // From a clone of what is committed, which is gone before the command runs.
    let (clone, installed) = (scratch.path().join(CLONE_NAME), scratch.path().join("installed"));
    run(Command::new("git").args(["clone", "--quiet"]).arg(&workspace.root).arg(&clone))?;
    let url = format!("file://{}", clone.display());
    run(Command::new("cargo")
        .current_dir(scratch.path())
        .args(["install", "--locked", "--git", &url, "tickbench-cli", "--root"])
        .arg(&installed))?;
    fs::remove_dir_all(clone)?;
    remove_cargos_copies()?;
    try_out(&installed.join("bin/tickbench"))?;
    eprintln!("Both installations work.");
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

fn try_out(command: &Path) -> Result<()> {
    let elsewhere = tempfile::tempdir()?;
    let tickbench = |args: &str| {
        let mut command = Command::new(command);
        command.current_dir(elsewhere.path()).args(args.split(' '));
        command
    };
    for args in [
        "run --filter dead --on native,chromium --preset quick",
        "new mine",
        "run mine --on native,chromium --preset quick",
    ] {
        run(&mut tickbench(args))?;
    }
    let mut server = tickbench("serve --port 0").stdout(Stdio::piped()).spawn()?;
    let page = front_page(server.stdout.take().expect("it was piped"));
    server.kill()?;
    server.wait()?;
    ensure!(page?.contains("<title>tickbench</title>"), "`tickbench serve` did not serve the page");
    Ok(())
}

fn front_page(server_output: impl Read) -> Result<String> {
    let mut url = String::new();
    BufReader::new(server_output).read_line(&mut url)?;
    let fetched = Command::new("curl").args(["--silent", "--noproxy", "*", url.trim()]).output()?;
    Ok(String::from_utf8(fetched.stdout)?)
}
