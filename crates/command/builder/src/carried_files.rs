//! Gives a module that was built for WASI the files that it reads. A trial in Node calls each case once, and notes them.
//! A whole crate may be large or private. A fork has its own clocks and threads, so only such a module needs npm.

use crate::bundle::scripts_beside;
use crate::cargo::private_paths::PrivatePaths;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use tickbench_abi::protocol::{Group, failed_step};
use tickbench_assets as assets;
use tickbench_installer::bindgen::add_section;
use tickbench_installer::{ESBUILD, npm_install};
use tickbench_model::wasi::{
    CARRIED_SECTION, CONTENT_SECTION, Carried, CarriedFile, FILE_SYSTEM_SECTION, opens_files,
};
use tickbench_os::process::Process;
use tickbench_os::say;
use tickbench_report::numbers;

const SHIM: &str = "@bjorn3/browser_wasi_shim@0.4.2";
/// For all the files of one module. Every fork gets a copy.
const MOST_BYTES: u64 = 100 << 20;
const TRIAL_LIMIT: Duration = Duration::from_secs(60);

/// What a suite finds around it when it runs natively.
pub struct Place<'a> {
    pub folder: &'a Path,
    pub private_paths: &'a PrivatePaths,
    /// Those of a package. `CARGO_MANIFEST_DIR` is added to them.
    pub variables: Vec<(String, String)>,
    pub is_own_api: bool,
    /// If its params are not compiled in.
    pub groups: Option<Vec<Group>>,
}

/// The custom sections that give a module its files.
#[derive(Clone, Default)]
pub struct FileSections {
    sections: Vec<(&'static str, Vec<u8>)>,
    /// The files whose content they hold, by their real paths.
    pub originals: Vec<PathBuf>,
}

impl FileSections {
    /// None, for a module that opens no file.
    pub fn for_module(module: &[u8], place: &Place) -> Result<FileSections> {
        if !opens_files(module) {
            return Ok(FileSections::default());
        }
        let scripts = scripts_beside(&[ESBUILD, SHIM])?;
        let script = file_system_script(&scripts)?;
        let folder = place.private_paths.as_module_sees(place.folder);
        let mut variables = place.variables.clone();
        if !variables.is_empty() {
            variables.push(("CARGO_MANIFEST_DIR".into(), folder.clone()));
        }
        // Code asks for a variable by its name. We need the last one ourselves.
        variables.retain(|(name, _)| memchr::memmem::find(module, name.as_bytes()).is_some());
        variables.push(("PWD".into(), folder));
        let mut carried = Carried { variables, ..Carried::default() };

        let log = trial(&FileSections::of(&script, &carried, Vec::new())?.added_to(module), place, &scripts)?;
        let (content, originals) = gather(&log, &mut carried)?;
        Ok(FileSections { originals, ..FileSections::of(&script, &carried, content)? })
    }

    fn of(script: &[u8], carried: &Carried, content: Vec<u8>) -> Result<FileSections> {
        let listing = serde_json::to_vec(carried)?;
        let sections = vec![
            (FILE_SYSTEM_SECTION, script.into()),
            (CARRIED_SECTION, listing),
            (CONTENT_SECTION, content),
        ];
        Ok(FileSections { sections, originals: Vec::new() })
    }

    pub fn added_to(&self, module: &[u8]) -> Vec<u8> {
        let mut module = module.to_vec();
        self.sections.iter().for_each(|(name, data)| add_section(&mut module, name, data));
        module
    }
}

/// The module, unless it opens files and we lack the tools to give it any.
pub fn if_servable(module: Vec<u8>) -> Result<Vec<u8>> {
    if opens_files(&module) {
        node()?;
        npm_install(&[ESBUILD, SHIM])?;
    }
    Ok(module)
}

fn node() -> Result<Command> {
    Ok(Command::new(which::which("node").context("giving a module files needs Node.js")?))
}

fn file_system_script(scripts: &Path) -> Result<Vec<u8>> {
    let bundling = "process.stdout.write(require('esbuild').buildSync({ entryPoints: ['bundler/wasi/file-system.mjs'], \
        bundle: true, minify: true, write: false, globalName: 'fileSystem' }).outputFiles[0].text)";
    let output = node()?.current_dir(scripts).args(["-e", bundling]).output()?;
    ensure!(output.status.success(), "cannot bundle {SHIM}: {}", String::from_utf8_lossy(&output.stderr));
    Ok([format!("// With {SHIM}, under the MIT licence or Apache 2.0.\n").as_bytes(), &output.stdout]
        .concat())
}

/// Returns the log, which has a line for each use of a file or folder.
fn trial(module: &[u8], place: &Place, scripts: &Path) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let log_path = folder.path().join("log");
    fs::write(folder.path().join("suite.wasm"), module)?;
    assets::write_fork(folder.path())?;
    let (mut folders, temp_dir) = (place.private_paths.real_folders(), std::env::temp_dir());
    // What `env::temp_dir` gives a module, which not every system has.
    folders.push(("/tmp", &temp_dir));
    let mut left_out_steps = Vec::new();
    loop {
        let disk = json!({ "folders": folders, "logPath": log_path, "mostBytes": MOST_BYTES, "leftOutSteps": left_out_steps });
        let request = json!({ "version": env!("CARGO_PKG_VERSION"), "disk": disk, "isOwnApi": place.is_own_api, "groups": place.groups });
        fs::write(folder.path().join("trial.json"), request.to_string())?;
        let Some(cause) = call_each_case(folder.path(), scripts)? else { break };
        match failed_step(&cause).filter(|step| !left_out_steps.contains(step)) {
            Some(step) => left_out_steps.push(step),
            None => {
                say!("Later cases may lack their files, since one call of each did not end well: {cause}");
                break;
            }
        }
    }
    fs::read_to_string(log_path).context("the suite did not start under WASI")
}

/// Returns why it did not come to the end, if it did not.
fn call_each_case(trial_dir: &Path, scripts: &Path) -> Result<Option<String>> {
    let mut command = node()?;
    command.arg(scripts.join("bundler/wasi/trial.mjs")).arg(trial_dir);
    let mut process = Process::spawn(command, Duration::ZERO)?;
    process.wait_for_work(TRIAL_LIMIT)?;
    let has_ended_well = process.exit_status().is_some_and(|status| status.success());
    Ok((!has_ended_well).then(|| process.describe_exit()))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Use {
    Folder,
    Seen,
    Read,
}

/// Lists what the log names, and returns the content and the real paths of the files that were read.
fn gather(log: &str, carried: &mut Carried) -> Result<(Vec<u8>, Vec<PathBuf>)> {
    let mut uses: BTreeMap<String, (Use, PathBuf)> = BTreeMap::new();
    for (how, path, real) in
        log.lines().filter_map(|line| serde_json::from_str::<(Use, String, PathBuf)>(line).ok())
    {
        let (most, _) = uses.entry(path).or_insert((how, real));
        *most = how.max(*most);
    }
    let (mut content, mut originals) = (Vec::new(), Vec::new());
    for (path, (how, real)) in uses {
        let mut bytes = real.metadata()?.len();
        match how {
            Use::Folder => {
                carried.folders.push(path);
                continue;
            }
            Use::Seen => {}
            Use::Read => {
                ensure!(
                    content.len() as u64 + bytes <= MOST_BYTES,
                    "with {} ({}) it reads more than the {} of files that a module can carry",
                    real.display(),
                    numbers::bytes(bytes as f64),
                    numbers::bytes(MOST_BYTES as f64)
                );
                bytes = std::io::copy(&mut fs::File::open(&real)?, &mut content)?;
                originals.push(dunce::canonicalize(&real)?);
            }
        }
        carried.files.push(CarriedFile { path, bytes, has_content: how == Use::Read, keys: Vec::new() });
    }
    Ok((content, originals))
}
