//! A param's range, as `1..64k`.

use serde::{Serialize, Serializer};
use std::fmt;

/// Each size of a range is this many times the one before.
const STEP_FACTOR: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub first: i64,
    pub last: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a range such as 1..64k, which goes up from a whole number above 0 to another")]
pub struct BadRange(String);

impl Range {
    /// Nothing, unless the text is two numbers with two dots between them.
    pub fn parse(text: &str) -> Option<Result<Range, BadRange>> {
        let (first, last) = text.split_once("..")?;
        let number = |end: &str| crate::quantity::parse(end.trim());
        let (first, last) = (number(first)?, number(last.strip_prefix('=').unwrap_or(last))?);
        let range = first.whole().zip(last.whole()).filter(|(first, last)| 0 < *first && first < last);
        Some(range.map(|(first, last)| Range { first, last }).ok_or_else(|| BadRange(text.into())))
    }

    /// The sizes that a run begins with.
    pub fn sizes(self) -> Vec<i64> {
        let steps = std::iter::successors(Some(self.first), |size| size.checked_mul(STEP_FACTOR));
        steps.take_while(|&size| size < self.last).chain([self.last]).collect()
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}..{}", self.first, self.last)
    }
}

impl Serialize for Range {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_powers_of_four_from_its_first_value_and_its_last() {
        let sizes = |text| Range::parse(text).unwrap().unwrap().sizes();
        assert_eq!(sizes("1..1k"), [1, 4, 16, 64, 256, 1_000]);
        assert_eq!(sizes("256 ..= 4KiB"), [256, 1_024, 4_096]);
        for text in ["0..8", "8..8", "9..2", "0.5..2", "-4..4"] {
            assert!(Range::parse(text).unwrap().is_err(), "{text}");
        }
        assert!(["a..z", "../x", "1..", "1..4,8"].iter().all(|text| Range::parse(text).is_none()));
    }
}
