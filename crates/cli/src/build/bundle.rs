//! Bundles a bench file, or what a snippet imports. That happens here, outside the sandbox, and runs none of it.

use super::product::Build;
use crate::embedded;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use tickbench_jstext::Import;
use tickbench_model::snippet::{Snippet, is_url};
use tickbench_model::source::{BENCH_FILE, Module, Source};
use tickbench_toolchain::{ESBUILD, bindgen, npm_install};

const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";

/// Packages may have other code for browsers than for runtimes.
#[derive(Deserialize)]
struct Bundles {
    browser: Result<String, String>,
    runtime: Result<String, String>,
    inputs: Vec<std::path::PathBuf>,
}

fn bundle(request: &serde_json::Value) -> Result<Bundles> {
    let node = which::which("node")
        .context("imports and bench files are bundled by esbuild, which needs Node.js")?;
    let scripts = npm_install(&[ESBUILD])?.join(concat!("tickbench-", env!("CARGO_PKG_VERSION")));
    embedded::write_scripts(&scripts)?;
    let mut child = Command::new(node)
        .arg(scripts.join("bundler/bundle.mjs"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    child.stdin.take().expect("it was piped").write_all(request.to_string().as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "the bundler failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}

impl Bundles {
    fn into_build(self, source_of: impl Fn(String) -> Result<Source>) -> Result<Build> {
        if let (Err(_), Err(cause)) = (&self.browser, &self.runtime) {
            anyhow::bail!("{cause}");
        }
        let source = |bundled: Result<String, String>| {
            bundled.map_or_else(|cause| Ok(Source::Unbuilt(cause)), &source_of)
        };
        Ok(Build {
            native: Err("JavaScript does not run natively".into()),
            browser: Some(source(self.browser)?),
            runtime: Some(source(self.runtime)?),
            inputs: self.inputs.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect(),
            ..Build::default()
        })
    }
}

/// It travels in a module that holds nothing else, so links, baselines and sites take it as any other suite.
pub fn bench_file(path: &Path) -> Result<Build> {
    let build = bundle(&json!({ "dir": path.parent(), "file": path }))?.into_build(|text| {
        Ok(Source::Module(Module(bindgen::with_scripts(
            EMPTY_MODULE.to_vec(),
            &BTreeMap::from([(BENCH_FILE.into(), text)]),
        )?)))
    })?;
    Ok(Build { title: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), ..build })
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
    let mut imports = tickbench_jstext::read(&plain.setup).imports;
    imports.retain(|import| !snippet.libraries.contains_key(&import.from));
    if imports.is_empty() || !snippet.bundle.is_empty() {
        return Build::of_source(Source::Snippet(snippet.clone()));
    }
    if let Some(Import { from, line, .. }) = imports.iter().find(|import| is_url(&import.from)) {
        anyhow::bail!(
            "setup line {line}: {from} is a URL. Install the package and import it by name, or fetch it in the page's editor and save the file"
        );
    }
    let pieces =
        plain.cases.iter().flat_map(|case| [&case.code, &case.each]).chain([&plain.setup, &plain.each]);
    let facts: Vec<_> = pieces.map(|piece| tickbench_jstext::read(piece)).collect();
    // A name that no code uses may be a type's, which no module exports.
    let is_used =
        |local: &String| facts.iter().any(|facts| facts.awaits.is_none() || facts.names.contains(local));
    imports.iter_mut().for_each(|import| import.names.retain(|(_, local)| is_used(local)));
    bundle(&json!({ "dir": dir, "entry": entry(&imports) }))?
        .into_build(|bundle| Ok(Source::Snippet(Snippet { bundle, ..snippet.clone() })))
}

/// A module that imports the same on the same lines, and exports a table of it all.
fn entry(imports: &[Import]) -> String {
    let mut lines = vec![String::new(); imports.iter().map(|import| import.line).max().unwrap_or(0)];
    let mut table: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for Import { from, names, line } in imports {
        let fields = table.entry(from).or_default();
        if names.is_empty() {
            lines[line - 1] += &format!("import {from:?};");
        }
        for (exported, local) in names {
            let (binding, field) = match exported.as_str() {
                "*" => (format!("* as {local}"), format!("...{local}")),
                _ => (format!("{{ {exported:?} as {local} }}"), format!("{exported:?}: {local}")),
            };
            lines[line - 1] += &format!("import {binding} from {from:?};");
            fields.insert(field);
        }
    }
    let rows: Vec<String> = table
        .into_iter()
        .map(|(from, fields)| format!("{from:?}: {{ {} }}", Vec::from_iter(fields).join(", ")))
        .collect();
    format!("{}\nexport default {{ {} }};", lines.join("\n"), rows.join(", "))
}
