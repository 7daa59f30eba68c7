//! What is kept in the browser. Each item has a key of its own, so two tabs cannot overwrite each
//! other's work, and an item that this release cannot read is left as it is.

use crate::draft::Draft;
use crate::effect::Effect;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const MAX_HISTORY: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastRun {
    pub title: String,
    /// Its first sentence.
    pub lead: String,
    /// The fragment of a link with its code and results.
    pub link: String,
}

/// Drafts and runs are filed under the time they were made, in milliseconds since 1970.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kept {
    pub drafts: BTreeMap<u64, Draft>,
    pub last_draft: Option<u64>,
    pub history: BTreeMap<u64, PastRun>,
    pub lessons_done: BTreeSet<String>,
}

pub fn key(kind: &str, id: impl std::fmt::Display) -> String {
    format!("tickbench.1.{kind}.{id}")
}

pub fn put(kind: &str, id: impl std::fmt::Display, value: &impl Serialize) -> Effect {
    Effect::Store { key: key(kind, id), value: serde_json::to_string(value).ok() }
}

pub fn remove(kind: &str, id: u64) -> Effect {
    Effect::Store { key: key(kind, id), value: None }
}

impl Kept {
    pub fn read(items: impl IntoIterator<Item = (String, String)>) -> Kept {
        let mut kept = Kept::default();
        for (key, value) in items {
            match key.strip_prefix("tickbench.1.").and_then(|rest| rest.split_once('.')) {
                Some(("draft", id)) => kept
                    .drafts
                    .extend(id.parse::<u64>().ok().zip(serde_json::from_slice(value.as_bytes()).ok())),
                Some(("run", id)) => kept
                    .history
                    .extend(id.parse::<u64>().ok().zip(serde_json::from_slice(value.as_bytes()).ok())),
                Some(("done", slug)) => kept.lessons_done.extend([slug.to_owned()]),
                Some(("last", "draft")) => kept.last_draft = value.parse().ok(),
                _ => {}
            }
        }
        kept
    }
}
