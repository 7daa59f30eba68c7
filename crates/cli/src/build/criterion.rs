//! Builds a crate's criterion benchmarks against our implementation of that API. A package in the
//! cache points at their files, so nothing of theirs is changed.

use super::cargo::{self, BuildSpec, CompileErrors};
use super::origin::SuiteRequest;
use super::product::{Build, Needs, Variant};
use crate::output::write_if_changed;
use anyhow::{Result, ensure};
use cargo_metadata::{Dependency, DependencyKind, Package, Target};
use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use toml::{Table, Value, toml};

const HINT: &str = "their benchmarks do not build against tickbench's criterion. It lacks async benchmarks, profilers, measurements \
    other than wall time, and the Benchmark, ParameterizedBenchmark and Fun types of 0.3; --bench NAME builds one file alone";

pub fn build(
    package: &Package,
    workspace: &Path,
    request: &SuiteRequest,
    needs: Needs,
    variant: &Variant,
) -> Result<Vec<Build>> {
    let their_dir = package.manifest_path.parent().expect("a manifest is in a folder").as_std_path();
    let uses_criterion = |target: &Target| {
        target.is_bench() && fs::read_to_string(&target.src_path).is_ok_and(|text| text.contains("criterion"))
    };
    let benches = cargo::chosen(package, request, uses_criterion)?;
    let has_library =
        package.targets.iter().any(|target| target.is_lib() || target.is_rlib() || target.is_proc_macro());
    let features: Vec<String> = request
        .features
        .iter()
        .chain(benches.iter().flat_map(|bench| &bench.required_features))
        .cloned()
        .collect();
    ensure!(has_library || features.is_empty(), "features need a library target");

    let (scratch, _lock) = cargo::scratch()?;
    let mut hasher = DefaultHasher::new();
    their_dir.hash(&mut hasher);
    let name = format!("benches-of-{}-{:08x}", package.name, hasher.finish() as u32);
    let dir = scratch.join(&name);
    let mut manifest = manifest(&name, package, &benches, has_library);
    inherit_build_settings(&mut manifest, workspace);
    let manifest = manifest.to_string();
    // Their lock file keeps their versions. Ours starts from it whenever either side has changed.
    let their_lock = fs::read(workspace.join("Cargo.lock")).unwrap_or_default();
    if fs::read(dir.join("their.lock")).ok().as_ref() != Some(&their_lock) && !their_lock.is_empty() {
        write_if_changed(&dir.join("Cargo.lock"), &their_lock)?;
        write_if_changed(&dir.join("their.lock"), &their_lock)?;
    }
    write_if_changed(&dir.join("Cargo.toml"), manifest.as_bytes())?;
    let set_dir = format!("cargo::rustc-env=CARGO_MANIFEST_DIR={}", their_dir.display());
    write_if_changed(
        &dir.join("build.rs"),
        format!("fn main() {{ println!(\"{{}}\", {set_dir:?}); }}").as_bytes(),
    )?;

    let spec = BuildSpec {
        package_dir: dir,
        target_dir: scratch.join("target"),
        working_dir: Some(their_dir.to_owned()),
        bins: benches.iter().map(|bench| bench.name.clone()).collect(),
        features,
        wasm_rustflags: vec!["--cfg=getrandom_backend=\"custom\"".into()],
        is_quiet: false,
    };
    cargo::build(&spec, needs, variant).map_err(|error| {
        let is_ours = |errors: &CompileErrors| {
            errors.0.iter().any(|error| {
                error
                    .rendered
                    .as_ref()
                    .is_some_and(|text| text.to_lowercase().contains("criterion") || text.contains("Bencher"))
            })
        };
        if error.downcast_ref().is_some_and(is_ours) { error.context(HINT) } else { error }
    })
}

fn manifest(name: &str, package: &Package, benches: &[&Target], has_library: bool) -> Table {
    let (version, edition) = (package.version.to_string(), package.edition.as_str());
    let mut manifest = toml! {
        [package]
        name = name
        version = version
        edition = edition
        resolver = "2"
        [workspace]
        [dependencies]
        criterion = { package = "tickbench-criterion", path = "../libraries/harnesses/criterion" }
        [target."cfg(target_family = \"wasm\")".dependencies]
        tickbench-getrandom = { package = "getrandom", version = "0.2", features = ["custom"] }
    };
    let words = words_in(benches);
    // A dependency that the benchmarks never name is left out: those of tests often do not build for wasm.
    let is_used = |dependency: &&Dependency| {
        let name = dependency.rename.as_ref().unwrap_or(&dependency.name).replace('-', "_");
        let is_ours = dependency.name == "criterion" || dependency.name == package.name.as_str();
        dependency.kind != DependencyKind::Build && !is_ours && words.contains(&name)
    };
    for dependency in package.dependencies.iter().filter(is_used) {
        let mut path = vec!["dependencies".to_owned()];
        if let Some(platform) = &dependency.target {
            path.splice(..0, ["target".to_owned(), platform.to_string()]);
        }
        let key = dependency.rename.clone().unwrap_or(dependency.name.clone());
        // As a dev-dependency it comes later and wins; its other features arrive through their library.
        table_at(&mut manifest, &path).insert(key, entry(dependency).into());
    }
    if has_library {
        let dir = package.manifest_path.parent().map(|dir| dir.as_str());
        let library = Table::from_iter([("path".to_owned(), dir.unwrap_or(".").into())]);
        table_at(&mut manifest, &["dependencies".into()]).insert(package.name.to_string(), library.into());
        // Their `cfg(feature = ..)` must read the same in our package.
        for (feature, implied) in &package.features {
            let own = implied.iter().filter(|implied| package.features.contains_key(*implied)).cloned();
            let enables: Vec<String> = own.chain([format!("{}/{feature}", package.name)]).collect();
            table_at(&mut manifest, &["features".into()]).insert(feature.clone(), enables.into());
        }
    }
    let bin = |bench: &&Target| {
        Table::from_iter([
            ("name".to_owned(), bench.name.as_str().into()),
            ("path".to_owned(), bench.src_path.as_str().into()),
        ])
    };
    manifest.insert("bin".into(), benches.iter().map(bin).collect::<Vec<_>>().into());
    manifest
}

fn table_at<'a>(table: &'a mut Table, path: &[String]) -> &'a mut Table {
    path.iter().fold(table, |table, key| {
        table.entry(key).or_insert_with(|| Table::new().into()).as_table_mut().expect("we made it a table")
    })
}

fn entry(dependency: &Dependency) -> Table {
    let mut entry = Table::new();
    let mut set = |key: &str, value: Value| entry.insert(key.to_owned(), value);
    set("package", dependency.name.as_str().into());
    set("features", dependency.features.clone().into());
    set("default-features", dependency.uses_default_features.into());
    let source = dependency.source.as_ref().map(ToString::to_string).unwrap_or_default();
    match (&dependency.path, source.strip_prefix("git+")) {
        (Some(path), _) => set("path", path.as_str().into()),
        (_, Some(git)) => {
            let (url, reference) = git.split_once('?').unwrap_or((git, ""));
            reference.split_once('=').and_then(|(kind, name)| set(kind, name.into()));
            set("git", url.into())
        }
        _ => set("version", dependency.req.to_string().into()),
    };
    entry
}

/// Every word in the Rust files beside and below the benchmarks.
fn words_in(benches: &[&Target]) -> BTreeSet<String> {
    let is_other_bench = |path: &Path, own: &Target| {
        path != own.src_path && fs::read_to_string(path).is_ok_and(|text| text.contains("criterion_main"))
    };
    let mut words = BTreeSet::new();
    for bench in benches {
        let files = walkdir::WalkDir::new(bench.src_path.parent().unwrap_or(&bench.src_path))
            .into_iter()
            .filter_entry(|entry| entry.file_name() != "target");
        for file in files.flatten().filter(|file| {
            file.path().extension().is_some_and(|ending| ending == "rs")
                && !is_other_bench(file.path(), bench)
        }) {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            words.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_owned));
        }
    }
    words
}

/// `cargo bench` uses their bench profile, which starts from their release profile, and their patches.
fn inherit_build_settings(manifest: &mut Table, workspace: &Path) {
    let theirs: Table = fs::read_to_string(workspace.join("Cargo.toml"))
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or_default();
    let profile = |name: &str| theirs.get("profile")?.get(name)?.as_table().cloned();
    let release = table_at(manifest, &["profile".into(), "release".into()]);
    release.extend([profile("release"), profile("bench")].into_iter().flatten().flatten());
    // Debug information changes no code and multiplies the module's size; names are needed to show code.
    release.retain(|key, _| !matches!(key, "debug" | "strip" | "panic" | "inherits" | "package"));
    if let Some(Value::Table(mut patches)) = theirs.get("patch").cloned() {
        let patched =
            patches.iter_mut().filter_map(|(_, registry)| registry.as_table_mut()).flat_map(Table::iter_mut);
        for path in patched.filter_map(|(_, patch)| patch.get_mut("path")) {
            *path = workspace.join(path.as_str().unwrap_or_default()).to_string_lossy().as_ref().into();
        }
        manifest.insert("patch".into(), patches.into());
    }
}
