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

const LESSONS: &str = "--release --package=tickbench-lessons";
const COUNTING: &str = "--features=count-allocations";

/// Each with its flags for the compiler.
const TUNING_BUILDS: [(&str, &[&str]); 2] =
    [("tuning.wasm", &[]), ("tuning-simd128.wasm", &["-Ctarget-feature=+simd128"])];

/// Each with wasm-bindgen's target. They share most of their dependencies, which one cargo builds once.
const WORKER_MODULES: [(&str, &str); 4] = [
    ("tickbench-worker", "no-modules"),
    ("tickbench-snippets-module", "web"),
    ("tickbench-background", "web"),
    ("tickbench-typescript", "web"),
];

/// The first keeps a section that wasm-bindgen reads. Without the second, every index is padded to five bytes.
const LINKER_FLAGS: [&str; 2] =
    ["-Clink-arg=--keep-section=target_features", "-Clink-arg=--compress-relocations"];

/// The native programs: the course, the course that counts allocations, and the fork of C and C++ snippets.
pub const COURSE_PROGRAMS: [&str; 3] = ["course", "course-counting", "c-fork"];

/// Where [`build`] leaves the course's native programs. They are always optimised, so a debug build of the command,
/// which compiles in half the time, measures just as well.
pub fn course_programs_dir(target_dir: &Path) -> PathBuf {
    target_dir.join("course-programs")
}

struct Builder<'a> {
    toolchain: &'a Toolchain,
    root: &'a Path,
    target_dir: &'a Path,
}

impl Builder<'_> {
    /// `line` is a program and its arguments, with a space between them.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.toolchain.command(words.next().unwrap_or_default());
        command.args(words).current_dir(self.root).env("CARGO_TARGET_DIR", self.target_dir);
        command
    }

    fn wasm_command(&self, line: &str, rustflags: [&str; 2]) -> Command {
        let flags = [flags_that_hide_paths(), rustflags.map(String::from).into()].concat();
        let mut command = self.command(line);
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        command
    }

    fn build_wasm(&self, arguments: &str) -> Result<()> {
        run(&mut self.wasm_command(&format!("cargo build --target={WASM_TARGET} {arguments}"), LINKER_FLAGS))
    }

    /// Cargo gives both builds of the course one name, so each is copied before the other is made.
    fn build_course_programs(&self) -> Result<()> {
        let programs = course_programs_dir(self.target_dir);
        fs::create_dir_all(&programs)?;
        let [timed, counting, c_fork] = COURSE_PROGRAMS;
        for (name, binary, arguments) in [
            (counting, timed, format!("{LESSONS} --bin=course {COUNTING}")),
            (timed, timed, format!("{LESSONS} --bin=course")),
            (c_fork, c_fork, "--release --package=tickbench-c-fork".into()),
        ] {
            run(&mut self.command(&format!("cargo build {arguments}")))?;
            let built = self.target_dir.join(format!("release/{binary}{}", std::env::consts::EXE_SUFFIX));
            copy_if_changed(&built, &programs.join(name))?;
        }
        Ok(())
    }

    /// Returns each with its name in the site.
    fn build_course_modules(&self) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let built = |target: &str, name: &str| self.target_dir.join(target).join("release").join(name);
        let read = |name: &str| fs::read(built(WASM_TARGET, name));
        self.build_wasm(&format!("{LESSONS} --bin=course {COUNTING}"))?;
        let mut modules = vec![("course-counting.wasm", read("course.wasm")?)];

        self.build_wasm(&format!("{LESSONS} --bin=course --bin=demo --bin=crossing"))?;
        let crossing = bindgen::with_glue(self.toolchain, &built(WASM_TARGET, "crossing.wasm"))?;
        modules.push(("course.wasm", read("course.wasm")?));
        modules.push(("demo.wasm", read("demo.wasm")?));
        modules.push(("crossing.wasm", crossing));

        // The lesson's loops are all in this one crate, so the others need not be built again with the flag.
        let for_tuning = format!("cargo rustc --target={WASM_TARGET} {LESSONS} --bin=tuning --");
        for (name, flags) in TUNING_BUILDS {
            run(self.wasm_command(&for_tuning, LINKER_FLAGS).args(flags))?;
            modules.push((name, read("tuning.wasm")?));
        }

        let for_threads = format!("cargo build --target={THREADS_TARGET} {LESSONS} --bin=threads");
        run(&mut self.wasm_command(&for_threads, [THREADS_FLAG, "-Cstrip=debuginfo"]))?;
        modules.push(("threads.wasm", fs::read(built(THREADS_TARGET, "threads.wasm"))?));
        Ok(modules)
    }

    fn build_page(&self, into: &Path) -> Result<()> {
        let packages = WORKER_MODULES.map(|(package, _)| format!("--package={package}"));
        self.build_wasm(&format!("--profile=page {}", packages.join(" ")))?;
        let mut trunk = self.wasm_command("trunk build --release --offline --log warn --dist", LINKER_FLAGS);
        run(trunk.arg(into).env("NO_COLOR", "true"))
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
    run(&mut builder.command("cargo fetch --quiet"))?;
    let staged = target_dir.join("site");
    // Each of the two often keeps only one core busy.
    let course_modules = side_by_side(
        || builder.build_page(&staged),
        || builder.build_course_programs().and_then(|()| builder.build_course_modules()),
    )?;
    for (name, bytes) in course_modules {
        fs::write(staged.join(name), bytes)?;
    }
    for (package, target) in WORKER_MODULES {
        run(builder
            .command(&format!("wasm-bindgen --target={target} --out-name={package} --no-typescript"))
            .arg(format!("--out-dir={}", staged.display()))
            .arg(target_dir.join(WASM_TARGET).join("page").join(package.replace('-', "_") + ".wasm")))?;
    }
    for package in ["web", "snippets-module", "background", "typescript"] {
        pack(&staged.join(format!("tickbench-{package}_bg.wasm")))?;
    }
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

/// Replaces a module with the file that www/unpack.js reads. xz is a quarter smaller than gzip, which is all that
/// many static hosts offer.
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
        "idle", "files", "cold", "start",
    ] {
        text += &fs::read_to_string(root.join(format!("www/fork/{name}.js")))?;
    }
    fs::remove_file(glue)?;
    Ok(fs::write(site.join("fork.js"), text + "return startFork; })()")?)
}
