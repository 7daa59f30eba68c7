//! What a release has for this system: an archive, and npm's packages.

use crate::npm;
use crate::systems::{GLIBC, System};
use crate::workspace::Workspace;
use anyhow::{Context, Result, ensure};
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tickbench_installer::{Toolchain, run};
use tickbench_site::build::NativeBuild;

const ZIGBUILD: &str = "0.24.1";
const ZIG: &str = "0.17.1";

const COMPLETIONS: [(&str, &str); 4] = [
    ("bash", "tickbench.bash"),
    ("zsh", "_tickbench"),
    ("fish", "tickbench.fish"),
    ("powershell", "tickbench.ps1"),
];

pub struct Packages {
    pub system: &'static System,
    pub archive: PathBuf,
    /// The launcher's, and this system's.
    pub npm_tarballs: [PathBuf; 2],
}

pub fn package(workspace: &mut Workspace) -> Result<Packages> {
    let system = System::of_compiler(&workspace.toolchain)?;
    if system.has_glibc() {
        need_zigbuild(&mut workspace.toolchain)?;
        workspace.native = NativeBuild::ForGlibc { target: system.target, version: GLIBC };
    }
    let (command, out) = (workspace.build_with("packaged")?, workspace.target_dir().join("package"));
    // An earlier version's files would be published with these.
    if out.exists() {
        fs::remove_dir_all(&out)?;
    }
    fs::create_dir_all(&out)?;
    Ok(Packages {
        system,
        archive: archive(&workspace.root, system, &command, &out)?,
        npm_tarballs: npm::pack(&workspace.root, system, &command, &out.join("npm"))?,
    })
}

/// Zig links against an older glibc than the machine has.
fn need_zigbuild(toolchain: &mut Toolchain) -> Result<()> {
    let prefix = toolchain.add_cached(&format!("cargo-zigbuild-{ZIGBUILD}"));
    toolchain.add_bin_dir(prefix.join("ziglang"));
    if toolchain.has_version("cargo-zigbuild", ZIGBUILD) {
        return Ok(());
    }
    eprintln!("Installing cargo-zigbuild {ZIGBUILD} into {} with pip", prefix.display());
    let packages = [format!("cargo-zigbuild=={ZIGBUILD}"), format!("ziglang=={ZIG}")];
    run(Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--target"])
        .arg(prefix)
        .args(packages))
    .context("a release for Linux needs Python's pip, to install cargo-zigbuild")
}

fn archive(root: &Path, system: &System, command: &Path, out: &Path) -> Result<PathBuf> {
    let (stem, file_name) = (system.archive_stem(), system.archive_stem() + ".tar.gz");
    let folder = out.join(&stem);
    fs::create_dir_all(folder.join("completions"))?;
    for name in ["tickbench", "cargo-tickbench"].map(|name| format!("{name}{EXE_SUFFIX}")) {
        fs::copy(command.with_file_name(&name), folder.join(&name))?;
    }
    for name in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        fs::copy(root.join(name), folder.join(name))?;
    }
    for (shell, name) in COMPLETIONS {
        let script = Command::new(command).args(["completions", shell]).output()?;
        ensure!(script.status.success(), "`tickbench completions {shell}` failed");
        fs::write(folder.join("completions").join(name), script.stdout)?;
    }
    // By relative names, since GNU tar takes a Windows drive letter for a host.
    run(Command::new("tar").current_dir(out).args(["-czf", &file_name, &stem]))?;
    fs::remove_dir_all(folder)?;
    Ok(out.join(file_name))
}
