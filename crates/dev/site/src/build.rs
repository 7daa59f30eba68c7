//! Builds what the command carries: the page by trunk, and its workers' modules and the course by plain cargo.

use crate::course::{self, Built};
use crate::offline;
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

/// The timing loop of a JavaScript fork.
const WORKER: &str = "tickbench-worker";
const PAGE: &str = "tickbench-web";
const ON_DEMAND: [&str; 5] = [
    "tickbench-figure",
    "tickbench-pictures-module",
    "tickbench-snippets-module",
    "tickbench-background",
    "tickbench-typescript",
];

/// How to build the page and what it loads on demand. Code that is timed is optimised alike in both.
#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    /// Optimised for size, to be published.
    Small,
    /// Soon built, and several times as large.
    Quick,
}

impl Site {
    /// Cargo's, for the page.
    fn profile(self) -> &'static str {
        match self {
            Site::Small => "page",
            Site::Quick => "quick",
        }
    }

    /// The worker is timed, so it is always optimised. `release` shares the course's dependencies.
    fn worker_profile(self) -> &'static str {
        match self {
            Site::Small => "page",
            Site::Quick => "release",
        }
    }

    fn rustflags(self) -> Vec<&'static str> {
        match self {
            Site::Small => LINKER_FLAGS.into(),
            Site::Quick => [&LINKER_FLAGS[..], &QUICK_FLAGS].concat(),
        }
    }

    fn xz_preset(self) -> u32 {
        match self {
            Site::Small => 6,
            Site::Quick => 0,
        }
    }
}

/// The first keeps a section that wasm-bindgen reads. Without the second, every index is padded to five bytes.
const LINKER_FLAGS: [&str; 2] =
    ["-Clink-arg=--keep-section=target_features", "-Clink-arg=--compress-relocations"];

/// wasm-bindgen takes longer over a larger module, and code that is not optimised needs more stack.
const QUICK_FLAGS: [&str; 2] = ["-Cstrip=symbols", "-Clink-arg=-zstack-size=8388608"];

/// The native programs: the course, the course that counts allocations, and the fork of C and C++ snippets.
const COURSE_PROGRAMS: [&str; 3] = ["course", "course-counting", "c-fork"];

/// What the command and the programs that it carries are linked for.
#[derive(Clone, Copy)]
pub enum NativeBuild {
    ThisMachine,
    /// Any Linux with this version of glibc or a later one. It needs cargo-zigbuild.
    ForGlibc {
        target: &'static str,
        version: &'static str,
    },
}

impl NativeBuild {
    pub fn cargo_subcommand(self) -> String {
        match self {
            NativeBuild::ThisMachine => "build".into(),
            NativeBuild::ForGlibc { target, version } => format!("zigbuild --target={target}.{version}"),
        }
    }

    /// The folder that holds cargo's `release` and `debug`.
    pub fn output_dir(self, target_dir: &Path) -> PathBuf {
        match self {
            NativeBuild::ThisMachine => target_dir.to_owned(),
            NativeBuild::ForGlibc { target, .. } => target_dir.join(target),
        }
    }

    /// Where [`build`] leaves the course's native programs, and the worker's module. They are always optimised, so a debug build of
    /// the command, which compiles in half the time, measures just as well.
    pub fn course_programs_dir(self, target_dir: &Path) -> PathBuf {
        self.output_dir(target_dir).join("course-programs")
    }
}

pub struct Builder<'a> {
    pub toolchain: &'a Toolchain,
    pub root: &'a Path,
    pub target_dir: &'a Path,
    pub native: NativeBuild,
}

impl Builder<'_> {
    /// `line` is a program and its arguments, with a space between them.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.toolchain.command(words.next().unwrap_or_default());
        command.args(words).current_dir(self.root).env("CARGO_TARGET_DIR", self.target_dir);
        command
    }

    fn wasm_command(&self, line: &str, rustflags: &[&str]) -> Command {
        let mut flags = flags_that_hide_paths();
        flags.extend(rustflags.iter().map(|flag| flag.to_string()));
        let mut command = self.command(line);
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        command
    }

    fn build_wasm(&self, arguments: &str) -> Result<()> {
        run(&mut self.wasm_command(&format!("cargo build --target={WASM_TARGET} {arguments}"), &LINKER_FLAGS))
    }

    /// Cargo gives both builds of the course one name, so each is copied before the other is made.
    fn build_course_programs(&self) -> Result<()> {
        let programs = self.native.course_programs_dir(self.target_dir);
        let release = self.native.output_dir(self.target_dir).join("release");
        fs::create_dir_all(&programs)?;
        let [timed, counting, c_fork] = COURSE_PROGRAMS;
        for (name, binary, arguments) in [
            (counting, timed, format!("{LESSONS} --bin=course {COUNTING}")),
            (timed, timed, format!("{LESSONS} --bin=course")),
            (c_fork, c_fork, "--release --package=tickbench-c-fork".into()),
        ] {
            run(&mut self.command(&format!("cargo {} {arguments}", self.native.cargo_subcommand())))?;
            let built = release.join(format!("{binary}{}", std::env::consts::EXE_SUFFIX));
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
            run(self.wasm_command(&for_tuning, &LINKER_FLAGS).args(flags))?;
            modules.push((name, read("tuning.wasm")?));
        }

        let for_threads = format!("cargo build --target={THREADS_TARGET} {LESSONS} --bin=threads");
        run(&mut self.wasm_command(&for_threads, &[THREADS_FLAG, "-Cstrip=debuginfo"]))?;
        modules.push(("threads.wasm", fs::read(built(THREADS_TARGET, "threads.wasm"))?));
        Ok(modules)
    }

    /// One cargo builds all of these, so that what they share is compiled once.
    fn compile(&self, profile: &str, rustflags: &[&str], packages: &[&str]) -> Result<()> {
        let line = format!("cargo build --target={WASM_TARGET} --profile={profile}");
        let packages = packages.iter().map(|package| format!("--package={package}"));
        run(self.wasm_command(&line, rustflags).args(packages))
    }

    fn compiled(&self, profile: &str, package: &str) -> PathBuf {
        self.target_dir.join(WASM_TARGET).join(profile).join(package.replace('-', "_") + ".wasm")
    }

    /// Writes a compiled package's module and its glue. `target` is wasm-bindgen's.
    fn bind(&self, profile: &str, package: &str, target: &str, into: &Path) -> Result<()> {
        run(self
            .command(&format!("wasm-bindgen --target={target} --out-name={package} --no-typescript"))
            .arg(format!("--out-dir={}", into.display()))
            .arg(self.compiled(profile, package)))
    }

    /// Returns their files. One that has not been compiled anew is left as it is.
    fn bind_and_pack_on_demand(&self, site: Site) -> Result<Vec<PathBuf>> {
        let folder = self.target_dir.join(WASM_TARGET).join(site.profile()).join("on-demand");
        let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified());
        let mut files = Vec::new();
        for package in ON_DEMAND {
            let module = folder.join(format!("{package}_bg.wasm"));
            let packed = module.with_extension("wasm.xz");
            let compiled_at = modified(&self.compiled(site.profile(), package))?;
            if !modified(&packed).is_ok_and(|packed_at| packed_at > compiled_at) {
                self.bind(site.profile(), package, "web", &folder)?;
                pack(&module, site)?;
            }
            files.extend([packed, folder.join(format!("{package}.js"))]);
        }
        Ok(files)
    }

    fn compile_page(&self, site: Site) -> Result<()> {
        // trunk asks cargo for the page alone, with fewer features. With LTO, that would link it a second time.
        let page: &[&str] = if site == Site::Small { &[] } else { &[PAGE] };
        self.compile(site.profile(), &site.rustflags(), &[page, &ON_DEMAND[..]].concat())
    }

    /// trunk runs cargo for the page.
    fn assemble_page(&self, site: Site, into: &Path) -> Result<()> {
        let profile = site.profile();
        let line = format!("trunk build --release --offline --log warn --cargo-profile {profile} --dist");
        let mut trunk = self.wasm_command(&line, &site.rustflags());
        trunk.arg(into).env("NO_COLOR", "true");
        let on_demand = side_by_side(
            || run(&mut trunk).and_then(|()| pack(&into.join(format!("{PAGE}_bg.wasm")), site)),
            || self.bind_and_pack_on_demand(site),
        )?;
        for file in on_demand {
            fs::copy(&file, into.join(file.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }

    /// Returns the course's modules.
    fn build_timed_code(&self, site: Site) -> Result<Vec<(&'static str, Vec<u8>)>> {
        self.compile(site.worker_profile(), &LINKER_FLAGS, &[WORKER])?;
        self.build_course_programs()?;
        self.build_course_modules()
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

/// Builds the site into `dist`, and the course's native programs.
pub fn build(builder: &Builder, site: Site, dist: &Path) -> Result<()> {
    let Builder { root, target_dir, .. } = builder;
    // trunk's --offline, which keeps it from downloading tools, also reaches cargo.
    run(&mut builder.command("cargo fetch --quiet"))?;
    // Compiling the page takes no tools, so the cores are busy while those arrive.
    let (toolchain, course_modules) = side_by_side(
        || builder.compile_page(site),
        || {
            let toolchain = crate::with_tools(builder.toolchain.clone())?;
            let modules = Builder { toolchain: &toolchain, ..*builder }.build_timed_code(site)?;
            Ok((toolchain, modules))
        },
    )?;
    let (builder, staged) = (Builder { toolchain: &toolchain, ..*builder }, target_dir.join("site"));
    builder.assemble_page(site, &staged)?;
    for (name, bytes) in course_modules {
        fs::write(staged.join(name), bytes)?;
    }
    builder.bind(site.worker_profile(), WORKER, "no-modules", &staged)?;
    let worker = staged.join(format!("{WORKER}_bg.wasm"));
    copy_if_changed(&worker, &builder.native.course_programs_dir(target_dir).join("worker"))?;
    pack(&worker, site)?;
    join_fork_script(root, &staged)?;
    crate::scripts::bundle(root, &staged)?;
    let Built { course, text, pictures } = course::build(&root.join("crates/course/lessons"))?;
    for (name, json) in
        [("course.json", course), ("course-text.json", text), ("course-pictures.json", pictures)]
    {
        fs::write(staged.join(name), json)?;
    }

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
fn pack(module: &Path, site: Site) -> Result<()> {
    let mut options = XzOptions::with_preset(site.xz_preset());
    options.set_check_sum_type(CheckType::Crc32);
    // Wasm is not aligned, so a byte is better told by the one before it than by its position.
    (options.lzma_options.pb, options.lzma_options.lc) = (0, 4);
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
        "modules",
        "snippet",
        "wasi",
        "threads",
        "wasm",
        "c",
        "registered",
        "state",
        "steps",
        "loop",
        "output",
        "random",
        "idle",
        "files",
        "cold",
        "start",
    ] {
        text += &fs::read_to_string(root.join(format!("www/fork/{name}.js")))?;
    }
    fs::remove_file(glue)?;
    Ok(fs::write(site.join("fork.js"), text + "return startFork; })()")?)
}
