//! `localStorage`, which other tabs write to as well.

use super::browser::window;
use super::inbox::dispatch;
use crate::message::Message;
use crate::notice::{Notice, Until};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use web_sys::Storage;

thread_local! {
    /// Each item as this tab last read or wrote it.
    static SEEN: RefCell<BTreeMap<String, String>> = RefCell::default();
    /// The keys whose latest value is only in this tab's memory.
    static UNSAVED: RefCell<BTreeSet<String>> = RefCell::default();
}

fn storage() -> Option<Storage> {
    window().local_storage().ok().flatten()
}

pub fn get(key: &str) -> Option<String> {
    storage()?.get_item(key).ok()?
}

/// Without a value, removes the item. Returns false if storage is blocked or full.
pub fn set(key: &str, value: Option<&str>) -> bool {
    storage().is_some_and(|storage| match value {
        Some(value) => storage.set_item(key, value).is_ok(),
        None => storage.remove_item(key).is_ok(),
    })
}

pub fn items_under(prefix: &str) -> BTreeMap<String, String> {
    let Some(storage) = storage() else { return BTreeMap::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    keys.filter(|key| key.starts_with(prefix)).filter_map(|key| Some((key.clone(), get(&key)?))).collect()
}

pub fn read_all() -> BTreeMap<String, String> {
    SEEN.set(items_under("tickbench."));
    SEEN.with_borrow(Clone::clone)
}

/// Reports what other tabs have changed. It compares, because a tab that was asleep has missed their events.
pub fn catch_up() {
    let (before, now) = (SEEN.take(), read_all());
    for key in before.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
        if before.get(key) != now.get(key) && !UNSAVED.with_borrow(|unsaved| unsaved.contains(key)) {
            dispatch(Message::StoredElsewhere(key.clone(), now.get(key).cloned()));
        }
    }
}

pub fn has_unsaved_work() -> bool {
    UNSAVED.with_borrow(|unsaved| unsaved.iter().any(|key| key.contains(".draft.")))
}

/// Sets an item of the user's work, and warns if it cannot.
pub fn store(key: String, value: Option<String>) {
    if set(&key, value.as_deref()) {
        if UNSAVED.with_borrow_mut(|unsaved| unsaved.remove(&key) && unsaved.is_empty()) {
            dispatch(Message::Resolved(Until::StorageWorks));
        }
        SEEN.with_borrow_mut(|seen| match value {
            Some(value) => seen.insert(key, value),
            None => seen.remove(&key),
        });
    } else if UNSAVED.with_borrow_mut(|unsaved| unsaved.insert(key)) {
        let cause = if storage().is_some() { "full" } else { "blocked" };
        let text = format!(
            "This browser's storage is {cause}, so this will not survive a reload. Save your work as a file."
        );
        dispatch(Message::Notice(Notice { text, until: Until::StorageWorks }));
    }
}
