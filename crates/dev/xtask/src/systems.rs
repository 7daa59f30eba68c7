//! The systems that releases are built for.

use anyhow::{Context, Result};
use tickbench_installer::Toolchain;

/// The oldest that a Linux build runs with: that of RHEL 8 and Debian 10, and what Node 20 needs.
pub const GLIBC: &str = "2.28";

pub struct System {
    /// Rust's name for it.
    pub target: &'static str,
    /// Node's `process.platform`.
    pub os: &'static str,
    /// Node's `process.arch`.
    pub cpu: &'static str,
}

pub const SYSTEMS: [System; 5] = [
    System { target: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64" },
    System { target: "aarch64-unknown-linux-gnu", os: "linux", cpu: "arm64" },
    System { target: "x86_64-apple-darwin", os: "darwin", cpu: "x64" },
    System { target: "aarch64-apple-darwin", os: "darwin", cpu: "arm64" },
    System { target: "x86_64-pc-windows-msvc", os: "win32", cpu: "x64" },
];

impl System {
    pub fn of_compiler(toolchain: &Toolchain) -> Result<&'static System> {
        let host = toolchain.output("rustc", &["--print", "host-tuple"]).context("cannot run rustc")?;
        let system = SYSTEMS.iter().find(|system| system.target == host);
        system.with_context(|| format!("there are no releases for {host}: use `cargo xtask build`"))
    }

    pub fn has_glibc(&self) -> bool {
        self.os == "linux"
    }

    /// The archive's name without `.tar.gz`, and that of the folder in it.
    pub fn archive_stem(&self) -> String {
        format!("tickbench-{}-{}", env!("CARGO_PKG_VERSION"), self.target)
    }

    pub fn npm_name(&self) -> String {
        format!("@tickbench/{}-{}", self.os, self.cpu)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::fs;
    use std::path::Path;
    use std::process::{Command, Output};

    /// Runs the action's script on a runner of this kind. Its `gh` copies from a release with these archives.
    fn fetch_release(scratch: &Path, os: &str, arch: &str, released: &[System]) -> Output {
        let release = scratch.join("release");
        for stem in released.iter().map(System::archive_stem) {
            fs::create_dir_all(release.join(&stem)).unwrap();
            let mut tar = Command::new("tar");
            tickbench_installer::run(tar.current_dir(&release).args([
                "-czf",
                &format!("{stem}.tar.gz"),
                &stem,
            ]))
            .unwrap();
        }
        Command::new("bash")
            .args([
                "-c",
                r#"gh() { cp "release/${*: -1}" .; }; source "$GITHUB_ACTION_PATH/.github/fetch-release.sh""#,
            ])
            .env("GITHUB_ACTION_PATH", crate::workspace::root())
            .envs([("RUNNER_TEMP", scratch), ("GITHUB_PATH", &scratch.join("path"))])
            .envs([("RUNNER_OS", os), ("RUNNER_ARCH", arch), ("SOURCE", "someone/tickbench")])
            .output()
            .unwrap()
    }

    #[test]
    fn the_action_finds_the_archive_of_each_system() {
        let runners =
            [("Linux", "X64"), ("Linux", "ARM64"), ("macOS", "X64"), ("macOS", "ARM64"), ("Windows", "X64")];
        for ((os, arch), system) in runners.into_iter().zip(&SYSTEMS) {
            let scratch = tempfile::tempdir().unwrap();
            assert!(fetch_release(scratch.path(), os, arch, &SYSTEMS).status.success(), "{os} on {arch}");
            let added = fs::read_to_string(scratch.path().join("path")).unwrap();
            assert_eq!(Path::new(added.trim()), scratch.path().join(system.archive_stem()));
            assert!(Path::new(added.trim()).is_dir());
        }
    }

    #[test]
    fn binstall_is_told_the_archives_names() {
        let manifest =
            fs::read_to_string(crate::workspace::root().join("crates/command/cli/Cargo.toml")).unwrap();
        let manifest = manifest.replace("{ version }", env!("CARGO_PKG_VERSION"));
        let (manifest, stem) = (manifest.replace("{ target }", SYSTEMS[0].target), SYSTEMS[0].archive_stem());
        assert!(
            manifest.contains(&format!("/{stem}.tar.gz\""))
                && manifest.contains(&format!("\"{stem}/{{ bin }}"))
        );
    }

    #[test]
    fn the_action_names_a_system_that_has_no_archive() {
        for (os, arch, named) in [("Linux", "ARM", "Linux on ARM"), ("macOS", "X64", "x86_64-apple-darwin")] {
            let output = fetch_release(tempfile::tempdir().unwrap().path(), os, arch, &SYSTEMS[..1]);
            assert_eq!(output.status.code(), Some(2));
            assert!(String::from_utf8(output.stdout).unwrap().contains(named));
        }
    }
}
