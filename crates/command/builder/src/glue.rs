//! A snippet's crate as JavaScript's callers get it: its own library for wasm, with wasm-bindgen's glue.

use crate::cargo::{BuildSpec, Purpose};
use crate::mirror::EditedFiles;
use crate::named_crate::NamedCrate;
use crate::product::Build;
use crate::provenance::{self, Compilation};
use crate::selection::package_argument;
use crate::switches::Switches;
use crate::users_crate::manifest_in;
use crate::{compiled_in, sources, variant};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use tickbench_exchange::sections::without_custom_sections;
use tickbench_model::wasi::{Carried, WasmTarget};
use tickbench_os::files;

/// Code for wasm-pack's `web` target calls this first. Here the import itself loads the module.
const INIT: &str = "\nexport default async function init() {}\n";

pub struct Glue {
    /// The file that each of the crate's names stands for in an import.
    pub aliases: BTreeMap<String, PathBuf>,
    /// The files and variables that the compiler put into its module.
    pub carried: Carried,
    dir: PathBuf,
    /// What a script that imports it was built from, and how.
    origin: Build,
}

impl NamedCrate {
    /// As JavaScript imports it.
    pub fn import_names(&self) -> [String; 2] {
        [self.package.name.to_string(), self.library.name.replace('-', "_")]
    }

    pub fn glue(&self, switches: &Switches) -> Result<Glue> {
        let NamedCrate { cargo, request, package, .. } = self;
        let pinned = provenance::pinned_switches(switches, &self.profile, cargo, request);
        let switches = pinned.as_ref().unwrap_or(switches);
        let (mut mirror, mut edited) = (self.mirror("glue", "cdylib")?, EditedFiles::new());
        if let Some(allocator) = switches.allocator() {
            allocator.add_to(manifest_in(&mut mirror.manifests, self.own_dir())?)?;
            let path = crate::paths::tidied(self.library.src_path.as_std_path());
            let source =
                [files::read(&path)?, format!("\n{}", allocator.source_lines()).into_bytes()].concat();
            edited.insert(path.strip_prefix(self.root())?.to_owned(), source);
        }
        self.write(&mirror, &edited)?;
        let chosen = vec![package_argument(package, self.root(), &mirror.dir), "--lib".into()];
        let compiled = cargo.build(&BuildSpec {
            manifest: &mirror.dir.join("Cargo.toml"),
            target_dir: &self.folder.path.join("target"),
            profile: "release",
            arguments: [chosen, request.features.arguments()].concat(),
            wasm: Some(WasmTarget::Plain),
            purpose: Purpose::Shipping,
            switches,
            request,
            private_paths: &mirror.private_paths,
            unstable_crates: &[],
            is_quiet: true,
        })?;
        let files = compiled.artifacts.iter().rev().flat_map(|artifact| &artifact.filenames);
        let built = files.filter(|_| compiled.is_success).find(|file| file.extension() == Some("wasm"));
        let built = built.ok_or_else(|| self.why_broken(&compiled, true))?.as_std_path();

        // In that folder, the bundler names its files as those of any package.
        let dir = self.folder.path.join("package/node_modules").join(package.name.as_str());
        files::remove(&dir);
        let written = cargo.package(built, &dir)?;
        let mut module = fs::read(&written.module)?;
        mirror.private_paths.hide_in(&mut module);
        if let Some(level) = switches.wasm_opt_level() {
            module = variant::optimised(&module, level, request.deadline)?;
        }
        let shipped = without_custom_sections(&module).context("the crate's module is damaged")?;
        fs::write(&written.module, if request.is_for_profile { &module } else { &shipped })?;
        if written.entry != written.module {
            fs::write(&written.entry, fs::read_to_string(&written.entry)? + INIT)?;
        }

        let rustflags = vec![(Some(WasmTarget::Plain), cargo.rustflags(Some(WasmTarget::Plain), switches))];
        let compilation = Compilation { switches, profile: self.profile.clone(), rustflags };
        let origin = Build {
            crate_module: Some(shipped),
            description: provenance::describe(request, Some(compilation)),
            compiler: cargo.compiler.clone(),
            has_pinned_units: pinned.is_some(),
            inputs: sources::read_for(&compiled.artifacts, &mirror.dir),
            ..Build::default()
        };
        let aliases = self.import_names().map(|name| (name, written.entry.clone())).into();
        let carried = compiled_in::carried_by(built, &compiled.artifacts, &mirror.dir);
        Ok(Glue { aliases, carried, dir, origin })
    }
}

impl Glue {
    /// Notes on a bundled script that it holds the crate, if it does.
    pub fn note_on(&self, script: Build) -> Build {
        if !script.inputs.iter().any(|path| path.starts_with(&self.dir)) {
            return script;
        }
        let Build { native, browser, runtime, inputs, .. } = script;
        let inputs = [inputs, self.origin.inputs.clone()].concat();
        Build { native, browser, runtime, inputs, ..self.origin.clone() }
    }
}
