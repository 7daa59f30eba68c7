//! The files that the compiler read for a build, from the lists that it leaves beside each artifact.

use cargo_metadata::Artifact;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// By their real paths. `root` is the workspace's folder, which relative paths start from.
pub fn read_for(artifacts: &[Artifact], root: &Path) -> Vec<PathBuf> {
    // A package from a registry or from git cannot be in anyone's working tree.
    let local = artifacts.iter().filter(|artifact| artifact.package_id.repr.starts_with("path+"));
    let mut paths = BTreeSet::new();
    for artifact in local {
        paths.insert(artifact.target.src_path.clone().into_std_path_buf());
        for file in &artifact.filenames {
            let stem = file.file_stem().unwrap_or_default();
            for name in [stem, stem.strip_prefix("lib").unwrap_or(stem)] {
                let list =
                    std::fs::read_to_string(file.with_file_name(format!("{name}.d"))).unwrap_or_default();
                paths.extend(prerequisites(&list).iter().map(|path| root.join(path)));
            }
        }
    }
    paths.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect()
}

/// The list is one of make's rules, in which a space within a path has a backslash before it.
fn prerequisites(list: &str) -> Vec<String> {
    let after_target =
        list.lines().next().and_then(|rule| rule.split_once(": ")).map_or("", |(_, paths)| paths);
    after_target.replace("\\ ", "\0").split(' ').map(|path| path.replace('\0', " ")).collect()
}
