//! Grouping that keeps the order.

use std::collections::BTreeMap;

/// Items by key, in the order in which the keys first come.
pub fn grouped<Key: Ord, Item>(
    items: impl IntoIterator<Item = Item>,
    key: impl Fn(&Item) -> Key,
) -> Vec<Vec<Item>> {
    let (mut positions, mut groups) = (BTreeMap::new(), Vec::new());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

/// The items with the commonest key. Of equally common keys, the first counts.
pub fn largest_group<Key: Ord, Item>(
    items: impl IntoIterator<Item = Item>,
    key: impl Fn(&Item) -> Key,
) -> Vec<Item> {
    grouped(items, key).into_iter().rev().max_by_key(Vec::len).unwrap_or_default()
}
