//! One run of cargo, in the user's folder and under their configuration, and what came of it.

pub mod config;
pub mod private_paths;
pub mod rustflags;
mod temp_dir;

use crate::allocator::Allocator;
use crate::layouts::Linker;
use crate::origin::SuiteRequest;
use crate::product::{Needs, Program};
use crate::switches::Switches;
use anyhow::{Context, Result};
use cargo_metadata::cargo_platform::Cfg;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, CompilerMessage, Message, Metadata, MetadataCommand};
use config::CargoConfig;
use private_paths::PrivatePaths;
use rustflags::{Rustflags, WASM_TARGETS};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, ChildStdout, Command};
use tickbench_installer::{THREADS_FLAG, Toolchain, WASM_TARGET, bindgen};
use tickbench_model::wasi::WasmTarget;
use tickbench_os::{process, say};

/// The compiler refused. It has already said why on stderr, unless the build was quiet.
#[derive(Debug, thiserror::Error)]
#[error("the build failed")]
pub struct CompileErrors(pub Vec<Diagnostic>);

/// Cargo as it runs in one folder.
pub struct Cargo {
    toolchain: Toolchain,
    dir: PathBuf,
    pub config: CargoConfig,
    host: String,
    /// By triple, if the configuration asks about them.
    cfgs: BTreeMap<String, Vec<Cfg>>,
    pub compiler: String,
}

/// A suite is timed in one build, and its allocations are counted in another. Even an idle counting allocator slowed
/// wasm by 5 to 8%.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Timing,
    CountingAllocations,
    /// A library as JavaScript's callers get it, with nothing of ours in it.
    Shipping,
}

/// What to build, and how.
pub struct BuildSpec<'a> {
    pub manifest: &'a Path,
    pub target_dir: &'a Path,
    /// `release` or `bench`.
    pub profile: &'a str,
    /// Cargo's arguments that choose packages, targets and features.
    pub arguments: Vec<String>,
    /// Nothing, for a native build.
    pub wasm: Option<WasmTarget>,
    pub purpose: Purpose,
    pub switches: &'a Switches,
    pub request: &'a SuiteRequest,
    pub private_paths: &'a PrivatePaths,
    /// The crates that may use unstable features, such as `test`, on stable Rust.
    pub unstable_crates: &'a [String],
    /// Keep the compiler's messages off stderr, because the caller rewrites them.
    pub is_quiet: bool,
}

fn locks_getrandom(manifest: &Path) -> bool {
    std::fs::read_to_string(manifest.with_file_name("Cargo.lock"))
        .is_ok_and(|lock| lock.contains("\"getrandom\""))
}

impl BuildSpec<'_> {
    /// Otherwise it has the flags of a suite, and shares what cargo has built for that.
    fn keeps_own_randomness(&self) -> bool {
        self.purpose == Purpose::Shipping && locks_getrandom(self.manifest)
    }

    /// The counts are the same with any allocator, and the build that counts has its own.
    pub fn allocator_of(
        switches: &Switches,
        wasm: Option<WasmTarget>,
        purpose: Purpose,
    ) -> Result<Option<&'static Allocator>> {
        let allocator =
            switches.allocator().filter(|_| wasm.is_some() && purpose != Purpose::CountingAllocations);
        anyhow::ensure!(
            allocator.is_none() || wasm != Some(WasmTarget::WasiWithThreads),
            "that allocator serves only one thread, and this is built with threads"
        );
        Ok(allocator)
    }
}

#[derive(Default)]
pub struct Compiled {
    pub is_success: bool,
    pub artifacts: Vec<Artifact>,
    pub errors: Vec<CompilerMessage>,
    /// Where build scripts have put libraries.
    library_dirs: Vec<PathBuf>,
    /// The first error that cargo itself reported.
    cargos_error: Option<String>,
    /// Set if cargo used this program as its linker.
    linker: Option<Linker>,
}

impl Cargo {
    /// The compiler that builds for wasm also builds natively, so that targets compare fairly.
    /// For a revision that was written out, `working_dir` is the same folder in the working tree.
    pub fn in_dir(dir: &Path, working_dir: &Path, needs: Needs) -> Result<Cargo> {
        // If no compiler has the wasm target, the user's own gets it when it is needed.
        let mut toolchain = needs.wasm.then(|| Toolchain::find_in(dir).ok()).flatten().unwrap_or_default();
        if working_dir != dir {
            toolchain.follow_override_of(working_dir);
        }
        let printed = toolchain.command("rustc").current_dir(dir).arg("-vV").output();
        let printed =
            String::from_utf8(printed.context("cannot run rustc: install Rust to build this")?.stdout)?;
        let field = |name: &str| printed.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        let mut cargo = Cargo {
            toolchain,
            dir: dir.to_owned(),
            config: CargoConfig::load(dir, field("release: "))?,
            host: field("host: ").into(),
            cfgs: BTreeMap::new(),
            compiler: printed.lines().next().unwrap_or_default().into(),
        };
        if cargo.config.has_cfg_tables() {
            let wasm = WASM_TARGETS.map(|target| target.triple().to_owned());
            for triple in wasm.into_iter().filter(|_| needs.wasm).chain([cargo.native_triple()]) {
                cargo.cfgs.insert(triple.clone(), cargo.ask_for_cfgs(&triple));
            }
        }
        Ok(cargo)
    }

    /// As in cargo, a `cfg(…)` table sees what the flags from other places turn on.
    fn ask_for_cfgs(&self, triple: &str) -> Vec<Cfg> {
        let flags = self.config.rustflags(triple, &[]);
        let mut arguments = vec!["--print", "cfg", "--target", triple];
        arguments.extend(flags.iter().map(String::as_str));
        let printed = self.toolchain.output_in(&self.dir, "rustc", &arguments).unwrap_or_default();
        printed.lines().filter_map(|line| line.parse().ok()).collect()
    }

    fn cfgs(&self, triple: &str) -> &[Cfg] {
        self.cfgs.get(triple).map_or(&[], Vec::as_slice)
    }

    fn native_triple(&self) -> String {
        self.config.build_target().unwrap_or(self.host.clone())
    }

    fn command(&self, subcommand: &str, manifest: &Path) -> Command {
        let mut command = self.toolchain.command("cargo");
        command.current_dir(&self.dir).arg(subcommand).arg("--manifest-path").arg(manifest);
        command
    }

    /// What a quick subcommand prints.
    pub fn output(&self, subcommand: &str, manifest: &Path, arguments: &[&str]) -> Result<String> {
        let output =
            self.command(subcommand, manifest).args(arguments).output().context("cannot run cargo")?;
        let said = String::from_utf8_lossy(&output.stderr);
        anyhow::ensure!(
            output.status.success(),
            "cargo cannot read {}:\n{}",
            self.dir.display(),
            said.trim_end()
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The members of the workspace that its folder is in.
    pub fn metadata(&self) -> Result<Metadata> {
        let arguments = ["--format-version", "1", "--no-deps"];
        Ok(MetadataCommand::parse(self.output("metadata", &self.dir.join("Cargo.toml"), &arguments)?)?)
    }

    /// The flags that the user's configuration and environment give the compiler, less those that a switch replaces.
    pub fn rustflags(&self, wasm: Option<WasmTarget>, switches: &Switches) -> Rustflags {
        let configured = |triple: &str| Rustflags::of(self.config.rustflags(triple, self.cfgs(triple)));
        let in_tables =
            |target: WasmTarget| self.config.rustflags_in_tables(target.triple(), self.cfgs(target.triple()));
        let mut flags = match wasm.map(|chosen| rustflags::source_for(chosen, &WASM_TARGETS.map(in_tables))) {
            None => configured(&self.native_triple()),
            Some(source) if Some(source) == wasm => configured(source.triple()),
            Some(source) => configured(source.triple()).portable(),
        };
        switches.profile().iter().for_each(|(key, _)| flags.remove(key));
        flags
    }

    /// From 0.4 on, getrandom's feature `wasm_js` is a choice of backend, and does not compile beside ours.
    fn gets_randomness_from_javascript(&self, manifest: &Path) -> bool {
        let arguments = ["--workspace", "--target", WASM_TARGET, "--prefix", "none", "--format", "{p} {f}"];
        let has_chosen = |line: &str| {
            line.starts_with("getrandom v") && !line.starts_with("getrandom v0.3") && line.contains("wasm_js")
        };
        locks_getrandom(manifest)
            && self.output("tree", manifest, &arguments).is_ok_and(|tree| tree.lines().any(has_chosen))
    }

    /// The user's flags followed by ours. Cargo reads flags from one place only, so we must join them.
    fn wasm_rustflags(&self, target: WasmTarget, spec: &BuildSpec) -> Vec<String> {
        let Rustflags(mut flags) = self.rustflags(Some(target), spec.switches);
        if target == WasmTarget::WasiWithThreads {
            flags.push(THREADS_FLAG.into());
        }
        if target != WasmTarget::Plain {
            // Without this, tokio refuses to compile more than its core for any wasm.
            flags.push("--cfg=tokio_unstable".into());
        } else if !flags.iter().any(|flag| flag.contains("getrandom_backend"))
            && !spec.keeps_own_randomness()
            && !self.gets_randomness_from_javascript(spec.manifest)
        {
            flags.extend(["--cfg=getrandom_backend=\"custom\"".into(), "--cfg=tickbench_getrandom".into()]);
        }
        // Debug information changes no code and multiplies the module's size. Names are needed to show code.
        flags.extend(["-Cdebuginfo=0".into(), "-Cstrip=debuginfo".into()]);
        // Otherwise every index is padded to five bytes.
        flags.push("-Clink-arg=--compress-relocations".into());
        flags.extend(spec.switches.wasm_rustflag());
        flags.extend(spec.private_paths.rustflags());
        flags
    }

    pub fn build(&self, spec: &BuildSpec) -> Result<Compiled> {
        let mut command = self.command("build", spec.manifest);
        command
            .args(["--keep-going", "--message-format", "json", "--profile", spec.profile])
            .args(&spec.arguments);
        command.args(spec.is_quiet.then_some("--quiet"));
        let (mut target_dir, mut linker) = (spec.target_dir.to_owned(), None);
        for (key, value) in spec.switches.profile() {
            command
                .env(format!("CARGO_PROFILE_{}_{key}", spec.profile).to_uppercase().replace('-', "_"), value);
        }
        // Cargo keeps builds with other profiles side by side, but not those with other flags.
        if spec.wasm.is_some() {
            target_dir.extend(spec.switches.target_features());
            target_dir.extend(spec.keeps_own_randomness().then_some("shipped"));
        }
        let mut flags = match spec.wasm {
            Some(target) => self.wasm_rustflags(target, spec),
            None => self.rustflags(None, spec.switches).0,
        };
        // Cargo caps the lints of a harness from a registry, but ours is a path dependency. Lints change no code.
        flags.push("--cap-lints=warn".into());
        if let Some(target) = spec.wasm {
            self.toolchain.need_target(target.triple(), &self.dir)?;
            command.args(["--target", target.triple()]);
            if let Some(symbol) = self.temp_dir_symbol(target) {
                flags.extend(temp_dir::rustflags(&symbol));
                command.env(temp_dir::SYMBOL_VARIABLE, symbol);
            }
        } else if spec.request.is_for_profile {
            flags.extend(["-Cforce-frame-pointers=yes", "-Cdebuginfo=1", "-Cstrip=none"].map(String::from));
            target_dir.push("profiled");
        } else if spec.request.varies_layouts {
            // Another linker makes cargo build everything again.
            target_dir.push("layouts");
            let host = &self.host;
            let program = self.config.linker(host, self.cfgs(host)).unwrap_or("cc".into());
            let library_dir = self.toolchain.library_dir(host, &self.dir).unwrap_or_default();
            let lld_dir = library_dir.with_file_name("bin").join("gcc-ld");
            let ours = Linker { program, lld_dir: Some(lld_dir), recipes_dir: target_dir.join("recipes") };
            ours.stand_in_for(&mut command, host)?;
            linker = Some(ours).filter(|_| spec.purpose == Purpose::Timing);
        }
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        if !spec.unstable_crates.is_empty() && std::env::var_os("RUSTC_BOOTSTRAP").is_none() {
            command.env("RUSTC_BOOTSTRAP", spec.unstable_crates.join(","));
        }
        // In a build folder that the user shares, cargo would take the two sides of a comparison for one.
        command.arg("--target-dir").arg(&target_dir).env("CARGO_BUILD_BUILD_DIR", &target_dir);
        Ok(Compiled { linker, ..collect(command, spec)? })
    }

    fn temp_dir_symbol(&self, target: WasmTarget) -> Option<String> {
        if target == WasmTarget::Plain {
            return None;
        }
        temp_dir::symbol_in(&self.toolchain.library_dir(target.triple(), &self.dir)?)
    }

    /// A private copy of a built program, with the variables that cargo would run it with.
    pub fn program(&self, built: &Path, compiled: &Compiled, copies_dir: &Path) -> Result<Program> {
        anyhow::ensure!(
            built.extension().is_none_or(|ending| ending != "wasm"),
            "its configuration builds it for wasm only"
        );
        let mut variables = self.config.program_variables();
        if !compiled.library_dirs.is_empty() {
            let name = match std::env::consts::OS {
                "windows" => "PATH",
                "macos" => "DYLD_FALLBACK_LIBRARY_PATH",
                _ => "LD_LIBRARY_PATH",
            };
            let inherited = std::env::var_os(name).unwrap_or_default();
            let dirs = compiled.library_dirs.iter().cloned().chain(std::env::split_paths(&inherited));
            variables.push((name.into(), std::env::join_paths(dirs.filter(|dir| dir.is_absolute()))?));
        }
        let program = Program {
            path: built.to_owned(),
            layouts: compiled.linker.as_ref().and_then(|linker| linker.layouts_of(built)),
            variables,
            compiler: self.compiler.clone(),
            ..Program::default()
        };
        program.copied_into(copies_dir)
    }

    /// Writes a built library into `dir` as a package that JavaScript imports.
    pub fn package(&self, built: &Path, dir: &Path) -> Result<bindgen::Package> {
        bindgen::package(&self.toolchain, built, dir)
    }

    /// A built module, with its JavaScript if it uses wasm-bindgen.
    pub fn module(&self, built: &Path, private_paths: &PrivatePaths) -> Result<Vec<u8>> {
        let mut module = bindgen::with_glue(&self.toolchain, built)?;
        private_paths.hide_in(&mut module);
        Ok(module)
    }
}

fn is_progress(line: &str) -> bool {
    let line = console::strip_ansi_codes(line);
    let verbs = ["Blocking", "Compiling", "Downloaded", "Downloading", "Finished", "Updating"];
    line.starts_with(' ') && line.split_whitespace().next().is_some_and(|word| verbs.contains(&word))
}

fn collect(mut command: Command, spec: &BuildSpec) -> Result<Compiled> {
    // A suite whose dependency has an allocator cannot be built to count, and its result says so.
    let is_silent = spec.purpose == Purpose::CountingAllocations || spec.request.is_quiet;
    // What does not build for wasm is left out or tried for another target, so it is named in one line as a cause.
    let is_wasm = spec.wasm.is_some();
    let shows_errors = !(spec.is_quiet || is_silent || is_wasm);
    command.env("CARGO_TERM_COLOR", if std::io::stderr().is_terminal() { "always" } else { "never" });
    let read = |stdout, stderr| {
        let is_shown = move |line: &str| !is_silent && (!is_wasm || is_progress(line));
        let relay = std::thread::spawn(move || relay(stderr, is_shown));
        let compiled = read_messages(stdout, shows_errors);
        compiled.map(|compiled| Compiled { cargos_error: relay.join().unwrap_or_default(), ..compiled })
    };
    let (status, compiled) = process::read_until(command, spec.request.deadline, read)
        .context("cannot run cargo: install Rust to build this")?;
    anyhow::ensure!(status.code().is_some(), "the build was stopped");
    Ok(Compiled { is_success: status.success(), ..compiled? })
}

/// Passes on cargo's own messages, and returns its first error.
fn relay(stderr: ChildStderr, is_shown: impl Fn(&str) -> bool) -> Option<String> {
    let mut first_error = None;
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let plain = console::strip_ansi_codes(&line);
        // These are about our copy of the lock file, and would alarm whoever takes it for their own.
        let is_about_lock =
            ["Adding ", "Locking ", "Removing "].iter().any(|word| plain.trim_start().starts_with(word));
        if is_shown(&line) && !is_about_lock {
            say!("{line}");
        }
        first_error = first_error.or(plain.strip_prefix("error: ").map(str::to_owned));
    }
    first_error
}

fn read_messages(stdout: ChildStdout, shows_errors: bool) -> Result<Compiled> {
    let mut compiled = Compiled::default();
    for message in Message::parse_stream(BufReader::new(stdout)) {
        match message? {
            Message::CompilerArtifact(artifact) => compiled.artifacts.push(artifact),
            Message::BuildScriptExecuted(script) => {
                let dirs = script.linked_paths.iter().filter_map(|path| path.as_str().rsplit('=').next());
                compiled
                    .library_dirs
                    .extend(dirs.filter(|dir| dir.starts_with(script.out_dir.as_str())).map(PathBuf::from));
            }
            Message::CompilerMessage(said) if said.message.level == DiagnosticLevel::Error => {
                if shows_errors {
                    say!("{}", said.message.rendered.as_deref().unwrap_or_default().trim_end());
                }
                compiled.errors.push(said);
            }
            _ => {}
        }
    }
    Ok(compiled)
}

impl Compiled {
    /// The first that was built.
    pub fn executable(&self) -> Option<PathBuf> {
        self.artifacts.iter().find_map(|artifact| Some(artifact.executable.clone()?.into()))
    }

    /// Why a target was not built: its own first error, or else the first error in a dependency.
    pub fn cause(&self, is_own: impl Fn(&CompilerMessage) -> bool) -> String {
        let words = |error: &CompilerMessage| {
            let place = error.message.spans.iter().find(|span| span.is_primary);
            let place =
                place.map(|span| format!(" ({}:{})", span.file_name, span.line_start)).unwrap_or_default();
            format!("{}{place}", error.message.message.lines().next().unwrap_or_default())
        };
        let of_dependency = self.errors.iter().find(|error| !error.target.is_bench());
        match (self.errors.iter().find(|error| is_own(error)), of_dependency) {
            (Some(error), _) => words(error),
            (None, Some(error)) => format!("in {}, {}", error.target.name, words(error)),
            (None, None) => self.cargos_error.clone().unwrap_or_default(),
        }
    }

    /// The errors in the user's own packages, as the compiler prints them.
    pub fn own_errors(&self) -> impl Iterator<Item = &str> {
        let own = self.errors.iter().filter(|error| error.package_id.repr.starts_with("path+"));
        own.filter_map(|error| Some(error.message.rendered.as_deref()?.trim_end()))
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.errors.iter().map(|error| error.message.clone())
    }
}
