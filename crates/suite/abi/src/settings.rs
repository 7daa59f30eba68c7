//! Settings as people type them. Text is the stored form, so code, flags, links and records share it.

use crate::small_map::SmallMap;
#[cfg(feature = "serde")]
use serde::{Deserialize, Serialize};

/// The prefix of a setting that replaces a param's values, as in `param.len = "10,100"`.
pub const PARAM_PREFIX: &str = "param.";

/// Named settings, not yet checked. What is absent takes its default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
#[cfg_attr(feature = "serde", serde(transparent))]
pub struct Settings(SmallMap<String>);

impl Settings {
    /// The text of one setting.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Sets one setting. Blank text restores the default.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        match value.to_string().trim() {
            "" => drop(self.0.remove(name)),
            text => self.0.insert(name.to_owned(), text.to_owned()),
        }
    }

    /// These settings, with `overrides` winning where both have a value.
    pub fn overridden_by(&self, overrides: &Settings) -> Settings {
        self.iter().chain(overrides.iter()).collect()
    }

    /// Every name and its text, in name order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether everything is left at its default.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each value by its name.
    pub fn as_map(&self) -> &SmallMap<String> {
        &self.0
    }
}

impl<'a> FromIterator<(&'a str, &'a str)> for Settings {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a str)>>(pairs: I) -> Self {
        let owned = |(name, text): (&str, &str)| (name.to_owned(), text.trim().to_owned());
        let latest: SmallMap<String> = pairs.into_iter().map(owned).collect();
        Settings(latest.into_iter().filter(|(_, text)| !text.is_empty()).collect())
    }
}
