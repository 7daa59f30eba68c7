//! What the page still has to send to its room. Messages are numbered, kept in `localStorage`, and sent one at a
//! time. So no outage, reload or second tab loses one or changes their order.

use super::{drafts, secrets};
use crate::room::Outgoing;
use crate::storage;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

thread_local! {
    /// This tab's messages. They are the only copy if storage is blocked or full.
    static OWN: RefCell<BTreeMap<u64, Outgoing>> = RefCell::default();
    static LAST_NUMBER: Cell<u64> = const { Cell::new(0) };
}

/// Each room has its own outbox, and so has its presenter. The key holds a piece of the secret that is too short to
/// open the room.
fn prefix() -> String {
    storage::key("outbox", secrets::for_requests().chars().take(6).chain(['.']).collect::<String>())
}

pub fn add(outgoing: Outgoing) {
    let (stored, counter) = (drafts::storage(), storage::key("room", "letters"));
    let last = stored.as_ref().and_then(|stored| stored.get_item(&counter).ok()??.parse().ok());
    let number = 1 + LAST_NUMBER.get().max(last.unwrap_or(0));
    LAST_NUMBER.set(number);
    if let Some((stored, json)) = stored.zip(serde_json::to_string(&outgoing).ok()) {
        let _ = stored.set_item(&counter, &number.to_string());
        let _ = stored.set_item(&format!("{}{number}", prefix()), &json);
    }
    OWN.with_borrow_mut(|own| own.insert(number, outgoing));
}

/// The oldest, from any tab, with its number.
pub fn first() -> Option<(u64, Outgoing)> {
    let (mut waiting, prefix) = (OWN.with_borrow(Clone::clone), prefix());
    if let Some(stored) = drafts::storage() {
        let keys = (0..stored.length().unwrap_or(0)).filter_map(|index| stored.key(index).ok()?);
        waiting.extend(keys.filter_map(|key| {
            let number = key.strip_prefix(&prefix)?.parse::<u64>().ok()?;
            Some((number, serde_json::from_slice(stored.get_item(&key).ok()??.as_bytes()).ok()?))
        }));
    }
    waiting.pop_first()
}

pub fn remove(number: u64) {
    OWN.with_borrow_mut(|own| own.remove(&number));
    let _ = drafts::storage().map(|stored| stored.remove_item(&format!("{}{number}", prefix())));
}
