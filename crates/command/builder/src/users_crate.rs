//! A crate of the user's, and how a mirror of its workspace is set up for cargo.

use crate::cache;
use crate::cargo::Cargo;
use crate::cargo::private_paths::PrivatePaths;
use crate::mirror::{self, Manifests};
use crate::origin::SuiteRequest;
use crate::selection::dir_of;
use crate::surroundings::MirroredParents;
use crate::switches::Switches;
use anyhow::{Context, Result};
use cargo_metadata::Metadata;
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_model::wasi::WasmTarget;
use tickbench_os::files::write_if_changed;

#[derive(Clone, Copy)]
pub struct Crate<'a> {
    pub dir: &'a Path,
    /// For a revision that was written out: the same folder in the working tree.
    pub working_dir: &'a Path,
    pub request: &'a SuiteRequest,
    pub switches: &'a Switches,
}

/// A mirror's place and manifests. Its files are still to be linked.
pub struct Mirror {
    pub dir: PathBuf,
    pub manifests: Manifests,
    pub private_paths: PrivatePaths,
    pub memo_path: PathBuf,
}

/// What is known of a workspace until its manifests, lock file or features change.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct ResolvedWorkspace {
    inputs: String,
    /// As cargo resolves it before the swap.
    pub lock_file: String,
    pub left_out: Vec<String>,
}

impl Mirror {
    /// The one of this name in our `folder` for the workspace.
    pub fn of(metadata: &Metadata, folder: &Path, name: &str) -> Result<Mirror> {
        let root = metadata.workspace_root.as_std_path();
        // Code may reach beyond its workspace from `CARGO_MANIFEST_DIR`.
        let surroundings = MirroredParents::new(root.to_owned(), folder.join(format!("{name}-root")));
        surroundings.link()?;
        let dependencies = metadata.packages.iter().flat_map(|package| &package.dependencies);
        let by_path = dependencies.filter_map(|dependency| Some(dependency.path.as_ref()?.as_std_path()));
        let members: Vec<&Path> = metadata.packages.iter().map(dir_of).collect();
        let folders: Vec<&Path> = by_path.chain(members.clone()).chain([root, folder]).collect();
        Ok(Mirror {
            manifests: mirror::read_manifests(root, &members)?,
            private_paths: PrivatePaths::of_build(&folders, Some(&surroundings)),
            dir: surroundings.inner,
            memo_path: folder.join(format!("{name}.json")),
        })
    }

    /// Brings its lock file up to date, unless the memo shows that it is. `root` is the user's workspace.
    pub fn resolve(&self, cargo: &Cargo, source: &Crate, root: &Path) -> Result<ResolvedWorkspace> {
        let depth = source.dir.strip_prefix(root).map_or(0, |below| below.iter().count());
        let working_root = source.working_dir.ancestors().nth(depth).unwrap_or(root);
        // A revision without a lock file gets the working tree's, so that only the code differs.
        let their_lock = fs::read(root.join("Cargo.lock"))
            .or_else(|_| fs::read(working_root.join("Cargo.lock")))
            .unwrap_or_default();
        let inputs = cache::fingerprint((
            format!("{:?} {:?}", self.manifests, source.request.features),
            &their_lock,
            cargo.rustflags(Some(WasmTarget::Plain), &Switches::default()).0,
        ));
        let kept = fs::read(&self.memo_path).ok();
        let kept = kept.and_then(|json| serde_json::from_slice::<ResolvedWorkspace>(&json).ok());
        if let Some(memo) = kept.filter(|memo| memo.inputs == inputs) {
            return Ok(memo);
        }
        mirror::write_manifests(&self.dir, &self.manifests)?;
        let lock_path = self.dir.join("Cargo.lock");
        if their_lock.is_empty() {
            let _ = fs::remove_file(&lock_path);
        } else {
            write_if_changed(&lock_path, &their_lock)?;
        }
        cargo.output("update", &self.dir.join("Cargo.toml"), &["--workspace"])?;
        let lock_file = fs::read_to_string(&lock_path)?;
        let memo = ResolvedWorkspace { inputs, lock_file, left_out: Vec::new() };
        fs::write(&self.memo_path, serde_json::to_vec(&memo)?)?;
        Ok(memo)
    }
}

/// `dir` is below the workspace's root.
pub fn manifest_in<'a>(manifests: &'a mut Manifests, dir: &Path) -> Result<&'a mut toml::Table> {
    manifests.get_mut(dir).context("a member has no manifest")
}
