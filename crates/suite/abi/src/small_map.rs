//! A few values by name. In a suite, `BTreeMap`'s code would be an eighth of the link that carries it.

#[cfg(feature = "serde")]
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;
use std::ops::Index;

/// It is kept in name order, and stored as a map.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "BTreeMap<String, V>"))]
pub struct SmallMap<V>(Vec<(String, V)>);

impl<V> SmallMap<V> {
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(own, _)| own.as_str().cmp(name))
    }

    /// The value of that name.
    pub fn get(&self, name: &str) -> Option<&V> {
        Some(&self.0[self.position(name).ok()?].1)
    }

    /// Adds a value, or replaces the one of that name. For many, `collect` is quicker.
    pub fn insert(&mut self, name: String, value: V) {
        match self.position(&name) {
            Ok(position) => self.0[position].1 = value,
            Err(position) => self.0.insert(position, (name, value)),
        }
    }

    /// Takes out the value of that name.
    pub fn remove(&mut self, name: &str) -> Option<V> {
        Some(self.0.remove(self.position(name).ok()?).1)
    }

    /// Keeps those that pass the test.
    pub fn retain(&mut self, mut is_kept: impl FnMut(&String, &V) -> bool) {
        self.0.retain(|(name, value)| is_kept(name, value));
    }

    /// Every name and its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&String, &V)> {
        self.0.iter().map(|(name, value)| (name, value))
    }

    /// Every name.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }

    /// Every value.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter().map(|(_, value)| value)
    }

    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<V> From<BTreeMap<String, V>> for SmallMap<V> {
    fn from(map: BTreeMap<String, V>) -> Self {
        SmallMap(map.into_iter().collect())
    }
}

impl<V, const N: usize> From<[(String, V); N]> for SmallMap<V> {
    fn from(pairs: [(String, V); N]) -> Self {
        pairs.into_iter().collect()
    }
}

/// Of two values with one name, the later stays.
impl<V> FromIterator<(String, V)> for SmallMap<V> {
    fn from_iter<I: IntoIterator<Item = (String, V)>>(pairs: I) -> Self {
        let mut map = BTreeMap::new();
        map.extend(pairs);
        map.into()
    }
}

impl<V> Extend<(String, V)> for SmallMap<V> {
    fn extend<I: IntoIterator<Item = (String, V)>>(&mut self, pairs: I) {
        *self = self.0.drain(..).chain(pairs).collect();
    }
}

impl<V> Index<&str> for SmallMap<V> {
    type Output = V;

    fn index(&self, name: &str) -> &V {
        self.get(name).expect("there is a value of that name")
    }
}

impl<V> IntoIterator for SmallMap<V> {
    type Item = (String, V);
    type IntoIter = std::vec::IntoIter<(String, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cfg(feature = "serde")]
impl<V: Serialize> Serialize for SmallMap<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_tree_map_would() {
        let pairs = ["b", "a", "c", "a", "", "b"].into_iter().map(String::from).zip(0..);
        let (mut inserted, mut expected) = (SmallMap::default(), BTreeMap::new());
        for (name, value) in pairs.clone() {
            inserted.insert(name.clone(), value);
            expected.insert(name, value);
        }
        assert_eq!(inserted, pairs.collect());
        assert_eq!([inserted.remove("c"), inserted.remove("c")], [expected.remove("c"), None]);
        assert!(inserted.iter().eq(&expected));
        assert_eq!([inserted.get("a"), inserted.get("d")], [Some(&3), None]);
    }
}
