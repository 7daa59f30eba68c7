//! Idle processes that are slow to start, kept until they are needed again.

use std::sync::{Mutex, PoisonError};

/// Each holds memory, so past this the one that has waited longest is dropped.
const MOST_IDLE: usize = 8;

pub struct Pool<Key, Item>(Mutex<Vec<(Key, Item)>>);

impl<Key, Item> Default for Pool<Key, Item> {
    fn default() -> Self {
        Pool(Mutex::default())
    }
}

impl<Key: PartialEq, Item> Pool<Key, Item> {
    pub fn keep(&self, key: Key, item: Item) {
        let mut idle = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        idle.insert(0, (key, item));
        idle.truncate(MOST_IDLE);
    }

    pub fn take(&self, key: Key) -> Option<Item> {
        let mut idle = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let position = idle.iter().position(|(own, _)| *own == key)?;
        Some(idle.remove(position).1)
    }
}
