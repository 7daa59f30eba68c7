//! What each build is, in a run that compares builds.

use serde::{Deserialize, Serialize};

pub const NEW_NAME: &str = "now";
/// The new side's name if the old side is already called by the usual one.
pub const OTHER_NEW_NAME: &str = "present";
pub const USUAL_NAME: &str = "default";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// A revision or a baseline.
    Old,
    /// The working tree, held against the old side.
    New,
    /// The working tree as it is usually built, with variants held against it.
    Usual,
    /// The working tree, built in another way.
    Variant,
}

impl Side {
    /// Whether the other builds are held against it.
    pub fn is_reference(self) -> bool {
        matches!(self, Side::Old | Side::Usual)
    }

    /// Whether it is the code as it stood when the run was made.
    pub fn is_current(self) -> bool {
        matches!(self, Side::New | Side::Usual)
    }
}

/// A build's side, and its name for readers. Nothing is ever decided by the name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildLabel {
    pub side: Side,
    pub name: String,
}

impl BuildLabel {
    pub fn old(name: &str) -> BuildLabel {
        BuildLabel { side: Side::Old, name: name.into() }
    }

    pub fn new_against(old_name: &str) -> BuildLabel {
        BuildLabel {
            side: Side::New,
            name: if old_name == NEW_NAME { OTHER_NEW_NAME } else { NEW_NAME }.into(),
        }
    }

    pub fn usual() -> BuildLabel {
        BuildLabel { side: Side::Usual, name: USUAL_NAME.into() }
    }

    pub fn variant(name: String) -> BuildLabel {
        BuildLabel { side: Side::Variant, name }
    }
}
