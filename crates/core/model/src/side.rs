//! What each build is, in a run that compares builds.

use serde::{Deserialize, Serialize};

const NEW_NAME: &str = "now";
/// The new side's name if the old side is already called by the usual one.
const OTHER_NEW_NAME: &str = "present";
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

/// For a record that names its builds but not their sides. `names` are in the order of its sources, in
/// which the reference came first and the new side last.
pub(crate) fn side_by_name(name: &str, names: &[&str]) -> Side {
    let new_name = names.last().copied().filter(|last| [NEW_NAME, OTHER_NEW_NAME].contains(last));
    let has_variants = new_name.is_none() && names.contains(&USUAL_NAME);
    match name {
        _ if Some(name) == new_name => Side::New,
        USUAL_NAME if has_variants => Side::Usual,
        _ if has_variants => Side::Variant,
        _ => Side::Old,
    }
}

#[cfg(test)]
mod tests {
    use super::Side::*;
    use super::*;

    fn sides<const COUNT: usize>(names: [&str; COUNT]) -> [Side; COUNT] {
        names.map(|name| side_by_name(name, &names))
    }

    #[test]
    fn a_record_without_sides_gets_them_whatever_its_baseline_was_called() {
        for names in [["main", "now"], ["now", "present"], ["present", "now"], ["default", "now"]] {
            assert_eq!(sides(names), [Old, New], "{names:?}");
        }
        assert_eq!(sides(["default", "simd128", "opt-level=s"]), [Usual, Variant, Variant]);
        assert_eq!((sides(["main"]), sides(["now"])), ([Old], [New]));
    }
}
