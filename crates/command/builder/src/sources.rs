//! The files and variables that the compiler read for a build, from the lists that it leaves beside each artifact.

use cargo_metadata::Artifact;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tickbench_snippets::c::prerequisites;

/// A package from a registry or from git cannot be in anyone's working tree.
pub fn is_local(artifact: &Artifact) -> bool {
    artifact.package_id.repr.starts_with("path+")
}

/// By their real paths. `root` is the workspace's folder, which relative paths start from.
pub fn read_for(artifacts: &[Artifact], root: &Path) -> Vec<PathBuf> {
    let mut paths = BTreeSet::new();
    for artifact in artifacts.iter().filter(|artifact| is_local(artifact)) {
        paths.insert(artifact.target.src_path.clone().into_std_path_buf());
        paths.extend(files_read(artifact, root));
    }
    paths.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect()
}

/// As the compiler reached them.
pub fn files_read(artifact: &Artifact, root: &Path) -> Vec<PathBuf> {
    lists_of(artifact).iter().flat_map(|list| prerequisites(list)).map(|path| root.join(path)).collect()
}

/// The names of those that were set.
pub fn variables_read(artifact: &Artifact) -> Vec<String> {
    let name_in = |line: &str| Some(line.strip_prefix("# env-dep:")?.split_once('=')?.0.to_owned());
    lists_of(artifact).iter().flat_map(|list| list.lines()).filter_map(name_in).collect()
}

fn lists_of(artifact: &Artifact) -> Vec<String> {
    let mut lists = Vec::new();
    for file in artifact.filenames.iter().map(|file| file.as_std_path()) {
        for file in [Some(file.to_owned()), as_compiler_wrote(file)].into_iter().flatten() {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            for name in [Some(&*stem), stem.strip_prefix("lib")].into_iter().flatten() {
                lists.extend(std::fs::read_to_string(file.with_file_name(format!("{name}.d"))));
            }
        }
    }
    lists
}

/// Cargo reports a program under a second name, beside a list of its own that has no variables.
fn as_compiler_wrote(file: &Path) -> Option<PathBuf> {
    let mut paths = file.with_file_name("deps").read_dir().ok()?.flatten().map(|entry| entry.path());
    paths.find(|path| {
        path.extension() == file.extension() && same_file::is_same_file(path, file).unwrap_or(false)
    })
}
