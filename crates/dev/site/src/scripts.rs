//! Bundles the scripts that the page loads on demand, the editor with CodeMirror in it.

use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;
use tickbench_installer::{ESBUILD, npm_install, run};

pub const PACKAGES: [&str; 14] = [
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
    "xz-decompress@0.2.3",
    ESBUILD,
];

/// esbuild's arguments: each file's name in the site, and its source. Only the editor is split, by language.
const EDITOR: [&str; 3] = ["editor=www/editor/element.mjs", "--splitting", "--chunk-names=editor-[hash]"];
const OTHERS: [&str; 10] = [
    "boot=www/boot.js",
    "embed=www/embed.js",
    "embed=www/embed.css",
    "travelling=www/travelling.js",
    "travelling=www/travelling.css",
    "compiler=www/compiler/page.mjs",
    "compiler-worker=www/compiler/worker.mjs",
    "pictures=www/pictures.js",
    "png=www/png.js",
    "unpack=www/unpack.js",
];

pub fn bundle(root: &Path, site: &Path) -> Result<()> {
    let modules = npm_install(&PACKAGES)?.join("node_modules");
    // npm has installed the one build that suits this machine.
    let build =
        modules.join("@esbuild").read_dir()?.next().context("esbuild has no build for this machine")??;
    for entries in [&EDITOR[..], &OTHERS] {
        run(Command::new(build.path().join(if cfg!(windows) { "esbuild.exe" } else { "bin/esbuild" }))
            .current_dir(root)
            .env("NODE_PATH", &modules)
            .args(entries)
            .args(["--bundle", "--minify", "--format=esm", "--log-level=warning"])
            .arg(format!("--outdir={}", site.display())))?;
    }
    std::fs::copy(modules.join("@codemirror/view/LICENSE"), site.join("editor-LICENSE.txt"))?;
    Ok(())
}
