//! Builds what the command carries: the page by trunk, and its workers' modules and the course by plain cargo.

use crate::{course, offline};
use anyhow::Result;
use lzma_rust2::{CheckType, XzOptions, XzWriter};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use tickbench_installer::{
    THREADS_FLAG, THREADS_TARGET, Toolchain, WASM_TARGET, bindgen, flags_that_hide_paths, run, side_by_side,
};

const TIMED_COURSE: [&str; 2] = ["--package=tickbench-lessons", "--bin=course"];
const COUNTING_COURSE: [&str; 3] = [TIMED_COURSE[0], TIMED_COURSE[1], "--features=count-allocations"];

const TUNING_BUILDS: [(&str, &[&str]); 2] =
    [("tuning.wasm", &[]), ("tuning-simd128.wasm", &["-Ctarget-feature=+simd128"])];

/// Each with wasm-bindgen's target. They share most of their dependencies, which one cargo builds once.
const WORKER_MODULES: [(&str, &str); 4] = [
    ("tickbench-worker", "no-modules"),
    ("tickbench-snippets-module", "web"),
    ("tickbench-background", "web"),
    ("tickbench-typescript", "web"),
];

/// wasm-bindgen reads that section, which stripping would take. And no index is padded to five bytes.
const LINKER_FLAGS: [&str; 2] =
    ["-Clink-arg=--keep-section=target_features", "-Clink-arg=--compress-relocations"];

/// The native programs: the course, the course that counts allocations, and the fork of C and C++ snippets.
pub const COURSE_PROGRAMS: [&str; 3] = ["course", "course-counting", "c-fork"];

/// Where [`build`] leaves the course's native programs.
pub fn course_programs_dir(target_dir: &Path) -> PathBuf {
    target_dir.join("course-programs")
}

struct Builder<'a> {
    toolchain: &'a Toolchain,
    root: &'a Path,
    target_dir: &'a Path,
}

impl Builder<'_> {
    fn command(&self, program: &str) -> Command {
        let mut command = self.toolchain.command(program);
        command.current_dir(self.root).env("CARGO_TARGET_DIR", self.target_dir);
        command
    }

    fn wasm_command(&self, program: &str) -> Command {
        let flags = [flags_that_hide_paths(), LINKER_FLAGS.map(String::from).into()].concat();
        let mut command = self.command(program);
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        command
    }

    fn build_wasm(&self, profile: &str, arguments: &[&str]) -> Result<()> {
        run(self
            .wasm_command("cargo")
            .args(["build", "--target", WASM_TARGET, "--profile", profile])
            .args(arguments))
    }

    /// Cargo gives both builds of the course one name, so each is copied before the other is made.
    fn build_course(&self) -> Result<()> {
        let programs = course_programs_dir(self.target_dir);
        fs::create_dir_all(&programs)?;
        let [timed, counting, c_fork] = COURSE_PROGRAMS;
        for (name, binary, arguments) in [
            (counting, timed, &COUNTING_COURSE[..]),
            (timed, timed, &TIMED_COURSE[..]),
            (c_fork, c_fork, &["--package=tickbench-c-fork"][..]),
        ] {
            run(self.command("cargo").args(["build", "--release"]).args(arguments))?;
            let built = self.target_dir.join(format!("release/{binary}{}", std::env::consts::EXE_SUFFIX));
            copy_if_changed(&built, &programs.join(name))?;
        }
        self.build_wasm("release", &COUNTING_COURSE)?;
        let built = self.target_dir.join(WASM_TARGET).join("release/course.wasm");
        fs::copy(built, self.target_dir.join("course-counting.wasm"))?;
        self.build_wasm(
            "release",
            &["--package=tickbench-lessons", "--bin=course", "--bin=demo", "--bin=crossing"],
        )?;
        // The lesson's loops are all in this one crate, so the others need not be built again with the flag.
        for (name, flags) in TUNING_BUILDS {
            run(self
                .wasm_command("cargo")
                .args([
                    "rustc",
                    "--release",
                    "--target",
                    WASM_TARGET,
                    "--package=tickbench-lessons",
                    "--bin=tuning",
                    "--",
                ])
                .args(flags))?;
            fs::copy(
                self.target_dir.join(WASM_TARGET).join("release/tuning.wasm"),
                self.target_dir.join(name),
            )?;
        }
        let flags = [flags_that_hide_paths(), vec![THREADS_FLAG.into(), "-Cstrip=debuginfo".into()]].concat();
        run(self.command("cargo").env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).args([
            "build",
            "--release",
            "--target",
            THREADS_TARGET,
            "--package=tickbench-lessons",
            "--bin=threads",
        ]))
    }

    fn build_page(&self, into: &Path) -> Result<()> {
        run(self
            .wasm_command("trunk")
            .env("NO_COLOR", "true")
            .args(["build", "--release", "--offline", "--log", "warn", "--dist"])
            .arg(into))
    }
}

/// A file that did not change keeps its date, so that the command, which embeds it, is not rebuilt for nothing.
fn copy_if_changed(from: &Path, to: &Path) -> Result<()> {
    let bytes = fs::read(from)?;
    if fs::read(to).ok().as_ref() != Some(&bytes) {
        fs::write(to, bytes)?;
    }
    Ok(())
}

/// Builds the site of the workspace at `root` into `dist`, and the course's native programs.
pub fn build(toolchain: &Toolchain, root: &Path, target_dir: &Path, dist: &Path) -> Result<()> {
    let builder = Builder { toolchain, root, target_dir };
    // trunk's --offline, which keeps it from downloading tools, also reaches cargo.
    run(builder.command("cargo").args(["fetch", "--quiet"]))?;
    let staged = target_dir.join("site");
    // Each of these has stretches that keep only one core busy.
    side_by_side(
        || {
            builder.build_wasm(
                "page",
                WORKER_MODULES.map(|(package, _)| ["--package", package]).as_flattened(),
            )?;
            builder.build_page(&staged)
        },
        || builder.build_course(),
    )?;
    for name in TUNING_BUILDS.map(|(name, _)| name).into_iter().chain(["course-counting.wasm"]) {
        fs::rename(target_dir.join(name), staged.join(name))?;
    }
    for (package, target) in WORKER_MODULES {
        run(builder
            .command("wasm-bindgen")
            .args([format!("--target={target}"), format!("--out-name={package}"), "--no-typescript".into()])
            .arg(format!("--out-dir={}", staged.display()))
            .arg(target_dir.join(WASM_TARGET).join("page").join(package.replace('-', "_") + ".wasm")))?;
    }
    for package in ["web", "snippets-module", "background", "typescript"] {
        pack(&staged.join(format!("tickbench-{package}_bg.wasm")))?;
    }
    for name in ["course.wasm", "demo.wasm"] {
        fs::copy(target_dir.join(WASM_TARGET).join("release").join(name), staged.join(name))?;
    }
    fs::copy(target_dir.join(THREADS_TARGET).join("release/threads.wasm"), staged.join("threads.wasm"))?;
    let crossing =
        bindgen::with_glue(toolchain, &target_dir.join(WASM_TARGET).join("release/crossing.wasm"))?;
    fs::write(staged.join("crossing.wasm"), crossing)?;
    join_fork_script(root, &staged)?;
    crate::scripts::bundle(root, &staged)?;
    fs::write(staged.join("course.json"), course::build(&root.join("crates/course/lessons"))?)?;

    let names_in = |dir: &Path| -> Result<Vec<String>> {
        fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    offline::list_files_for_runs(&staged, &names_in(&staged)?)?;
    let files = names_in(&staged)?;
    offline::stamp(&staged, &files)?;
    fs::create_dir_all(dist)?;
    for stale in names_in(dist)?.iter().filter(|name| !files.contains(name)) {
        fs::remove_file(dist.join(stale))?;
    }
    files.iter().try_for_each(|name| copy_if_changed(&staged.join(name), &dist.join(name)))
}

/// Replaces a module with the file that www/unpack.js reads.
fn pack(module: &Path) -> Result<()> {
    let mut options = XzOptions::with_preset(6);
    options.set_check_sum_type(CheckType::Crc32);
    let mut packer = XzWriter::new(Vec::new(), options)?;
    packer.write_all(&fs::read(module)?)?;
    fs::write(module.with_extension("wasm.xz"), packer.finish()?)?;
    Ok(fs::remove_file(module)?)
}

/// Writes an expression for the function that starts a fork. All else is inside it, so that a snippet
/// cannot name the harness.
fn join_fork_script(root: &Path, site: &Path) -> Result<()> {
    let glue = site.join("tickbench-worker.js");
    let mut text = format!("(() => {{{}", fs::read_to_string(&glue)?);
    for name in [
        "modules", "snippet", "wasi", "threads", "wasm", "c", "state", "steps", "loop", "output", "random",
        "idle", "start",
    ] {
        text += &fs::read_to_string(root.join(format!("www/fork/{name}.js")))?;
    }
    fs::remove_file(glue)?;
    Ok(fs::write(site.join("fork.js"), text + "return startFork; })()")?)
}
