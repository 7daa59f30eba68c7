//! npm's packages. `tickbench` is a launcher with an optional dependency for each system, so nothing runs at install.

use crate::systems::{SYSTEMS, System};
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_installer::{npm, run};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Writes the launcher's tarball and the system's into `out`, and returns them.
pub fn pack(root: &Path, system: &System, command: &Path, out: &Path) -> Result<[PathBuf; 2]> {
    fs::create_dir_all(out)?;
    let launcher_files = [root.join("npm/tickbench.mjs"), root.join("README.md")];
    Ok([
        tarball(root, launcher_manifest(root)?, &launcher_files, out)?,
        tarball(root, system_manifest(system), &[command.to_owned()], out)?,
    ])
}

fn launcher_manifest(root: &Path) -> Result<Value> {
    let mut manifest: Value = serde_json::from_slice(&fs::read(root.join("npm/package.json"))?)?;
    let systems: Map<_, _> = SYSTEMS.iter().map(|system| (system.npm_name(), VERSION.into())).collect();
    manifest["optionalDependencies"] = systems.into();
    Ok(manifest)
}

fn system_manifest(system: &System) -> Value {
    let mut manifest = json!({
        "name": system.npm_name(),
        "description": format!("The tickbench command for {}. Install tickbench instead.", system.target),
        "os": [system.os],
        "cpu": [system.cpu],
        // Yarn would keep it in a zip file, from which it cannot be started.
        "preferUnplugged": true,
    });
    if system.has_glibc() {
        manifest["libc"] = json!(["glibc"]);
    }
    manifest
}

fn tarball(root: &Path, mut manifest: Value, files: &[PathBuf], out: &Path) -> Result<PathBuf> {
    manifest["version"] = VERSION.into();
    manifest["license"] = env!("CARGO_PKG_LICENSE").into();
    manifest["repository"] =
        json!({ "type": "git", "url": concat!("git+", env!("CARGO_PKG_REPOSITORY"), ".git") });
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("package.json"), serde_json::to_string_pretty(&manifest)?)?;
    for file in files.iter().chain(&["LICENSE-MIT", "LICENSE-APACHE"].map(|name| root.join(name))) {
        fs::copy(file, folder.path().join(file.file_name().context("a file has a name")?))?;
    }
    run(npm()?.current_dir(folder.path()).args(["pack", "--loglevel=error", "--pack-destination"]).arg(out))?;
    let name = manifest["name"].as_str().context("a package has a name")?;
    Ok(out.join(format!("{}-{VERSION}.tgz", name.trim_start_matches('@').replace('/', "-"))))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::io::{BufRead, BufReader};
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};
    use tickbench_installer::Toolchain;

    const STAND_IN: &str = r#"#!/bin/sh
case $1 in
  wait) trap 'kill $!; echo results; exit 3' INT; sleep 30 & echo ready; wait ;;
  die) kill -TERM $$ ;;
  *) printf '[%s]' "$@"; exit 7 ;;
esac"#;

    #[test]
    fn the_launcher_stands_for_the_command_or_names_what_is_missing() {
        let scratch = tempfile::tempdir().unwrap();
        let (dir, command) = (scratch.path(), scratch.path().join("tickbench"));
        fs::write(&command, STAND_IN).unwrap();
        fs::set_permissions(&command, fs::Permissions::from_mode(0o755)).unwrap();
        let system = System::of_compiler(&Toolchain::default()).unwrap();
        let tarballs = pack(crate::workspace::root(), system, &command, dir).unwrap();
        run(npm().unwrap().args(["install", "--offline", "--silent", "--prefix"]).arg(dir).args(tarballs))
            .unwrap();
        let launcher = || Command::new(dir.join("node_modules/.bin/tickbench"));

        let echoed = launcher().args(["a b", "$HOME", ""]).output().unwrap();
        assert_eq!((&echoed.stdout[..], echoed.status.code()), (&b"[a b][$HOME][]"[..], Some(7)));
        assert_eq!(launcher().arg("die").status().unwrap().signal(), Some(15));

        let mut waiting = launcher().arg("wait").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(waiting.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "ready");
        run(Command::new("sh").args(["-c", &format!("kill -INT {}", waiting.id())])).unwrap();
        assert_eq!((lines.next().unwrap().as_str(), waiting.wait().unwrap().code()), ("results", Some(3)));

        fs::remove_dir_all(dir.join("node_modules/@tickbench")).unwrap();
        let refused = launcher().output().unwrap();
        assert_eq!(refused.status.code(), Some(2));
        assert!(
            String::from_utf8(refused.stderr).unwrap().contains(&(system.npm_name() + " is not installed"))
        );
    }
}
