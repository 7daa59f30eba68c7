//! A suite at any two commits at once. Each side has a folder in the cache that moves from commit to commit, so that
//! cargo rebuilds only what differs.

use crate::cache;
use crate::commits::Repository;
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs};
use crate::revision::{Revision, Slot};
use crate::suite::{OpenedSuite, wasm_targets};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct Pairs {
    /// The suite in the working tree.
    path: PathBuf,
    request: SuiteRequest,
    has_scripts: bool,
    needs: Needs,
    /// What each folder holds now, with its hash.
    present: BTreeMap<Slot, (String, OpenedSuite)>,
    builds: BTreeMap<(Slot, String), Vec<Build>>,
    /// Two searches that each held one of the two folders would wait for each other.
    folder: cache::Locked,
}

impl Pairs {
    pub fn of(suite: &OpenedSuite, repository: &Repository, needs: Needs) -> Result<Pairs> {
        Ok(Pairs {
            path: suite.path()?,
            request: SuiteRequest {
                pins_codegen_units: true,
                varies_layouts: true,
                is_quiet: true,
                ..suite.request.clone()
            },
            has_scripts: suite.has_scripts(),
            needs,
            present: BTreeMap::new(),
            builds: BTreeMap::new(),
            folder: cache::folder_for(&repository.top, "searches")?,
        })
    }

    /// A file that lasts from run to run, for the search that `description` tells from all others.
    pub fn journal_path(&self, description: &str) -> PathBuf {
        self.folder.path.join(cache::fingerprint((&self.path, description)) + ".jsonl")
    }

    /// The suite at one commit, built.
    pub fn alone(&mut self, hash: &str) -> Result<&OpenedSuite> {
        self.bring(Slot::New, hash).map(|suite| &*suite)
    }

    fn bring(&mut self, slot: Slot, hash: &str) -> Result<&mut OpenedSuite> {
        if self.present.get(&slot).is_none_or(|(present, _)| present != hash) {
            // The suite holds its folder's lock.
            self.present.remove(&slot);
            let suite = self.open(slot, hash)?;
            self.present.insert(slot, (hash.into(), suite));
        }
        let suite = &mut self.present.get_mut(&slot).expect("it was just put there").1;
        suite.builds = self.builds[&(slot, hash.to_owned())].clone();
        Ok(suite)
    }

    fn open(&mut self, slot: Slot, hash: &str) -> Result<OpenedSuite> {
        let revision = Revision::write_out(&self.path, &hash[..12], slot, self.has_scripts)?;
        let mut suite = OpenedSuite::in_revision(&revision, &self.request, &self.path)?;
        if !self.builds.contains_key(&(slot, hash.to_owned())) {
            suite.build(self.needs, &[])?;
            let broken = suite.builds.iter().find(|build| !build.can_run());
            ensure!(suite.builds.iter().any(Build::can_run), broken.map(Build::failure).unwrap_or_default());
            revision.check_closed(&suite.builds, &suite.builds)?;
            let dirs = revision.dirs()?;
            suite.builds.iter_mut().for_each(|build| build.revision_dirs = Some(dirs.clone()));
            // Rivals must have one wasm target, so the first commit that is built chooses it for all.
            if self.builds.is_empty() {
                self.request.wasm_targets = wasm_targets(&suite.builds);
            }
            self.builds.insert((slot, hash.into()), suite.builds.clone());
        }
        suite.revision = Some(revision);
        Ok(suite)
    }

    /// Builds a commit. Two whose code is the same byte for byte get the same text.
    pub fn fingerprint(&mut self, hash: &str) -> Result<String> {
        let code_of = |build: &Build| {
            let program =
                build.native.as_ref().ok().map(|program| std::fs::read(&program.path)).transpose()?;
            // Without a bundle we do not know what a runtime will load.
            let unknown = (build.script.is_some() && build.shareable().is_none()).then_some(hash);
            let sources =
                serde_json::to_vec(&(&build.name, &build.program, &build.browser, &build.runtime, unknown))?;
            anyhow::Ok(cache::fingerprint((program, sources)))
        };
        self.alone(hash)?.builds.iter().map(code_of).collect()
    }

    /// The suite at `new`, held against that at `old`, in code layouts that neither has had before.
    pub fn paired(&mut self, old: &str, new: &str) -> Result<&OpenedSuite> {
        let old_builds =
            self.bring(Slot::Old, old).with_context(|| format!("at {}", &old[..7]))?.builds.clone();
        let suite = self.bring(Slot::New, new).with_context(|| format!("at {}", &new[..7]))?;
        suite.hold_against(&old[..7], old_builds);
        let first = fastrand::u32(..);
        let programs = suite.builds.iter_mut().flat_map(|build| &mut build.native);
        programs
            .flat_map(|program| &mut program.layouts)
            .try_for_each(|layouts| layouts.start_again_at(first))?;
        Ok(suite)
    }
}
