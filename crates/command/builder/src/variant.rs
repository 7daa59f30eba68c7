//! A build that is held against the usual one, and the two kinds that need no compiler.

use crate::product::Build;
use crate::switches::{BadSwitch, Switches};
use anyhow::{Context, Result, ensure};
use std::io::read_to_string;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use tickbench_exchange::formats;
use tickbench_installer::npm_install;
use tickbench_model::side::BuildLabel;
use tickbench_model::source::{Module, Source};
use tickbench_os::{files, process};

/// The package that holds wasm-opt.
const BINARYEN: &str = "binaryen@132.0.0";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variant {
    Switched(Switches),
    ReadyMade(PathBuf),
}

impl Variant {
    pub fn parse(text: &str) -> Result<Variant, BadSwitch> {
        if text.to_lowercase().ends_with(".wasm") {
            Ok(Variant::ReadyMade(text.into()))
        } else {
            Switches::parse(text).map(Variant::Switched)
        }
    }

    /// Whether a native program would be the same with it.
    pub fn is_wasm_only(&self) -> bool {
        match self {
            Variant::Switched(switches) => switches.parted_by_reach().0.is_usual(),
            Variant::ReadyMade(_) => true,
        }
    }

    pub fn label(&self) -> BuildLabel {
        BuildLabel::variant(match self {
            Variant::Switched(switches) => switches.to_string(),
            Variant::ReadyMade(path) => path.display().to_string(),
        })
    }
}

/// The module at `path`, as another build of the suite whose usual builds these are.
pub fn ready_made(path: &Path, usual: &[&Build]) -> Result<Build> {
    let [usual] = usual else {
        anyhow::bail!("{} is one module, and the suite has several: name one with --bench", path.display());
    };
    let bytes = files::read(path)?;
    ensure!(formats::is_wasm(&bytes), "{} is not a wasm module", path.display());
    Ok(Build {
        name: usual.name.clone(),
        title: usual.title.clone(),
        program: usual.program.clone(),
        ..Build::of_source(Source::Module(Module(bytes)))?
    })
}

pub fn with_wasm_opt(mut build: Build, level: &str, deadline: Option<Instant>) -> Result<Build> {
    if let Some(module) = build.module() {
        build.browser = Some(Source::Module(Module(optimised(module, level, deadline)?)));
    }
    Ok(build)
}

/// Keeps the names of its functions, and all that it carries.
pub fn optimised(module: &[u8], level: &str, deadline: Option<Instant>) -> Result<Vec<u8>> {
    let script = npm_install(&[BINARYEN])?.join("node_modules/binaryen/bin/wasm-opt");
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("suite.wasm");
    std::fs::write(&path, module)?;
    let mut command = Command::new(which::which("node").context("wasm-opt needs Node.js")?);
    command.arg(script).args([&format!("-O{level}"), "--debuginfo", "--output"]).args([&path, &path]);
    let (status, said) = process::read_until(command, deadline, |_, stderr| read_to_string(stderr))?;
    ensure!(status.success(), "wasm-opt refuses it: {}", said?.lines().next().unwrap_or_default());
    Ok(std::fs::read(&path)?)
}
