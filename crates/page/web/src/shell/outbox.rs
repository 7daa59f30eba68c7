//! What the page still has to send to its room. Messages are numbered, kept in `localStorage`, and sent one at a
//! time. So no outage or reload loses one. Tabs may send the same one, and the room goes by the numbers.

use super::{local_storage, secrets};
use crate::room::Outgoing;
use crate::storage;
use js_sys::{Date, Math};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

const NUMBERS_PER_MS: u64 = 1_000;

thread_local! {
    /// The messages that storage would not take, since it is blocked or full.
    static UNSTORED: RefCell<BTreeMap<u64, Outgoing>> = RefCell::default();
    static LAST_NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// Each room has its own outbox, and so has its presenter. The key holds a piece of the secret that is too short to
/// open the room.
fn prefix() -> String {
    storage::key("outbox", secrets::for_requests().chars().take(6).chain(['.']).collect::<String>())
}

/// From the clock, since tabs learn of each other's numbers late or never. Its last digits are random, so that two
/// tabs do not take the same one. It still grows if the clock is set back.
fn next_number() -> u64 {
    let counter = storage::key("room", "letters");
    let last = local_storage::get(&counter).and_then(|last| last.parse().ok());
    let tick = (Date::now() as u64).max(LAST_NUMBER.get().max(last.unwrap_or(0)) / NUMBERS_PER_MS + 1);
    let number = tick * NUMBERS_PER_MS + (Math::random() * NUMBERS_PER_MS as f64) as u64;
    LAST_NUMBER.set(number);
    local_storage::set(&counter, Some(&number.to_string()));
    number
}

pub fn add(outgoing: Outgoing) {
    let number = next_number();
    let key = format!("{}{number}", prefix());
    if !serde_json::to_string(&outgoing).is_ok_and(|json| local_storage::set(&key, Some(&json))) {
        UNSTORED.with_borrow_mut(|unstored| unstored.insert(number, outgoing));
    }
}

/// From every tab, by number.
pub fn waiting() -> BTreeMap<u64, Outgoing> {
    let (mut waiting, prefix) = (UNSTORED.with_borrow(Clone::clone), prefix());
    waiting.extend(local_storage::items_under(&prefix).into_iter().filter_map(|(key, json)| {
        Some((key[prefix.len()..].parse::<u64>().ok()?, serde_json::from_slice(json.as_bytes()).ok()?))
    }));
    waiting
}

pub fn remove(number: u64) {
    UNSTORED.with_borrow_mut(|unstored| unstored.remove(&number));
    local_storage::set(&format!("{}{number}", prefix()), None);
}
