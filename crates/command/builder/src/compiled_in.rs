//! `include_str!` and `env!` put files and variables into a module's code. The module lists them, for its sender to see.

use crate::{door, sources};
use cargo_metadata::Artifact;
use std::collections::BTreeSet;
use std::path::Path;
use tickbench_installer::bindgen::add_section;
use tickbench_model::source::COMPILED_IN_SECTION;
use tickbench_model::wasi::{Carried, CarriedFile};

/// These name folders, which a module knows only by other names.
const CARGOS_FOLDERS: [&str; 3] = ["CARGO_MANIFEST_DIR", "CARGO_MANIFEST_PATH", "OUT_DIR"];

/// `built` is the module's file, and `root` the folder of its workspace.
pub fn list_in(module: &mut Vec<u8>, built: &Path, artifacts: &[Artifact], root: &Path) {
    let carried = carried_by(built, artifacts, root);
    if carried != Carried::default() {
        add_listing(module, &carried);
    }
}

pub fn carried_by(built: &Path, artifacts: &[Artifact], root: &Path) -> Carried {
    let is_in_module = |artifact: &&Artifact| artifact.executable.as_ref().is_none_or(|path| path == built);
    let is_users =
        |artifact: &&Artifact| sources::is_local(artifact) && !artifact.target.name.starts_with("tickbench");
    let (mut paths, mut variables) = (BTreeSet::new(), BTreeSet::new());
    for artifact in artifacts.iter().filter(is_users).filter(is_in_module) {
        paths.extend(sources::files_read(artifact, root));
        variables.extend(sources::variables_read(artifact));
    }
    let data_file = |path: &Path| {
        let size = path.metadata().ok().filter(|file| file.is_file())?.len();
        let path = crate::paths::tidied(path);
        let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        (!name.ends_with(".rs")).then(|| (door::without_home(name), size))
    };
    let files: BTreeSet<(String, u64)> = paths.iter().filter_map(|path| data_file(path)).collect();
    Carried {
        files: files.into_iter().map(|(name, size)| CarriedFile::whole(name, size)).collect(),
        compiled_variables: variables
            .into_iter()
            .filter(|name| !CARGOS_FOLDERS.contains(&name.as_str()))
            .collect(),
        ..Carried::default()
    }
}

pub fn add_listing(module: &mut Vec<u8>, carried: &Carried) {
    add_section(module, COMPILED_IN_SECTION, &serde_json::to_vec(carried).expect("it is JSON"));
}
