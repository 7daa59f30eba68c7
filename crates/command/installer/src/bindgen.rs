//! Makes a module that uses wasm-bindgen self-contained: its JavaScript goes into a custom section,
//! so that links, baselines and sites hold it as they hold any other module.

use crate::{CRC_32, Toolchain, run};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use wasm_encoder::{CustomSection, Section};

/// Its content is JSON: each JavaScript module's text, by the name that it is imported under.
const SECTION: &str = "tickbench-javascript";
/// wasm-bindgen's own section begins with this, and then its version.
const VERSION_MARK: &[u8] = b"{\"schema_version\":\"";

/// Puts a `wasm-bindgen` of this version on the toolchain's PATH, built if there is none.
pub fn need(toolchain: &mut Toolchain, version: &str) -> Result<()> {
    let root = toolchain.add_cached(&format!("wasm-bindgen-{version}"));
    if toolchain.has_version("wasm-bindgen", version) {
        return Ok(());
    }
    eprintln!("Building wasm-bindgen {version} in {} (half a minute, once)", root.display());
    let manifest = format!(
        "[package]\nname = 'bindgen-tool'\nversion = '{version}'\nedition = '2021'\n[workspace]\n\
         [[bin]]\nname = 'wasm-bindgen'\npath = 'main.rs'\n\
         [dependencies]\nwasm-bindgen-cli-support = '={version}'\n[profile.release]\nopt-level = 0\n"
    );
    fs::create_dir_all(&root)?;
    let package = tempfile::tempdir_in(&root)?;
    fs::write(package.path().join("Cargo.toml"), manifest)?;
    fs::write(package.path().join("main.rs"), include_str!("../bindgen-tool/main.rs"))?;
    let arguments = ["install", "--quiet", "--force", "--path", ".", "--root"];
    run(toolchain.command("cargo").current_dir(package.path()).args(arguments).arg(&root))
}

fn version_in(module: &[u8]) -> Option<String> {
    let start = module.windows(VERSION_MARK.len()).position(|bytes| bytes == VERSION_MARK)?;
    let header: serde_json::Value =
        serde_json::Deserializer::from_slice(&module[start..]).into_iter().next()?.ok()?;
    let version = header["version"].as_str()?.split(' ').next()?;
    version.chars().all(|c| c.is_ascii_digit() || c == '.').then(|| version.to_owned())
}

/// For a bundler, as wasm-pack does by default.
fn bind(toolchain: &Toolchain, version: &str, built: &Path, dir: &Path, name: &str) -> Result<()> {
    let mut toolchain = toolchain.clone();
    need(&mut toolchain, version)?;
    let (out_dir, out_name) = (format!("--out-dir={}", dir.display()), format!("--out-name={name}"));
    let arguments = ["--target=bundler", "--no-typescript", &out_name, &out_dir];
    run(toolchain.command("wasm-bindgen").args(arguments).arg(built)).context("wasm-bindgen refuses it")
}

/// A library's files, as JavaScript imports them.
pub struct Package {
    /// Its glue, or else the module itself.
    pub entry: PathBuf,
    pub module: PathBuf,
}

/// Writes the library at `built` into `dir`, with its glue if it uses wasm-bindgen.
pub fn package(toolchain: &Toolchain, built: &Path, dir: &Path) -> Result<Package> {
    let name = built.file_stem().unwrap_or_default().to_string_lossy();
    let (entry, module) = (dir.join(format!("{name}.js")), dir.join(format!("{name}_bg.wasm")));
    fs::create_dir_all(dir)?;
    match version_in(&fs::read(built)?) {
        Some(version) => bind(toolchain, &version, built, dir, &name).map(|()| Package { entry, module }),
        None => Ok(fs::copy(built, &module).map(|_| Package { entry: module.clone(), module })?),
    }
}

/// The module at `built`, processed if it needs that. The result is kept beside it.
pub fn with_glue(toolchain: &Toolchain, built: &Path) -> Result<Vec<u8>> {
    let module = fs::read(built)?;
    let Some(version) = version_in(&module) else { return Ok(module) };
    let (kept_path, checksum) = (built.with_extension("bound"), CRC_32.checksum(&module).to_le_bytes());
    if let Some(kept) = fs::read(&kept_path).unwrap_or_default().strip_suffix(&checksum) {
        return Ok(kept.to_vec());
    }
    let out = tempfile::tempdir()?;
    bind(toolchain, &version, built, out.path(), "suite")?;

    let mut scripts = BTreeMap::new();
    for entry in
        walkdir::WalkDir::new(out.path()).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let name = entry.path().strip_prefix(out.path())?.to_string_lossy().replace('\\', "/");
        // The fork instantiates the module itself, which is all that suite.js does.
        if !["suite.js", "suite_bg.wasm", "package.json"].contains(&name.as_str()) {
            scripts.insert(format!("./{name}"), fs::read_to_string(entry.path())?);
        }
    }
    let module = with_scripts(fs::read(out.path().join("suite_bg.wasm"))?, &scripts)?;
    fs::write(kept_path, [&module[..], &checksum].concat())?;
    Ok(module)
}

/// Adds the custom section.
pub fn with_scripts(mut module: Vec<u8>, scripts: &BTreeMap<String, String>) -> Result<Vec<u8>> {
    add_section(&mut module, SECTION, &serde_json::to_vec(scripts)?);
    Ok(module)
}

pub fn add_section(module: &mut Vec<u8>, name: &str, data: &[u8]) {
    CustomSection { name: name.into(), data: data.into() }.append_to(module);
}
