//! Embeds the built site, the course's native programs, and the sources that users' suites depend on.

use anyhow::{Result, ensure};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../../..");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let rustc = Command::new(env::var("RUSTC")?).arg("--version").output()?;
    println!("cargo::rustc-env=TICKBENCH_RUSTC={}", String::from_utf8(rustc.stdout)?.trim());
    println!("cargo::rerun-if-env-changed=TICKBENCH_SITE");
    // xtask names the site that it built. `cargo install` names none, so xtask is started here.
    // A plain debug build goes without, which keeps `cargo check` quick.
    let built = match env::var_os("TICKBENCH_SITE").zip(env::var_os("TICKBENCH_COURSE_PROGRAMS")) {
        Some((site, programs)) => Some((PathBuf::from(site), PathBuf::from(programs))),
        None if env::var("PROFILE")? == "release" => Some(build_site(&root, &out_dir)?),
        None => None,
    };
    let (site, programs) = built.unzip();
    for name in ["course", "course-counting", "c-fork", "worker"] {
        let bytes =
            programs.as_ref().map_or("&[]".into(), |dir| format!("include_bytes!({:?})", dir.join(name)));
        fs::write(out_dir.join(format!("{name}.rs")), bytes)?;
    }
    let crates = root.join("crates/suite");
    let libraries = ["abi/Cargo.toml", "abi/src", "tickbench/Cargo.toml", "tickbench/src", "harnesses"]
        .map(|path| crates.join(path));
    let write = |name: &str, entries: String| fs::write(out_dir.join(name), format!("&[{entries}]"));
    write("site.rs", file_table(site.as_deref().unwrap_or(&root), site.clone())?)?;
    write("libraries.rs", file_table(&crates, libraries)?)?;
    let (www, scripts) = (root.join("www"), root.join("crates/command/scripts"));
    let shared_with_page = file_table(&www, [www.join("compiler/clang.mjs")])?;
    write("scripts.rs", file_table(&scripts, [scripts.clone()])? + &shared_with_page)?;
    Ok(())
}

/// Returns the folders of the site and of the course's programs. As a dependency, xtask's code would be compiled
/// by every build of the command.
fn build_site(root: &Path, out_dir: &Path) -> Result<(PathBuf, PathBuf)> {
    let target_dir = out_dir.join("target");
    let mut xtask = Command::new(env::var("CARGO")?);
    xtask.current_dir(root).args(["run", "--package", "xtask", "--", "site-for-build-script"]);
    // Cargo has set these for this build, and the site is another.
    for name in ["RUSTC", "RUSTDOC", "RUSTC_WORKSPACE_WRAPPER", "CARGO_ENCODED_RUSTFLAGS"] {
        xtask.env_remove(name);
    }
    ensure!(xtask.env("CARGO_TARGET_DIR", &target_dir).status()?.success(), "cannot build the site");
    for input in ["crates", "www", "index.html"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    Ok((out_dir.join("dist"), target_dir.join("course-programs")))
}

/// Rust source for a slice's entries: each file's path below `base` and its bytes.
fn file_table(base: &Path, paths: impl IntoIterator<Item = PathBuf>) -> Result<String> {
    let mut table = String::new();
    for entry in paths.into_iter().flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name()) {
        let path = entry?.into_path();
        if !path.starts_with(env::var("OUT_DIR")?) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        if path.is_file() {
            let name = path.strip_prefix(base)?.to_string_lossy().replace('\\', "/");
            writeln!(table, "({name:?}, include_bytes!({path:?})),")?;
        }
    }
    Ok(table)
}
