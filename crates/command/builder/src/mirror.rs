//! A copy of the user's workspace in our cache. Only the manifests and the few other files that we edit are real. All
//! else is links, so the user's files are neither copied nor changed. Cargo then builds their real manifests, since
//! guessing one fails on real crates.

use crate::paths::tidied;
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_os::files::write_if_changed;
use toml::{Table, Value};

pub const DEV_DEPENDENCIES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

/// Each manifest by its folder below the workspace's root.
pub type Manifests = BTreeMap<PathBuf, Table>;

/// The manifests of a root and its members. Paths that leave the root are made absolute.
pub fn read_manifests(root: &Path, members: &[&Path]) -> Result<Manifests> {
    let mut manifests = Manifests::new();
    for dir in members.iter().chain([&root]) {
        let below = dir
            .strip_prefix(root)
            .with_context(|| format!("{} is outside its workspace's folder", dir.display()))?;
        let text = tickbench_exchange::text::decode(&fs::read(dir.join("Cargo.toml"))?)?.to_string();
        let mut manifest: Table = text.parse()?;
        for list in dependency_lists(&mut manifest, |_| true) {
            for path in list.iter_mut().filter_map(|(_, entry)| entry.get_mut("path")) {
                let there = tidied(&dir.join(path.as_str().unwrap_or_default()));
                if !there.starts_with(root) {
                    *path = there.to_string_lossy().as_ref().into();
                }
            }
        }
        manifests.insert(below.to_owned(), manifest);
    }
    Ok(manifests)
}

/// The tables of dependencies whose key passes a test: for all targets, for each, and in patches.
pub fn dependency_lists(table: &mut Table, is_wanted: fn(&str) -> bool) -> Vec<&mut Table> {
    let mut lists = Vec::new();
    for (key, value) in table.iter_mut() {
        let Value::Table(inner) = value else { continue };
        match key.as_str() {
            "workspace" => lists.extend(dependency_lists(inner, is_wanted)),
            "target" => lists.extend(tables_in(inner).flat_map(|target| dependency_lists(target, is_wanted))),
            "patch" if is_wanted(key) => lists.extend(tables_in(inner)),
            key if (key.ends_with("dependencies") || key == "replace") && is_wanted(key) => lists.push(inner),
            _ => {}
        }
    }
    lists
}

fn tables_in(table: &mut Table) -> impl Iterator<Item = &mut Table> {
    table.iter_mut().filter_map(|(_, value)| value.as_table_mut())
}

pub fn write_manifests(mirror: &Path, manifests: &Manifests) -> Result<()> {
    manifests.iter().try_for_each(|(dir, manifest)| {
        write_if_changed(&mirror.join(dir).join("Cargo.toml"), manifest.to_string().as_bytes())
    })
}

/// Source files that the mirror has its own version of, by their paths below the workspace's root.
pub type EditedFiles = BTreeMap<PathBuf, Vec<u8>>;

/// Makes real folders down to each manifest and edited file, and links all else in them to the user's files.
pub fn link_files(root: &Path, mirror: &Path, manifests: &Manifests, edited: &EditedFiles) -> Result<()> {
    let dirs = manifests.keys().map(PathBuf::as_path).chain(edited.keys().filter_map(|path| path.parent()));
    let real_dirs: BTreeSet<&Path> = dirs.flat_map(Path::ancestors).collect();
    for dir in &real_dirs {
        let is_ours = |name: &Path| {
            real_dirs.contains(dir.join(name).as_path())
                || edited.contains_key(&dir.join(name))
                || name == "Cargo.toml" && manifests.contains_key(*dir)
                || dir.as_os_str().is_empty() && (name == "Cargo.lock" || name == "target")
        };
        let (theirs, ours) = (root.join(dir), mirror.join(dir));
        fs::create_dir_all(&ours)?;
        for entry in ours.read_dir()?.flatten() {
            let name = PathBuf::from(entry.file_name());
            // A file that we write must not be a link, or we would write to the user's file.
            let is_current = match is_ours(&name) {
                true => !entry.file_type()?.is_symlink(),
                false => same_file::is_same_file(entry.path(), theirs.join(&name)).unwrap_or(false),
            };
            if !is_current {
                remove(&entry.path())?;
            }
        }
        // A member that we add has no folder of theirs.
        let entries = if theirs.exists() { Some(theirs.read_dir()?) } else { None };
        for name in entries.into_iter().flatten().flatten().map(|entry| PathBuf::from(entry.file_name())) {
            // Cargo would rebuild a package with a build script whenever a baseline is saved.
            if !is_ours(&name)
                && name != Path::new(super::origin::BASELINES)
                && ours.join(&name).symlink_metadata().is_err()
            {
                link(&theirs.join(&name), &ours.join(&name))
                    .with_context(|| format!("cannot link to {}", name.display()))?;
            }
        }
    }
    edited.iter().try_for_each(|(path, content)| write_if_changed(&mirror.join(path), content))
}

/// Removes a file, a folder or a link, but never what a link leads to.
pub fn remove(path: &Path) -> std::io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

#[cfg(unix)]
pub fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// On Windows a symbolic link needs a privilege, so files are copied. The copy keeps its date, which cargo checks.
#[cfg(windows)]
pub fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    if original.is_dir() { junction::create(original, link) } else { fs::copy(original, link).map(drop) }
}
