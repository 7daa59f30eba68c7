//! Builds the static site: the page by trunk, and the modules that it loads in workers by plain cargo.

use crate::{Toolchain, WASM_TARGET, bindgen, course, flags_that_hide_paths, offline, run, side_by_side};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};

const COUNTING_COURSE: [&str; 3] =
    ["--package=tickbench-lessons", "--bin=course", "--features=count-allocations"];

/// Each with wasm-bindgen's target. They share most of their dependencies, which one cargo builds once.
const WORKER_MODULES: [(&str, &str); 3] =
    [("tickbench-worker", "no-modules"), ("tickbench-tools", "web"), ("tickbench-typescript", "web")];

/// wasm-bindgen reads that section, which stripping would take. And no index is padded to five bytes.
const LINKER_FLAGS: [&str; 2] =
    ["-Clink-arg=--keep-section=target_features", "-Clink-arg=--compress-relocations"];

/// Builds the course natively so that it counts allocations, for the command to carry, and returns its path.
/// The command itself holds the course that is timed.
pub fn build_counting_course(toolchain: &Toolchain, root: &Path, target_dir: &Path) -> Result<PathBuf> {
    run(toolchain
        .command("cargo")
        .current_dir(root)
        .env("CARGO_TARGET_DIR", target_dir)
        .args(["build", "--release"])
        .args(COUNTING_COURSE))?;
    Ok(target_dir.join(format!("release/course{}", std::env::consts::EXE_SUFFIX)))
}

/// Builds the workspace at `root` into `dist`. Files that did not change keep their dates, so that
/// the command, which embeds them, is not rebuilt for nothing.
pub fn build(toolchain: &Toolchain, root: &Path, target_dir: &Path, dist: &Path) -> Result<()> {
    // trunk's --offline, which keeps it from downloading tools, also reaches cargo.
    run(toolchain.command("cargo").current_dir(root).args(["fetch", "--quiet"]))?;
    let rustflags = [flags_that_hide_paths(), LINKER_FLAGS.map(String::from).into()].concat().join("\x1f");
    let command = |program: &str| {
        let mut command = toolchain.command(program);
        command
            .current_dir(root)
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_ENCODED_RUSTFLAGS", &rustflags);
        command
    };
    let staged = target_dir.join("site");
    let build_wasm = |profile: &str, arguments: &[&str]| {
        run(command("cargo").args(["build", "--target", WASM_TARGET, "--profile", profile]).args(arguments))
    };
    build_wasm("page", WORKER_MODULES.map(|(package, _)| ["--package", package]).as_flattened())?;
    // Linking the page keeps only one core busy, so the course is built meanwhile.
    let build_page = || {
        run(command("trunk")
            .env("NO_COLOR", "true")
            .args(["build", "--release", "--offline", "--log", "warn", "--dist"])
            .arg(&staged))
    };
    // Cargo gives both builds of the course one name.
    let counting_course = target_dir.join("course-counting.wasm");
    side_by_side(build_page, || {
        build_wasm("release", &COUNTING_COURSE)?;
        fs::copy(target_dir.join(WASM_TARGET).join("release/course.wasm"), &counting_course)?;
        build_wasm("release", &["--package=tickbench-lessons"])
    })?;
    fs::rename(counting_course, staged.join("course-counting.wasm"))?;
    for (package, target) in WORKER_MODULES {
        run(command("wasm-bindgen")
            .args([format!("--target={target}"), format!("--out-name={package}"), "--no-typescript".into()])
            .arg(format!("--out-dir={}", staged.display()))
            .arg(target_dir.join(WASM_TARGET).join("page").join(package.replace('-', "_") + ".wasm")))?;
    }
    for name in ["course.wasm", "demo.wasm"] {
        fs::copy(target_dir.join(WASM_TARGET).join("release").join(name), staged.join(name))?;
    }
    let crossing =
        bindgen::with_glue(toolchain, &target_dir.join(WASM_TARGET).join("release/crossing.wasm"))?;
    fs::write(staged.join("crossing.wasm"), crossing)?;
    join_fork_script(root, &staged)?;
    fs::write(staged.join("course.json"), course::build(&root.join("crates/lessons"))?)?;

    let names_in = |dir: &Path| -> Result<Vec<String>> {
        fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    let files = names_in(&staged)?;
    offline::stamp(&staged, &files)?;
    fs::create_dir_all(dist)?;
    for stale in names_in(dist)?.iter().filter(|name| !files.contains(name)) {
        fs::remove_file(dist.join(stale))?;
    }
    for name in &files {
        let bytes = fs::read(staged.join(name))?;
        if fs::read(dist.join(name)).ok().as_ref() != Some(&bytes) {
            fs::write(dist.join(name), bytes)?;
        }
    }
    Ok(())
}

/// Writes an expression for the function that starts a fork. All else is inside it, so that a snippet
/// cannot name the harness.
fn join_fork_script(root: &Path, site: &Path) -> Result<()> {
    let glue = site.join("tickbench-worker.js");
    let mut text = format!("(() => {{{}", fs::read_to_string(&glue)?);
    for name in ["modules", "snippet", "wasm", "state", "steps", "loop", "output", "random", "idle", "start"]
    {
        text += &fs::read_to_string(root.join(format!("www/fork/{name}.js")))?;
    }
    fs::remove_file(glue)?;
    Ok(fs::write(site.join("fork.js"), text + "return startFork; })()")?)
}
