//! The old side of `--against`: a git revision, written out in our cache. It has its own files and
//! packages, and the working tree's local configuration. Both are checked, and not taken on trust.
//! It lies under a mirror of the working tree's parent folders, so tools that search upwards find the same files.

mod checkout;
mod node_packages;
mod trees;

use super::commits::Repository;
use super::git::{git, is_ignored, printed, printed_paths};
use super::product::{Build, RevisionDirs};
use super::surroundings::TOOLCHAIN_FILES;
use super::{cache, cargo, mirror};
use anyhow::{Result, bail, ensure};
use checkout::{Contents, check_out};
use node_packages::NodePackages;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use tickbench_installer::{cache_dir, cargo_home};
use trees::Trees;

/// Which of a repository's two folders in the cache a revision goes to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Old,
    New,
}

pub struct Revision {
    /// As the user named it.
    name: String,
    pub short_hash: String,
    /// Where the suite is in it.
    pub suite: PathBuf,
    /// The suite's folder in the working tree.
    pub working_dir: PathBuf,
    trees: Trees,
    /// The files that differ from the working tree's, from the top.
    changed: Vec<PathBuf>,
    _folder: cache::Locked,
}

impl Revision {
    /// `suite` is a file or folder of the working tree, by its full path.
    pub fn write_out(suite: &Path, name: &str, slot: Slot, has_node_packages: bool) -> Result<Revision> {
        let dir = if suite.is_dir() { suite } else { suite.parent().unwrap_or(suite) };
        let repository = Repository::of(suite)?;
        let (hash, top) = (repository.hash_of(name)?, repository.top);
        // The names are equally long, so that the paths in both sides' programs are too.
        let folder =
            cache::folder_for(&top.join(if slot == Slot::Old { "old" } else { "new" }), "revisions")?;
        let (trees, mut contents) = (Trees::new(top.clone(), folder.path.join("root")), Contents::default());
        check_out(&top, &hash, &trees.old, &folder.path, &mut contents)?;
        let old_suite = trees.on_old_side(suite);
        ensure!(
            contents.files.iter().any(|file| file.starts_with(&old_suite)),
            "{name} has no {}",
            suite.strip_prefix(&top)?.display()
        );
        let changed =
            printed_paths(git(&top).args(["diff", "--name-only", "--no-renames", "-z", &hash, "--"]))?;

        let packages = NodePackages { trees: &trees, suite_dir: dir };
        let must_install = has_node_packages && packages.must_be_installed(&changed);
        let (stamp_path, stamp) = (folder.path.join("installed"), format!("{hash} {}", dir.display()));
        let is_installed = must_install && fs::read_to_string(&stamp_path).is_ok_and(|kept| kept == stamp);
        if !is_installed {
            fs::write(&stamp_path, "")?;
            contents.leftovers.iter().try_for_each(|path| mirror::remove(path))?;
        }
        trees.surroundings.link()?;
        trees.link_ignored_configuration(dir)?;
        if must_install && !is_installed {
            packages.install(name)?;
            fs::write(&stamp_path, stamp)?;
        } else if has_node_packages && !must_install {
            packages.copy_installed(&contents.files)?;
        }
        let revision = Revision {
            name: name.to_owned(),
            short_hash: printed(git(&top).args(["rev-parse", "--short", &hash]))?,
            suite: old_suite,
            working_dir: dir.to_owned(),
            trees,
            changed,
            _folder: folder,
        };
        revision.check_links(&contents.links)?;
        Ok(revision)
    }

    /// Makes its builds run in its own folders. One that was made from a file of the working tree is refused.
    pub fn adopt(&self, builds: &mut [Build]) -> Result<()> {
        if let Some(path) = self.of_working_tree(builds.iter().flat_map(|build| &build.inputs)).next() {
            bail!(
                "{} takes {} from the working tree, so a change to it would not show. Refer to it by a relative path",
                self.name,
                path.display()
            );
        }
        let current = self.trees.on_old_side(&dunce::canonicalize(std::env::current_dir()?)?);
        fs::create_dir_all(&current)?;
        for build in builds {
            // C reads its data from where the command was started.
            if let Some(library) = build.native.as_mut().ok().filter(|program| program.loader.is_some()) {
                library.working_dir = Some(current.clone());
            }
            build.revision_dirs = Some(RevisionDirs {
                suite: self.trees.on_old_side(&self.working_dir),
                current: current.clone(),
                own_tree: self.trees.old.clone(),
                working_tree: self.trees.working.clone(),
            });
        }
        Ok(())
    }

    /// Keeps the paths that belong to the working tree. Caches do not count, though CI often keeps them inside it.
    fn of_working_tree<'a>(
        &'a self,
        paths: impl Iterator<Item = &'a PathBuf>,
    ) -> impl Iterator<Item = &'a PathBuf> {
        let caches = [cache_dir(), cargo_home()].map(|dir| dunce::canonicalize(&dir).unwrap_or(dir));
        paths.filter(move |path| {
            path.starts_with(&self.trees.working) && !caches.iter().any(|dir| path.starts_with(dir))
        })
    }

    fn check_links(&self, links: &[PathBuf]) -> Result<()> {
        for link in links {
            let target = dunce::canonicalize(link).ok();
            ensure!(
                self.of_working_tree(target.iter()).next().is_none(),
                "in {}, the link {} leads into the working tree, so both sides would share what is there. Make it relative",
                self.name,
                link.strip_prefix(&self.trees.old)?.display()
            );
        }
        Ok(())
    }

    /// If the old side does not build, the likely cause is a file that the new side uses and that git does not track.
    pub fn explain_failure(&self, new: &[Build]) -> String {
        let inputs = self.of_working_tree(new.iter().flat_map(|build| &build.inputs));
        let mut missing = inputs.filter(|path| !self.trees.on_old_side(path).exists());
        match missing.find(|path| is_ignored(&self.trees.working, path)) {
            Some(path) => format!(
                "git ignores {}, so {} has no version of it. Use the source that it is made from, or compare with --save-baseline and --baseline",
                path.display(),
                self.name
            ),
            None => format!("at {}", self.name),
        }
    }

    /// Refuses sides that differ in a compiler or a configuration of cargo's that no commit explains. `other` is the
    /// new side, unless that is the working tree.
    pub fn check_tools(
        &self,
        other: Option<&Revision>,
        [old_compiler, new_compiler]: [&String; 2],
    ) -> Result<()> {
        let mut changed = self.changed.iter().chain(other.iter().flat_map(|other| &other.changed));
        ensure!(
            old_compiler == new_compiler
                || changed.any(|path| TOOLCHAIN_FILES.iter().any(|name| path.ends_with(name))),
            "{} was built by {old_compiler} and the new side by {new_compiler}, though no toolchain file in git differs. Set RUSTUP_TOOLCHAIN for both",
            self.name
        );
        if new_compiler.is_empty() { Ok(()) } else { self.check_cargo_configuration() }
    }

    fn check_cargo_configuration(&self) -> Result<()> {
        let found_from = |dir: &Path| -> Result<BTreeSet<PathBuf>> {
            Ok(cargo::config::files(dir)?
                .iter()
                .filter_map(|file| dunce::canonicalize(&file.path).ok())
                .collect())
        };
        let mut of_old = found_from(&self.trees.on_old_side(&self.working_dir))?;
        let mut of_new = found_from(&self.working_dir)?;
        // Each side has its own version of what git holds.
        of_old.retain(|path| !path.starts_with(&self.trees.old));
        of_new.retain(|path| {
            !path.starts_with(&self.trees.working) || is_ignored(&self.trees.working, path) && cfg!(unix)
        });
        match of_old.symmetric_difference(&of_new).next() {
            Some(path) => bail!(
                "cargo would read {} for only one side of the comparison. Move it, or set TICKBENCH_CACHE to a folder that it does not reach",
                path.display()
            ),
            None => Ok(()),
        }
    }
}
