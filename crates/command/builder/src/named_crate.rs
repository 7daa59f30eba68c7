//! The crate that a snippet names. Its Rust cases are built as one more member of that crate's workspace, so they get
//! its profile, patches and lock file.

use crate::cache::{self, Locked};
use crate::cargo::{Cargo, Compiled};
use crate::mirror::{self, EditedFiles};
use crate::origin::SuiteRequest;
use crate::product::Needs;
use crate::provenance;
use crate::selection::dir_of;
use crate::swap::{is_library, table_at};
use crate::switches::Switches;
use crate::users_crate::{Crate, Mirror, manifest_in};
use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Metadata, Package, Target};
use std::path::{Path, PathBuf};
use tickbench_os::say;
use toml::{Table, Value};

/// The name and folder of the member that we add.
pub const MEMBER: &str = "tickbench-snippet";

/// The fault is in the crate or in what it depends on, and not in the snippet.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BrokenCrate(String);

#[derive(Clone)]
pub struct CrateDirs {
    pub dir: PathBuf,
    /// For a revision that was written out: the same folder in the working tree.
    pub working_dir: PathBuf,
}

pub struct NamedCrate {
    dirs: CrateDirs,
    pub cargo: Cargo,
    pub metadata: Metadata,
    pub package: Package,
    pub library: Target,
    /// With the features that the switches turn on.
    pub request: SuiteRequest,
    /// From [`provenance::profile_settings`].
    pub profile: Vec<String>,
    pub folder: Locked,
}

/// The package in a folder, and its library.
pub fn library_in(metadata: &Metadata, dir: &Path) -> Result<(Package, Target)> {
    let Some(package) = metadata.packages.iter().find(|package| dir_of(package) == dir) else {
        let members = metadata.packages.iter().filter_map(|package| dir_of(package).strip_prefix(dir).ok());
        let members: Vec<String> = members.map(|dir| dir.display().to_string()).collect();
        bail!(
            "{} is a workspace: name one of its crates, which are in {}",
            dir.display(),
            members.join(", ")
        );
    };
    let library = package.targets.iter().find(|target| is_library(target) || target.is_cdylib());
    let library =
        library.with_context(|| format!("{} has no library, so nothing can call it", package.name))?;
    Ok((package.clone(), library.clone()))
}

impl NamedCrate {
    pub fn open(
        dirs: &CrateDirs,
        needs: Needs,
        switches: &Switches,
        request: &SuiteRequest,
    ) -> Result<NamedCrate> {
        let dir = dunce::canonicalize(&dirs.dir).unwrap_or(dirs.dir.clone());
        ensure!(
            dir.join("Cargo.toml").exists(),
            "the snippet names a crate, but {} holds no Cargo.toml",
            dir.display()
        );
        let working_dir = dunce::canonicalize(&dirs.working_dir).unwrap_or(dir.clone());
        let cargo = Cargo::in_dir(&dir, &working_dir, needs)?;
        let metadata = cargo.metadata()?;
        let (package, library) = library_in(&metadata, &dir)?;
        let root = metadata.workspace_root.as_std_path();
        let profile = provenance::profile_settings(&cargo.config, &root.join("Cargo.toml"), "release");
        let folder = cache::folder_for(root, "crates")?;
        if !request.is_quiet {
            let how = if switches.is_usual() { String::new() } else { format!(" with {switches}") };
            let which = if dir == working_dir { "" } else { "the old " };
            say!("Building {which}{}{how}", package.name);
        }
        let mut request = request.clone();
        request.features.named.extend(switches.cargo_features());
        let dirs = CrateDirs { dir, working_dir };
        Ok(NamedCrate { dirs, cargo, metadata, package, library, request, profile, folder })
    }

    pub fn root(&self) -> &Path {
        self.metadata.workspace_root.as_std_path()
    }

    /// Its folder, from its workspace's.
    pub fn own_dir(&self) -> &Path {
        dir_of(&self.package).strip_prefix(self.root()).unwrap_or(Path::new(""))
    }

    /// A mirror in which its library is of this one type, whatever its own manifest says.
    pub fn mirror(&self, name: &str, crate_type: &str) -> Result<Mirror> {
        let mut mirror = Mirror::of(&self.metadata, &self.folder.path, name)?;
        let library = table_at(manifest_in(&mut mirror.manifests, self.own_dir())?, "lib")?;
        library.remove("crate_type");
        library.insert("crate-type".into(), vec![crate_type].into());
        Ok(mirror)
    }

    /// Makes a mirror ready for cargo.
    pub fn write(&self, mirror: &Mirror, edited: &EditedFiles) -> Result<()> {
        let CrateDirs { dir, working_dir } = &self.dirs;
        let source = Crate { dir, working_dir, request: &self.request, switches: &Switches::default() };
        mirror::link_files(self.root(), &mirror.dir, &mirror.manifests, edited)?;
        mirror.resolve(&self.cargo, &source, self.root())?;
        mirror::write_manifests(&mirror.dir, &mirror.manifests)
    }

    pub fn members_mirror(&self) -> Result<Mirror> {
        self.mirror("snippet", "rlib")
    }

    /// Writes that mirror with a member of ours, which depends on the crate. `main_path` is from the member's folder.
    pub fn write_member(&self, mut manifest: Table, main_path: &str, main: String) -> Result<()> {
        let mut mirror = self.members_mirror()?;
        table_at(&mut manifest, "dependencies")?
            .insert(self.package.name.to_string(), self.dependency().into());
        mirror.manifests.insert(MEMBER.into(), manifest);
        let root_manifest = manifest_in(&mut mirror.manifests, Path::new(""))?;
        if !root_manifest.contains_key("workspace") {
            // In a workspace, these would become members.
            let by_path = self.package.dependencies.iter().filter_map(|dependency| dependency.path.as_ref());
            let inside = by_path.filter_map(|path| Some(path.strip_prefix(self.root()).ok()?.as_str()));
            table_at(root_manifest, "workspace")?.insert("exclude".into(), Vec::from_iter(inside).into());
        }
        let members =
            table_at(root_manifest, "workspace")?.entry("members").or_insert(Value::Array(Vec::new()));
        members.as_array_mut().context("the workspace's members are not a list")?.push(MEMBER.into());
        self.write(&mirror, &EditedFiles::from([(Path::new(MEMBER).join(main_path), main.into_bytes())]))
    }

    pub fn why_broken(&self, compiled: &Compiled, is_wasm: bool) -> BrokenCrate {
        let said = compiled.own_errors().collect::<Vec<_>>().join("\n\n");
        let cause = if said.is_empty() { compiled.cause(|_| false) } else { said };
        BrokenCrate(format!(
            "{} does not build{}: {cause}",
            self.package.name,
            if is_wasm { " for wasm" } else { "" }
        ))
    }

    fn dependency(&self) -> Table {
        let features = &self.request.features;
        let named =
            features.named.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty());
        let all = self.package.features.keys().map(String::as_str).filter(|_| features.has_all);
        Table::from_iter([
            ("path".into(), Path::new("..").join(self.own_dir()).to_string_lossy().as_ref().into()),
            ("default-features".into(), (!features.lacks_default).into()),
            ("features".into(), Vec::from_iter(named.chain(all)).into()),
        ])
    }
}
