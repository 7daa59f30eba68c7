//! The edits to a mirror's manifests that put our harnesses in place of theirs.

use crate::cache;
use crate::mirror::{DEV_DEPENDENCIES, Manifests, dependency_lists};
use anyhow::{Context, Result};
use cargo_metadata::{Package, Target};
use std::path::Path;
use tickbench_model::wasi::WasmTarget;
use tickbench_os::files::write_if_changed;
use toml::{Table, Value};

/// Each package that we stand in for, and the folder of ours that does.
const STAND_INS: [(&str, &str); 7] = [
    ("bencher", "bencher"),
    ("codspeed-bencher-compat", "bencher"),
    ("codspeed-criterion-compat", "criterion"),
    ("codspeed-divan-compat", "divan"),
    ("criterion", "criterion"),
    ("divan", "divan"),
    ("wasm-bindgen-test", "bindgen-test"),
];
const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

/// How close a package is to a harness in the dependency graph, from the farthest to the nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Other,
    UsesHarness,
    Harness,
}

pub fn role_of(package: &str, lock: &Table) -> Role {
    let is_harness = |package: &str| STAND_INS.iter().any(|(name, _)| *name == package);
    // An entry is a name, and then a version if the name alone would not do.
    let mut uses = locked_packages(lock)
        .filter(|locked| locked.get("name").and_then(Value::as_str) == Some(package))
        .filter_map(|locked| locked.get("dependencies")?.as_array())
        .flatten()
        .filter_map(|entry| entry.as_str()?.split(' ').next());
    if is_harness(package) {
        Role::Harness
    } else if uses.any(is_harness) {
        Role::UsesHarness
    } else {
        Role::Other
    }
}

fn locked_packages(lock: &Table) -> impl Iterator<Item = &Value> {
    lock.get("package").and_then(Value::as_array).into_iter().flatten()
}

pub fn table_at<'a>(table: &'a mut Table, key: &str) -> Result<&'a mut Table> {
    table
        .entry(key)
        .or_insert_with(|| Table::new().into())
        .as_table_mut()
        .with_context(|| format!("{key} is not a table"))
}

fn by_path(package: &str, dir: &Path) -> Value {
    let entry = [("package", package), ("path", &dir.to_string_lossy())];
    Table::from_iter(entry.map(|(key, value)| (key.to_owned(), value.into()))).into()
}

/// Patches every harness in the lock file, so that helper crates get ours too.
pub fn patch_harnesses(root_manifest: &mut Table, lock_file: &str, libraries: &Path) -> Result<()> {
    let lock: Table = lock_file.parse()?;
    for locked in locked_packages(&lock) {
        let text = |key: &str| locked.get(key).and_then(Value::as_str).unwrap_or_default();
        let Some((name, ours)) = STAND_INS.into_iter().find(|(name, _)| *name == text("name")) else {
            continue;
        };
        // A harness without a source is the workspace's own code.
        let Some((kind, url)) = text("source").split_once('+') else { continue };
        let source = match kind {
            "sparse" => text("source"),
            _ if url == CRATES_IO => "crates-io",
            _ => url.split(['?', '#']).next().unwrap_or(url),
        };
        let stand_in =
            by_path(name, &write_stand_in(&libraries.join("harnesses").join(ours), name, text("version"))?);
        let patches = table_at(root_manifest, "patch")?;
        // Cargo does not patch a patch, so theirs is replaced.
        let mut theirs = patches.iter_mut().filter_map(|(_, list)| list.get_mut(name));
        if let Some(patch) = theirs.next().filter(|_| kind == "git") {
            *patch = stand_in;
        } else {
            let key = format!("{name}-{}", cache::fingerprint(text("version")));
            table_at(patches, source)?.insert(key, stand_in);
        }
    }
    Ok(())
}

/// Writes a package that has their harness's name and version, and our source.
fn write_stand_in(ours: &Path, name: &str, version: &str) -> Result<std::path::PathBuf> {
    let mut manifest: Table = std::fs::read_to_string(ours.join("Cargo.toml"))?.parse()?;
    (manifest["package"]["name"], manifest["package"]["version"]) = (name.into(), version.into());
    let source = ours.join("src/lib.rs").to_string_lossy().into_owned();
    manifest.insert("lib".into(), Table::from_iter([("path".to_owned(), source.into())]).into());
    // Beside ours, so that the paths of its dependencies hold.
    let dir = ours.with_file_name(format!("{name}-{version}"));
    write_if_changed(&dir.join("Cargo.toml"), manifest.to_string().as_bytes())?;
    Ok(dir)
}

/// A dependency of this name hides the compiler's own, which `#[bench]` expands to.
pub fn add_libtest(manifest: &mut Table, libraries: &Path) -> Result<()> {
    let key =
        DEV_DEPENDENCIES.into_iter().find(|key| manifest.contains_key(*key)).unwrap_or(DEV_DEPENDENCIES[0]);
    table_at(manifest, key)?
        .insert("test".into(), by_path("tickbench-libtest", &libraries.join("harnesses/libtest")));
    Ok(())
}

/// parking_lot can wait in wasm only with this crate's feature `nightly`. Without it, a contended lock panics.
pub const PARKING_CRATE: &str = "parking_lot_core";

pub fn let_threads_park(manifest: &mut Table, lock_file: &str) -> Result<()> {
    if lock_file.contains(&format!("name = \"{PARKING_CRATE}\"\nversion = \"0.9.")) {
        let entry: Table =
            format!("package = '{PARKING_CRATE}'\nversion = '0.9'\nfeatures = ['nightly']").parse()?;
        let of_target = table_at(table_at(manifest, "target")?, WasmTarget::WasiWithThreads.triple())?;
        table_at(of_target, "dependencies")?.insert(PARKING_CRATE.into(), entry.into());
    }
    Ok(())
}

/// Keeps a library's and binaries' unit tests from being built, where they hold no benchmark.
pub fn leave_out_tests(
    manifest: &mut Table,
    package: &Package,
    is_kept: impl Fn(&Target) -> bool,
) -> Result<()> {
    for target in package.targets.iter().filter(|target| !is_kept(target)) {
        let entry = if target.is_bin() {
            bin_entry(manifest, &target.name)?
        } else if is_library(target) {
            table_at(manifest, "lib")?
        } else {
            continue;
        };
        entry.insert("bench".into(), false.into());
    }
    Ok(())
}

/// A binary that cargo finds by itself gets an entry first.
fn bin_entry<'a>(manifest: &'a mut Table, name: &str) -> Result<&'a mut Table> {
    let bins = manifest.entry("bin").or_insert(Value::Array(Vec::new()));
    let bins = bins.as_array_mut().context("bin is not a list")?;
    let is_named = |bin: &Value| bin.get("name").and_then(Value::as_str) == Some(name);
    if !bins.iter().any(is_named) {
        bins.push(Table::from_iter([("name".to_owned(), name.into())]).into());
    }
    bins.iter_mut().find(|bin| is_named(bin)).and_then(Value::as_table_mut).context("a bin is not a table")
}

pub fn is_library(target: &Target) -> bool {
    use cargo_metadata::TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target.kind.iter().any(|kind| matches!(kind, Lib | RLib | CDyLib | DyLib | StaticLib | ProcMacro))
}

/// `keys` are the names that manifests know them by.
pub fn drop_dev_dependencies(manifests: &mut Manifests, keys: &[String]) {
    for manifest in manifests.values_mut() {
        for list in dependency_lists(manifest, |key| DEV_DEPENDENCIES.contains(&key)) {
            list.retain(|name, _| !keys.iter().any(|key| key == name));
        }
    }
}
