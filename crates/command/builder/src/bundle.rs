//! Bundles a bench file, or what a snippet imports. That happens here, outside the sandbox. Only a
//! project's configuration for vitest is run.

use crate::product::{Build, NoProgram, Script};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tickbench_assets as assets;
use tickbench_installer::{JAVASCRIPT_TOOLS, bindgen, npm_install};
use tickbench_model::snippet::{Snippet, is_url};
use tickbench_model::source::{BENCH_FILE, Module, Source};
use tickbench_snippets::javascript::{Import, read, returning_last, setup_body};

const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";

/// Packages may have other code for browsers than for runtimes.
#[derive(Deserialize)]
struct Bundles {
    browser: Result<String, String>,
    runtime: Result<String, String>,
    program: Option<Script>,
    inputs: Vec<PathBuf>,
}

/// Writes our scripts where they can import these npm packages, and returns their folder.
pub fn scripts_beside(packages: &[&str]) -> Result<PathBuf> {
    let scripts =
        dunce::canonicalize(npm_install(packages)?)?.join(concat!("tickbench-", env!("CARGO_PKG_VERSION")));
    assets::write_scripts(&scripts)?;
    Ok(scripts)
}

fn bundle(request: serde_json::Value) -> Result<Bundles> {
    ask(request)
}

/// Runs the bundler on a `BundleRequest`, as its types.d.ts has it.
pub fn ask<Reply: serde::de::DeserializeOwned>(mut request: serde_json::Value) -> Result<Reply> {
    let node = which::which("node")
        .context("imports and bench files are bundled by esbuild, which needs Node.js")?;
    let scripts = scripts_beside(&JAVASCRIPT_TOOLS)?;
    let result = tempfile::NamedTempFile::new()?.into_temp_path();
    request["resultPath"] = json!(*result);
    let mut child = Command::new(node)
        .arg(scripts.join("bundler/bundle.mjs"))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()?;
    child.stdin.take().expect("it was piped").write_all(request.to_string().as_bytes())?;
    ensure!(child.wait()?.success(), "the bundler failed");
    Ok(serde_json::from_slice(&std::fs::read(&result)?)?)
}

impl Bundles {
    fn into_build(self, source_of: impl Fn(String) -> Result<Source>) -> Result<Build> {
        if let (Err(_), Err(cause), None) = (&self.browser, &self.runtime, &self.program) {
            anyhow::bail!("{cause}");
        }
        let source = |bundled: Result<String, String>| {
            bundled.map_or_else(|cause| Ok(Source::Unbuilt(cause)), &source_of)
        };
        Ok(Build {
            native: Err(NoProgram::IsScript),
            browser: Some(source(self.browser)?),
            runtime: Some(source(self.runtime)?),
            script: self.program,
            inputs: self.inputs.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect(),
            ..Build::default()
        })
    }
}

/// Builds each bench file. `path` is the file itself, or the folder that holds them. A broken file among several
/// fails only its own cases.
pub fn bench_files(path: &Path, files: &[PathBuf]) -> Result<Vec<Build>> {
    let title = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let build_of = |file: &PathBuf| {
        let build = match bench_file(file) {
            Err(cause) if files.len() > 1 => {
                Build { browser: Some(Source::Unbuilt(format!("{cause:#}"))), ..Build::default() }
            }
            build => build?,
        };
        let name = file.strip_prefix(path)?.to_string_lossy().replace('\\', "/");
        Ok(Build { name, title: title.clone(), main_file: Some(file.clone()), ..build })
    };
    files.iter().map(build_of).collect()
}

/// A bundle travels in a module that holds nothing else, so links, baselines and sites take it as any other suite.
fn bench_file(path: &Path) -> Result<Build> {
    bundle(json!({ "dir": path.parent(), "file": path }))?.into_build(|text| {
        let scripts = BTreeMap::from([(BENCH_FILE.into(), text)]);
        Ok(Source::Module(Module(bindgen::with_scripts(EMPTY_MODULE.to_vec(), &scripts)?)))
    })
}

/// The same snippet in plain JavaScript.
pub fn without_types(snippet: &Snippet) -> Snippet {
    let mut snippet = snippet.clone();
    let pieces = snippet.typescript_mut();
    let stripped = tickbench_typescript::strip_types(pieces.iter().map(|piece| (*piece).clone()).collect());
    pieces.into_iter().zip(stripped).for_each(|(piece, text)| *piece = text);
    snippet
}

/// A snippet with what it imports from `dir`.
pub fn snippet(snippet: &Snippet, dir: &Path) -> Result<Build> {
    let plain = without_types(snippet);
    let mut imports = read(&plain.setup).imports;
    imports.retain(|import| !snippet.libraries.contains_key(&import.from));
    if imports.is_empty() || !snippet.bundle.is_empty() {
        return Build::of_source(Source::Snippet(snippet.clone()));
    }
    if let Some(Import { from, line, .. }) = imports.iter().find(|import| is_url(&import.from)) {
        anyhow::bail!(
            "setup line {line}: {from} is a URL. Install the package and import it by name, or fetch it in the page's editor and save the file"
        );
    }
    let bodies: Vec<&String> =
        plain.cases.iter().flat_map(|case| [&case.code, &case.each]).chain([&plain.each]).collect();
    let facts: Vec<_> = bodies.iter().chain([&&plain.setup]).map(|piece| read(piece)).collect();
    // An imported name that no code uses may be a type. Modules do not export types, so such names are dropped.
    let is_used =
        |local: &String| facts.iter().any(|facts| facts.awaits.is_none() || facts.names.contains(local));
    imports.iter_mut().for_each(|import| import.names.retain(|(_, local)| is_used(local)));
    bundle(json!({ "dir": dir, "entry": entry(&imports), "snippet": as_one_script(&plain.setup, &bodies) }))?
        .into_build(|bundle| Ok(Source::Snippet(Snippet { bundle, ..snippet.clone() })))
}

/// The bundler finds in this which parts of its imports a snippet reads.
fn as_one_script(setup: &str, bodies: &[&String]) -> String {
    let functions: Vec<String> =
        bodies.iter().map(|body| format!("async function () {{ {}\n}}", returning_last(body))).collect();
    format!("(async function () {{ {}\n; return [{}]; }})", setup_body(setup), functions.join(", "))
}

/// A module that imports the same on the same lines, and exports a table of it all.
fn entry(imports: &[Import]) -> String {
    let mut lines = vec![String::new(); imports.iter().map(|import| import.line).max().unwrap_or(0)];
    let mut named: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    let mut namespaces: BTreeMap<&str, &str> = BTreeMap::new();
    for Import { from, names, line } in imports {
        let fields = named.entry(from).or_default();
        if names.is_empty() {
            lines[line - 1] += &format!("import {from:?};");
        }
        for (exported, local) in names {
            if exported == "*" {
                lines[line - 1] += &format!("import * as {local} from {from:?};");
                namespaces.insert(from, local);
            } else {
                lines[line - 1] += &format!("import {{ {exported:?} as {local} }} from {from:?};");
                fields.insert(format!("{exported:?}: {local}"));
            }
        }
    }
    let row = |(from, fields): (&str, BTreeSet<String>)| match namespaces.get(from) {
        Some(namespace) => format!("{from:?}: {namespace}"),
        None => format!("{from:?}: {{ {} }}", Vec::from_iter(fields).join(", ")),
    };
    let rows: Vec<String> = named.into_iter().map(row).collect();
    format!("{}\nexport default {{ {} }};", lines.join("\n"), rows.join(", "))
}
