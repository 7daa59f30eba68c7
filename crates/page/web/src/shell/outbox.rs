//! What the page still has to send to its room. Messages are numbered, kept in `localStorage`, and sent one at a
//! time. So no outage or reload loses one. Tabs may send the same one, and the room goes by the numbers.

use super::{drafts, secrets};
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
    let (stored, counter) = (drafts::storage(), storage::key("room", "letters"));
    let last = stored.as_ref().and_then(|stored| stored.get_item(&counter).ok()??.parse().ok());
    let tick = (Date::now() as u64).max(LAST_NUMBER.get().max(last.unwrap_or(0)) / NUMBERS_PER_MS + 1);
    let number = tick * NUMBERS_PER_MS + (Math::random() * NUMBERS_PER_MS as f64) as u64;
    LAST_NUMBER.set(number);
    let _ = stored.map(|stored| stored.set_item(&counter, &number.to_string()));
    number
}

pub fn add(outgoing: Outgoing) {
    let number = next_number();
    let store = || {
        drafts::storage()?
            .set_item(&format!("{}{number}", prefix()), &serde_json::to_string(&outgoing).ok()?)
            .ok()
    };
    if store().is_none() {
        UNSTORED.with_borrow_mut(|unstored| unstored.insert(number, outgoing));
    }
}

/// From every tab, by number.
pub fn waiting() -> BTreeMap<u64, Outgoing> {
    let (mut waiting, prefix) = (UNSTORED.with_borrow(Clone::clone), prefix());
    if let Some(stored) = drafts::storage() {
        let keys = (0..stored.length().unwrap_or(0)).filter_map(|index| stored.key(index).ok()?);
        waiting.extend(keys.filter_map(|key| {
            let number = key.strip_prefix(&prefix)?.parse::<u64>().ok()?;
            Some((number, serde_json::from_slice(stored.get_item(&key).ok()??.as_bytes()).ok()?))
        }));
    }
    waiting
}

pub fn remove(number: u64) {
    UNSTORED.with_borrow_mut(|unstored| unstored.remove(&number));
    let _ = drafts::storage().map(|stored| stored.remove_item(&format!("{}{number}", prefix())));
}
