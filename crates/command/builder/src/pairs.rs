//! A suite at any two commits at once. Each side has a folder in the cache that moves from commit to commit, so that
//! cargo rebuilds only what differs.

use crate::cache;
use crate::commits::Repository;
use crate::product::{Build, Needs};
use crate::revision::Slot;
use crate::suite::OpenedSuite;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;
use tickbench_model::history::Commit;

pub struct Pairs {
    in_working_tree: OpenedSuite,
    needs: Needs,
    /// What each folder holds now, with its hash.
    present: BTreeMap<Slot, (String, OpenedSuite)>,
    builds: BTreeMap<(Slot, String), Vec<Build>>,
    /// Two searches that each held one of the two folders would wait for each other.
    folder: cache::Locked,
}

impl Pairs {
    pub fn of(mut suite: OpenedSuite, repository: &Repository, needs: Needs) -> Result<Pairs> {
        let request = &mut suite.request;
        (request.pins_codegen_units, request.varies_layouts, request.is_quiet) = (true, true, true);
        let folder = cache::folder_for(&repository.top, "searches")?;
        Ok(Pairs { in_working_tree: suite, needs, present: BTreeMap::new(), builds: BTreeMap::new(), folder })
    }

    /// A file that lasts from run to run, for the search that `description` tells from all others.
    pub fn journal_path(&self, description: &str) -> Result<PathBuf> {
        let suite = &self.in_working_tree;
        let choices = (&suite.request.bench, suite.request.features.arguments(), &suite.request.c_options);
        Ok(self.folder.path.join(cache::fingerprint((suite.path()?, choices, description)) + ".jsonl"))
    }

    /// The suite at one commit, built.
    pub fn alone(&mut self, commit: &Commit) -> Result<&OpenedSuite> {
        let suite = self.take(Slot::New, commit)?;
        Ok(self.put_back(Slot::New, commit, suite))
    }

    /// The suite at `new`, held against that at `old`, in code layouts that neither has had before.
    pub fn paired(&mut self, old: &Commit, new: &Commit) -> Result<&OpenedSuite> {
        let mut old_suite = self.take(Slot::Old, old).with_context(|| format!("at {}", old.short_hash()))?;
        let mut suite = self.take(Slot::New, new).with_context(|| format!("at {}", new.short_hash()))?;
        suite.hold_against_revision(old.short_hash(), &mut old_suite, self.needs)?;
        let first_layout = fastrand::u32(..);
        for program in suite.builds.iter_mut().filter_map(|build| build.native.as_mut().ok()) {
            if let Some(layouts) = &mut program.layouts {
                layouts.start_again_at(first_layout)?;
            }
        }
        self.put_back(Slot::Old, old, old_suite);
        Ok(self.put_back(Slot::New, new, suite))
    }

    /// The suite at a commit, as it is built by itself.
    fn take(&mut self, slot: Slot, commit: &Commit) -> Result<OpenedSuite> {
        // The suite of another commit is dropped here, since it holds the folder's lock.
        let present = self.present.remove(&slot).filter(|(hash, _)| *hash == commit.hash);
        let mut suite = match present {
            Some((_, suite)) => suite,
            None => self.in_working_tree.at_revision(&commit.hash[..12], slot)?,
        };
        // An earlier pairing may have changed these.
        (suite.request.pins_codegen_units, suite.request.wasm_targets) = (true, BTreeMap::new());
        let key = (slot, commit.hash.clone());
        if let Some(builds) = self.builds.get(&key) {
            suite.builds = builds.clone();
        } else {
            suite.build(self.needs, &[])?;
            ensure!(suite.builds.iter().any(Build::can_run), suite.builds[0].failure());
            self.builds.insert(key, suite.builds.clone());
        }
        Ok(suite)
    }

    fn put_back(&mut self, slot: Slot, commit: &Commit, suite: OpenedSuite) -> &OpenedSuite {
        self.present.insert(slot, (commit.hash.clone(), suite));
        &self.present[&slot].1
    }
}
