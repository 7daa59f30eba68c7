//! Builds a package's binaries for both targets, with one compiler and one profile.

use super::origin::SuiteRequest;
use super::product::{Build, Needs, Program, Variant};
use anyhow::{Context, Result, ensure};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Message, Package};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use tickbench_model::source::{Module, Source};
use tickbench_toolchain::{Toolchain, WASM_TARGET, cache_dir};

/// The compiler refused. It has already said why on stderr, unless the build was quiet.
#[derive(Debug)]
pub struct CompileErrors(pub Vec<Diagnostic>);

impl std::fmt::Display for CompileErrors {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the build failed")
    }
}

impl std::error::Error for CompileErrors {}

/// What to build, and how.
#[derive(Default)]
pub struct BuildSpec {
    pub package_dir: PathBuf,
    pub target_dir: PathBuf,
    pub working_dir: Option<PathBuf>,
    pub bins: Vec<String>,
    pub features: Vec<String>,
    pub wasm_rustflags: Vec<String>,
    /// Keep the compiler's messages off stderr, because the caller rewrites them.
    pub is_quiet: bool,
}

/// The folder for packages that we generate, with our libraries in it. It is ours until the lock is dropped.
pub fn scratch() -> Result<(PathBuf, fs::File)> {
    let dir = cache_dir().join(concat!("builds-", env!("CARGO_PKG_VERSION")));
    fs::create_dir_all(&dir).with_context(|| format!("cannot make {}", dir.display()))?;
    let lock = fs::File::create(dir.join("lock"))?;
    lock.lock()?;
    crate::embedded::write_libraries(&dir.join("libraries"), &["abi", "tickbench", "harnesses/criterion"])?;
    Ok((dir, lock))
}

/// The wasm compiler also builds natively where there is one, so that targets compare fairly.
pub fn toolchain(needs: Needs) -> Result<Toolchain> {
    Toolchain::find().or_else(|error| if needs.wasm { Err(error) } else { Ok(Toolchain::default()) })
}

/// The targets of one kind, or the one of them that `--bench` names.
pub fn chosen<'a>(
    package: &'a Package,
    request: &SuiteRequest,
    is_kind: impl Fn(&cargo_metadata::Target) -> bool,
) -> Result<Vec<&'a cargo_metadata::Target>> {
    let mut targets: Vec<_> = package.targets.iter().filter(|target| is_kind(target)).collect();
    ensure!(
        !targets.is_empty(),
        "{} has no benchmarks: no binary that uses tickbench, and no criterion file in benches/",
        package.name
    );
    let names = targets.iter().map(|target| target.name.as_str()).collect::<Vec<_>>().join(", ");
    targets.retain(|target| request.bench.as_ref().is_none_or(|name| *name == target.name));
    ensure!(!targets.is_empty(), "{} has no benchmark of that name; it has {names}", package.name);
    Ok(targets)
}

pub fn build(spec: &BuildSpec, needs: Needs, variant: &Variant) -> Result<Vec<Build>> {
    let toolchain = toolchain(needs)?;
    let compile_if = |is_needed: bool, is_wasm: bool| {
        if is_needed { compile(&toolchain, spec, is_wasm, variant) } else { Ok(BTreeMap::new()) }
    };
    let (programs, modules) = (compile_if(needs.native, false)?, compile_if(needs.wasm, true)?);
    let compiler = if needs.native {
        toolchain.output("rustc", &["--version"]).unwrap_or_default()
    } else {
        String::new()
    };
    let build = |name: &String| -> Result<Build> {
        let native = match programs.get(name) {
            None => Err("it was not built natively".to_owned()),
            Some(built) => {
                let (path, working_dir) = (built.clone(), spec.working_dir.clone());
                Ok(Program { path, working_dir, compiler: compiler.clone(), _copy: None }
                    .copied_into(&spec.target_dir)?)
            }
        };
        let browser = modules.get(name).map(fs::read).transpose()?.map(|bytes| Source::Module(Module(bytes)));
        Ok(Build { name: name.clone(), label: None, description: String::new(), native, browser })
    };
    spec.bins.iter().map(build).collect()
}

fn compile(
    toolchain: &Toolchain,
    spec: &BuildSpec,
    is_wasm: bool,
    variant: &Variant,
) -> Result<BTreeMap<String, PathBuf>> {
    let mut command = toolchain.command("cargo");
    command
        .current_dir(&spec.package_dir)
        .args(["build", "--release", "--message-format", "json"])
        .stderr(Stdio::inherit());
    command
        .args(spec.bins.iter().flat_map(|bin| ["--bin", bin]))
        .args(spec.features.iter().flat_map(|feature| ["--features", feature]));
    command.args(spec.is_quiet.then_some("--quiet"));
    let mut rustflags = [spec.wasm_rustflags.clone(), tickbench_toolchain::flags_that_hide_paths()].concat();
    let mut target_dir = spec.target_dir.join(variant.name().replace('=', "-"));
    match variant {
        Variant::Simd128 if is_wasm => rustflags.push("-Ctarget-feature=+simd128".into()),
        Variant::OptLevel(level) => drop(command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level)),
        Variant::Usual | Variant::Simd128 => target_dir = spec.target_dir.clone(),
    }
    if is_wasm {
        command.args(["--target", WASM_TARGET]);
        // Cargo takes flags from the variable or from configuration, never from both.
        match std::env::var("RUSTFLAGS") {
            Ok(own) => command.env(
                "CARGO_ENCODED_RUSTFLAGS",
                own.split_whitespace()
                    .chain(rustflags.iter().map(String::as_str))
                    .collect::<Vec<_>>()
                    .join("\x1f"),
            ),
            Err(_) => command.arg("--config").arg(format!("target.{WASM_TARGET}.rustflags={rustflags:?}")),
        };
    }
    let output = command
        .arg("--target-dir")
        .arg(target_dir)
        .output()
        .context("cannot run cargo: install Rust to build this")?;
    let (mut built, mut errors) = (BTreeMap::new(), Vec::new());
    for message in Message::parse_stream(&output.stdout[..]) {
        match message? {
            Message::CompilerArtifact(artifact) => {
                built.extend(artifact.executable.map(|path| (artifact.target.name, path.into())))
            }
            Message::CompilerMessage(message) => {
                if !spec.is_quiet {
                    say!("{}", message.message.rendered.as_deref().unwrap_or_default().trim_end());
                }
                errors
                    .extend(Some(message.message).filter(|message| message.level == DiagnosticLevel::Error));
            }
            _ => {}
        }
    }
    if output.status.success() { Ok(built) } else { Err(CompileErrors(errors).into()) }
}
