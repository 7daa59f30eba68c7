//! What is kept in the browser. Drafts are in `localStorage`, each under a key of its own, and an item
//! that this release cannot read is left as it is. Runs are larger, and go to IndexedDB.

use crate::draft::Draft;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// What the history lists of a run. Its record is kept apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PastRun {
    pub title: String,
    /// Its first sentence.
    pub lead: String,
    pub settings: String,
    /// The first release kept no record, but the fragment of a link with the code and results.
    pub link: Option<String>,
    /// Its code is known not to have come from a link.
    pub is_own: bool,
    /// It is in the bin.
    pub is_deleted: bool,
    pub input_hash: Option<u64>,
}

/// When a lesson was last started afresh. Its earlier runs are then only in the history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Restart {
    pub unix_ms: u64,
    /// The same by the presenter's clock, if it was for a whole room.
    pub rooms_unix_ms: Option<u64>,
}

/// What is in `localStorage`. Drafts and runs are filed under the time they were made, in milliseconds since 1970.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kept {
    pub drafts: BTreeMap<u64, Draft>,
    pub last_draft: Option<u64>,
    /// The first release's history.
    pub old_runs: BTreeMap<u64, PastRun>,
    pub lessons_done: BTreeSet<String>,
    /// By lesson.
    pub restarts: BTreeMap<String, Restart>,
    /// The address of the slide that was presented last.
    pub last_slide: Option<String>,
}

pub fn key(kind: &str, id: impl std::fmt::Display) -> String {
    format!("tickbench.1.{kind}.{id}")
}

fn set<Id: Ord + std::str::FromStr, Item: serde::de::DeserializeOwned>(
    items: &mut BTreeMap<Id, Item>,
    id: &str,
    json: Option<&str>,
) {
    let Ok(id) = id.parse() else { return };
    match json.and_then(|json| serde_json::from_slice(json.as_bytes()).ok()) {
        Some(item) => items.insert(id, item),
        None => items.remove(&id),
    };
}

impl Kept {
    pub fn read(items: impl IntoIterator<Item = (String, String)>) -> Kept {
        let mut kept = Kept::default();
        for (key, value) in items {
            kept.set(&key, Some(&value));
        }
        kept
    }

    /// Without a value, the item is gone.
    pub fn set(&mut self, key: &str, value: Option<&str>) {
        match key.strip_prefix("tickbench.1.").and_then(|rest| rest.split_once('.')) {
            Some(("draft", id)) => set(&mut self.drafts, id, value),
            Some(("run", id)) => set(&mut self.old_runs, id, value),
            Some(("done", slug)) if value.is_some() => drop(self.lessons_done.insert(slug.to_owned())),
            Some(("done", slug)) => drop(self.lessons_done.remove(slug)),
            Some(("restart", slug)) => set(&mut self.restarts, slug, value),
            Some(("last", "draft")) => self.last_draft = value.and_then(|id| id.parse().ok()),
            Some(("last", "slide")) => {
                self.last_slide = value.and_then(|json| serde_json::from_slice(json.as_bytes()).ok())
            }
            _ => {}
        }
    }

    /// Those that are not in the bin, oldest first.
    pub fn live_drafts(&self) -> impl DoubleEndedIterator<Item = (&u64, &Draft)> {
        self.drafts.iter().filter(|(_, draft)| !draft.is_deleted)
    }
}
