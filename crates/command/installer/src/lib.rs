//! Internal: finds or installs the compilers and tools that builds need. The site's build uses it, and so does the
//! command, which compiles users' suites.
//!
//! ```
//! assert!(tickbench_installer::cache_dir().ends_with("tickbench"));
//! ```

pub mod bindgen;

use anyhow::{Context, Result, ensure};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// What suites and the page are built for.
pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// What Rust that starts threads is built for, and the flag that tells our library so.
pub const THREADS_TARGET: &str = "wasm32-wasip1-threads";
pub const THREADS_FLAG: &str = "--cfg=tickbench_threads";
const CONDA_RUST: &str = "1.96.0";
/// Must equal the version of the crate in the workspace's Cargo.toml.
pub const WASM_BINDGEN: &str = "0.2.130";

pub static CRC_32: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// Where tools and scratch builds are kept between runs.
pub fn cache_dir() -> PathBuf {
    env::var_os("TICKBENCH_CACHE")
        .map_or_else(|| dirs::cache_dir().unwrap_or_else(env::temp_dir).join("tickbench"), PathBuf::from)
}

/// Where cargo keeps what it downloads.
pub fn cargo_home() -> PathBuf {
    env::var_os("CARGO_HOME")
        .map_or_else(|| dirs::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from)
}

/// Modules travel in links, and their panic messages would otherwise name the sender's folders.
pub fn flags_that_hide_paths() -> Vec<String> {
    let home = dirs::home_dir().unwrap_or_default();
    let registries = cargo_home().join("registry/src");
    let mut registries: Vec<PathBuf> =
        registries.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    registries.sort();
    // The last flag that fits wins.
    let prefixes = [(home, "~"), (cache_dir(), "tickbench")]
        .into_iter()
        .chain(registries.into_iter().map(|dir| (dir, "crates")));
    prefixes
        .filter(|(dir, _)| dir.is_absolute())
        .map(|(dir, name)| format!("--remap-path-prefix={}={name}", dir.display()))
        .collect()
}

/// Runs a command to its end. Its output goes to stderr, so that our stdout holds only results.
pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    let status =
        command.stdout(std::io::stderr()).status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// Waits for both, and fails if either does. Returns what the side job made.
pub fn side_by_side<T: Send>(
    main_job: impl FnOnce() -> Result<()>,
    side_job: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    std::thread::scope(|scope| {
        let side_job = scope.spawn(side_job);
        main_job()?;
        side_job.join().expect("running programs does not panic")
    })
}

/// Folders that go before the user's PATH.
#[derive(Clone, Debug, Default)]
pub struct Toolchain {
    bin_dirs: Vec<PathBuf>,
    /// The toolchain that rustup is to use, whatever the folder.
    rustup_name: Option<String>,
}

fn conda_prefix() -> PathBuf {
    cache_dir().join(format!("toolchain-{CONDA_RUST}"))
}

fn conda_rust(targets: &[&str]) -> Vec<String> {
    let libraries = targets.iter().map(|target| format!("rust-std-{target}={CONDA_RUST}"));
    [format!("rust={CONDA_RUST}")].into_iter().chain(libraries).collect()
}

pub fn how_to_get_wasm() -> String {
    format!(
        "the Rust compiler here cannot build for wasm. Add the target with\n    rustup target add {WASM_TARGET}\n\
         or, where rustup cannot, with\n    micromamba create -y -p {} -c conda-forge {}",
        conda_prefix().display(),
        conda_rust(&[WASM_TARGET]).join(" ")
    )
}

impl Toolchain {
    fn of_conda() -> Toolchain {
        Toolchain { bin_dirs: vec![conda_prefix().join("bin")], ..Toolchain::default() }
    }

    /// If `rustup override` has chosen a toolchain for this folder, uses that one in every folder.
    pub fn follow_override_of(&mut self, dir: &Path) {
        let shown = self.output_in(dir, "rustup", &["show", "active-toolchain"]).unwrap_or_default();
        self.rustup_name =
            shown.split_whitespace().next().filter(|_| shown.contains("directory override")).map(Into::into);
    }

    /// A compiler that can build for wasm: the user's own, or else the one in the cache. A toolchain file in `dir`
    /// or above it rules out the second.
    pub fn find_in(dir: &Path) -> Result<Toolchain> {
        let is_pinned = dir
            .ancestors()
            .any(|dir| ["rust-toolchain", "rust-toolchain.toml"].iter().any(|name| dir.join(name).exists()));
        let ours = (!is_pinned).then(Toolchain::of_conda);
        let mut candidates = [Toolchain::default()].into_iter().chain(ours);
        candidates.find(|toolchain| toolchain.has_target(WASM_TARGET, dir)).with_context(how_to_get_wasm)
    }

    /// Adds a target to this compiler, as seen from a folder, unless it has it.
    pub fn need_target(&self, target: &str, dir: &Path) -> Result<()> {
        if self.has_target(target, dir) {
            return Ok(());
        }
        eprintln!("Adding Rust's target {target}, once");
        let added = if self.bin_dirs.contains(&conda_prefix().join("bin")) {
            micromamba("install", &conda_prefix(), &conda_rust(&[target]))
        } else {
            run(self.command("rustup").current_dir(dir).args(["target", "add", target]))
        };
        added.with_context(|| format!("the Rust compiler here lacks the target {target}"))
    }

    /// A compiler for all of these targets, installed if there is none.
    pub fn with_targets(targets: &[&str]) -> Result<Toolchain> {
        let (own, ours) = (Toolchain::default(), Toolchain::of_conda());
        let has_all =
            |toolchain: &&Toolchain| targets.iter().all(|target| toolchain.has_target(target, ".".as_ref()));
        if let Some(found) = [&own, &ours].into_iter().find(has_all) {
            return Ok(found.clone());
        }
        eprintln!("Adding {} with rustup", targets.join(", "));
        if run(Command::new("rustup").args(["target", "add"]).args(targets)).is_ok() {
            return Ok(own);
        }
        conda_create(&conda_prefix(), &conda_rust(targets)).map(|()| ours)
    }

    /// Puts one version of a program on this toolchain's PATH, built by cargo if it is not there.
    pub fn need_from_cargo(&mut self, program: &str, version: &str) -> Result<()> {
        let root = self.add_cached(&format!("{program}-{version}"));
        if self.has_version(program, version) {
            return Ok(());
        }
        eprintln!("Installing {program} {version} into {} (a few minutes, once)", root.display());
        let arguments = ["install", program, "--version", version, "--locked", "--force", "--root"];
        run(self.command("cargo").args(arguments).arg(&root))
    }

    /// Puts a program on this toolchain's PATH. If no version of it is there, this one comes from conda-forge.
    pub fn need_from_conda(&mut self, program: &str, version: &str) -> Result<()> {
        let prefix = self.add_cached(&format!("{program}-{version}"));
        match self.which(program) {
            Some(_) => Ok(()),
            None => conda_create(&prefix, &[format!("{program}={version}")]),
        }
    }

    /// Puts the `bin` of a folder in the cache before all others, and returns that folder.
    pub fn add_cached(&mut self, name: &str) -> PathBuf {
        let prefix = cache_dir().join(name);
        self.add_bin_dir(prefix.join("bin"));
        prefix
    }

    /// Puts a folder before all others.
    pub fn add_bin_dir(&mut self, dir: PathBuf) {
        self.bin_dirs.insert(0, dir);
    }

    fn path(&self) -> std::ffi::OsString {
        let inherited = env::var_os("PATH").unwrap_or_default();
        env::join_paths(self.bin_dirs.iter().cloned().chain(env::split_paths(&inherited)))
            .unwrap_or(inherited)
    }

    /// Finds a program on this toolchain's PATH.
    pub fn which(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_in(program, Some(self.path()), ".").ok()
    }

    /// A command that has this toolchain's PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let chosen_rustc = env::var_os("RUSTC").filter(|_| program.as_ref() == "rustc");
        let program = chosen_rustc.unwrap_or(program.as_ref().into());
        let mut command = Command::new(self.which(&program).unwrap_or_else(|| program.into()));
        command.env("PATH", self.path());
        command.envs(self.rustup_name.iter().map(|name| ("RUSTUP_TOOLCHAIN", name)));
        // A cargo that has started us names itself in this.
        command.env_remove("CARGO");
        command
    }

    /// What a program prints, if it runs and succeeds.
    pub fn output(&self, program: &str, args: &[&str]) -> Option<String> {
        self.output_in(Path::new("."), program, args)
    }

    /// The same in a folder, whose toolchain file may choose the compiler.
    pub fn output_in(&self, dir: &Path, program: &str, args: &[&str]) -> Option<String> {
        let output = self.command(program).current_dir(dir).args(args).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn has_version(&self, program: &str, version: &str) -> bool {
        let printed = self.output(program, &["--version"]).unwrap_or_default();
        printed.split_whitespace().any(|word| word == version)
    }

    /// Where the compiler keeps a target's std, or would.
    pub fn library_dir(&self, target: &str, dir: &Path) -> Option<PathBuf> {
        self.output_in(dir, "rustc", &["--print", "target-libdir", "--target", target]).map(PathBuf::from)
    }

    fn has_target(&self, target: &str, dir: &Path) -> bool {
        self.library_dir(target, dir).is_some_and(|path| path.is_dir())
    }
}

fn micromamba(subcommand: &str, prefix: &Path, packages: &[String]) -> Result<()> {
    let program = which::which("micromamba").ok().context("micromamba is not on PATH")?;
    eprintln!("Installing {} into {} with micromamba", packages.join(", "), prefix.display());
    let arguments = [subcommand, "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
    run(Command::new(program).args(arguments).arg(prefix).args(packages))
}

/// Installs conda-forge packages into a folder of their own.
pub fn conda_create(prefix: &Path, packages: &[String]) -> Result<()> {
    micromamba("create", prefix, packages)
}

/// The bundler for JavaScript's imports.
pub const ESBUILD: &str = "esbuild@0.28.2";
/// That, and the harnesses for a bench file whose project has not installed its own.
pub const JAVASCRIPT_TOOLS: [&str; 5] =
    [ESBUILD, "tinybench@6.2.6", "benchmark@2.1.4", "acorn@8.19.2", "eslint-scope@8.4.0"];

/// The user's own, or else conda-forge's.
pub fn npm() -> Result<Command> {
    let (mut toolchain, prefix) = (Toolchain::default(), cache_dir().join("nodejs"));
    if toolchain.which("npm").is_none() {
        toolchain.add_bin_dir(prefix.join("bin"));
    }
    if toolchain.which("npm").is_none() {
        conda_create(&prefix, &["nodejs".into()])?;
    }
    Ok(toolchain.command("npm"))
}

/// Installs npm packages into a folder of their own in the cache, unless they are there, and returns it.
pub fn npm_install(packages: &[&str]) -> Result<PathBuf> {
    const MOST_NAME_BYTES: usize = 100;
    let mut name = packages.join("+").replace('/', "-");
    if name.len() > MOST_NAME_BYTES {
        name = format!("{}-{:08x}", packages[0].replace('/', "-"), CRC_32.checksum(name.as_bytes()));
    }
    let prefix = cache_dir().join(name);
    fs::create_dir_all(&prefix)?;
    let lock = fs::File::create(prefix.join("lock"))?;
    lock.lock()?;
    if !prefix.join("package-lock.json").exists() {
        let mut npm = npm().with_context(|| format!("{} needs Node.js and npm", packages[0]))?;
        eprintln!("Installing {} into {} with npm", packages.join(", "), prefix.display());
        let arguments = ["install", "--silent", "--no-audit", "--no-fund", "--prefix"];
        run(npm.args(arguments).arg(&prefix).args(packages))?;
    }
    Ok(prefix)
}
