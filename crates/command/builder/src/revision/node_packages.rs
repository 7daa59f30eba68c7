//! A revision's JavaScript packages. They are a copy of the installed ones if it asks for the same, and
//! are otherwise installed from its own lock file.

use super::trees::Trees;
use crate::mirror;
use anyhow::{Context, Result, bail};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tickbench_os::say;

const INSTALLED: &str = "node_modules";
const MANIFEST: &str = "package.json";
/// Each lock file, and the command that installs exactly what it says.
const LOCK_FILES: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn install --frozen-lockfile"),
    ("bun.lock", "bun install --frozen-lockfile"),
    ("bun.lockb", "bun install --frozen-lockfile"),
    ("npm-shrinkwrap.json", "npm ci --no-audit --no-fund"),
    ("package-lock.json", "npm ci --no-audit --no-fund"),
];
const WITHOUT_LOCK_FILE: &str = "npm install --no-audit --no-fund";
/// The parts of a manifest that decide what is installed.
const DEPENDENCY_FIELDS: [&str; 8] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
    "overrides",
    "resolutions",
    "pnpm",
    "workspaces",
];

fn read_manifest(path: &Path) -> Option<serde_json::Value> {
    serde_json::from_str(&tickbench_exchange::text::decode(&fs::read(path).ok()?).ok()?).ok()
}

pub struct NodePackages<'a> {
    pub trees: &'a Trees,
    /// In the working tree.
    pub suite_dir: &'a Path,
}

impl NodePackages<'_> {
    /// `changed` are the files that differ between the two sides, from the top of either.
    pub fn must_be_installed(&self, changed: &[PathBuf]) -> bool {
        let dependencies = |top: &Path, manifest: &Path| {
            let manifest = read_manifest(&top.join(manifest))?;
            Some(DEPENDENCY_FIELDS.map(|field| manifest[field].clone()))
        };
        let changes_packages = |path: &PathBuf| {
            LOCK_FILES.iter().any(|(name, _)| path.ends_with(name))
                || path.extension().is_some_and(|ending| ending == "patch")
                || path.ends_with(MANIFEST)
                    && dependencies(&self.trees.old, path) != dependencies(&self.trees.working, path)
        };
        // Yarn's Plug'n'Play has no folder of packages to copy.
        changed.iter().any(changes_packages)
            || self.trees.up_from(self.suite_dir).any(|dir| dir.join(".pnp.cjs").exists())
    }

    /// Installs each project that holds the suite.
    pub fn install(&self, revision_name: &str) -> Result<()> {
        // An installer would find that parent workspace, and write to the user's packages through our links.
        let is_workspace = |dir: &&Path| {
            dir.join("pnpm-workspace.yaml").exists()
                || read_manifest(&dir.join(MANIFEST))
                    .is_some_and(|manifest| !manifest["workspaces"].is_null())
        };
        if let Some(dir) = self.trees.working.ancestors().skip(1).find(is_workspace) {
            bail!(
                "{revision_name} needs packages of its own, but they belong to the workspace in {}, outside the repository",
                dir.display()
            );
        }
        let mut dirs: Vec<&Path> = self.trees.up_from(self.suite_dir).collect();
        dirs.reverse();
        let mut is_in_project = false;
        for working_dir in dirs {
            let dir = self.trees.on_old_side(working_dir);
            let locked =
                LOCK_FILES.iter().find(|(name, _)| dir.join(name).exists()).map(|(_, command)| *command);
            let is_unlocked_project = dir.join(MANIFEST).exists()
                && !dir.join(INSTALLED).exists()
                && (!is_in_project || working_dir.join(INSTALLED).exists());
            let Some(line) = locked.or(is_unlocked_project.then_some(WITHOUT_LOCK_FILE)) else { continue };
            is_in_project = true;
            say!("{revision_name} needs packages of its own. Installing them in the cache, with `{line}`.");
            let cannot = || format!("cannot install the packages of {revision_name}, with `{line}`");
            let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
            let mut command = Command::new(which::which(program).with_context(cannot)?);
            tickbench_installer::run(command.current_dir(&dir).args(arguments.split(' ')))
                .with_context(cannot)?;
        }
        Ok(())
    }

    /// `old_files` are the revision's, by their full paths.
    pub fn copy_installed(&self, old_files: &[PathBuf]) -> Result<()> {
        let manifests = old_files.iter().filter(|path| path.ends_with(MANIFEST));
        let projects = manifests.filter_map(|path| {
            Some(self.trees.working.join(path.parent()?.strip_prefix(&self.trees.old).ok()?))
        });
        let dirs: BTreeSet<PathBuf> =
            projects.chain(self.trees.up_from(self.suite_dir).map(Into::into)).collect();
        for installed in dirs.iter().map(|dir| dir.join(INSTALLED)).filter(|installed| installed.is_dir()) {
            if self.trees.on_old_side(&installed).symlink_metadata().is_err() {
                self.copy(&installed).with_context(|| format!("cannot copy {}", installed.display()))?;
            }
        }
        Ok(())
    }

    /// Copies a folder of packages. One link would not do: Node resolves imports from a package's real path, and so
    /// would load the working tree's workspace members.
    fn copy(&self, installed: &Path) -> Result<()> {
        let mut links = Vec::new();
        for entry in walkdir::WalkDir::new(installed).follow_root_links(false) {
            let entry = entry?;
            let (theirs, ours) = (entry.path(), self.trees.on_old_side(entry.path()));
            if entry.path_is_symlink() {
                let target = crate::paths::tidied(&theirs.with_file_name(fs::read_link(theirs)?));
                links.push((self.trees.on_old_side(&target), ours));
            } else if entry.file_type().is_dir() {
                fs::create_dir_all(ours)?;
            } else {
                // A hard link cannot cross file systems.
                fs::hard_link(theirs, &ours).or_else(|_| fs::copy(theirs, &ours).map(drop))?;
            }
        }
        let mut with_target = links.iter().filter(|(target, _)| cfg!(unix) || target.exists());
        Ok(with_target.try_for_each(|(target, link)| mirror::link(target, link))?)
    }
}
