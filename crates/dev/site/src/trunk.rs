//! Gets trunk ready-made. Compiling it takes ten minutes on two cores, and fails with GCC 16.

use anyhow::{Context, Result};
use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::process::Command;
use tickbench_installer::{Toolchain, conda_create, run};

const VERSION: &str = "0.21.14";
const RELEASES: &str = "https://github.com/trunk-rs/trunk/releases/download";

pub fn need(toolchain: &mut Toolchain) -> Result<()> {
    let from_conda = toolchain.add_cached(&format!("trunk-{VERSION}-conda"));
    let root = toolchain.add_cached(&format!("trunk-{VERSION}"));
    let works = || toolchain.has_version("trunk", VERSION);
    let is_ready = works()
        || conda_create(&from_conda, &[format!("trunk={VERSION}")]).is_ok() && works()
        || download(RELEASES, &root.join("bin")).is_ok() && works();
    if is_ready { Ok(()) } else { toolchain.need_from_cargo("trunk", VERSION) }
}

fn archive_name() -> Option<String> {
    Some(match OS {
        "linux" => format!("trunk-{ARCH}-unknown-linux-gnu.tar.gz"),
        "macos" => format!("trunk-{ARCH}-apple-darwin.tar.gz"),
        "windows" => format!("trunk-{ARCH}-pc-windows-msvc.zip"),
        _ => return None,
    })
}

/// Its makers' build. All three systems come with curl, and with a tar that unpacks their kind of archive.
fn download(releases_url: &str, into: &Path) -> Result<()> {
    let name = archive_name().context("there is no build for this system")?;
    let (url, scratch) = (format!("{releases_url}/v{VERSION}/{name}"), tempfile::tempdir()?);
    eprintln!("Downloading {url} into {}", into.display());
    let archive = scratch.path().join(name);
    run(Command::new("curl")
        .args(["--fail", "--location", "--progress-bar", &url, "--output"])
        .arg(&archive))?;
    std::fs::create_dir_all(into)?;
    run(Command::new("tar").arg("-xf").arg(&archive).arg("-C").arg(into))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_unpacked_into_the_folder_of_programs() {
        let releases = tempfile::tempdir().unwrap();
        let (release, bin) = (releases.path().join(format!("v{VERSION}")), releases.path().join("bin"));
        let url = format!("file://{}", releases.path().display());
        assert!(download(&url, &bin).is_err());
        std::fs::create_dir(&release).unwrap();
        std::fs::write(release.join("trunk"), "the program").unwrap();
        run(Command::new("tar").current_dir(&release).args(["-czf", &archive_name().unwrap(), "trunk"]))
            .unwrap();
        download(&url, &bin).unwrap();
        assert_eq!(std::fs::read_to_string(bin.join("trunk")).unwrap(), "the program");
    }
}
