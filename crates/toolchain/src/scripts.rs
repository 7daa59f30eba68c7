//! Bundles the scripts that the page loads on demand, the editor with CodeMirror in it.

use crate::{ESBUILD, npm_install, run};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

pub const PACKAGES: [&str; 13] = [
    "@codemirror/view@6.44.5",
    "@codemirror/state@6.7.6",
    "@codemirror/commands@6.11.2",
    "@codemirror/language@6.13.1",
    "@codemirror/autocomplete@6.20.4",
    "@codemirror/search@6.7.3",
    "@codemirror/lint@6.9.8",
    "@codemirror/lang-javascript@6.2.5",
    "@codemirror/lang-rust@6.0.2",
    "@codemirror/lang-cpp@6.0.3",
    "@codemirror/lang-wast@6.0.2",
    "@lezer/highlight@1.2.5",
    ESBUILD,
];

/// Each file's name in the site, and its source.
const ENTRIES: [&str; 4] = [
    "editor=www/editor/element.mjs",
    "compiler=www/compiler/page.mjs",
    "compiler-worker=www/compiler/worker.mjs",
    "picture=www/picture.js",
];

pub fn bundle(root: &Path, site: &Path) -> Result<()> {
    let modules = npm_install(&PACKAGES)?.join("node_modules");
    // npm has installed the one build that suits this machine.
    let build =
        modules.join("@esbuild").read_dir()?.next().context("esbuild has no build for this machine")??;
    run(Command::new(build.path().join(if cfg!(windows) { "esbuild.exe" } else { "bin/esbuild" }))
        .current_dir(root)
        .env("NODE_PATH", &modules)
        .args(ENTRIES)
        .args([
            "--bundle",
            "--splitting",
            "--minify",
            "--format=esm",
            "--chunk-names=editor-[hash]",
            "--log-level=warning",
        ])
        .arg(format!("--outdir={}", site.display())))?;
    std::fs::copy(modules.join("@codemirror/view/LICENSE"), site.join("editor-LICENSE.txt"))?;
    Ok(())
}
