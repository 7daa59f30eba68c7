//! An interval as a link holds it: the estimate, and then its bounds if it has them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickbench_analysis::stats::Interval;

pub fn numbers(interval: Option<Interval>) -> Vec<f64> {
    match interval {
        Some(Interval { estimate, bounds: Some((low, high)) }) => vec![estimate, low, high],
        Some(Interval { estimate, bounds: None }) => vec![estimate],
        None => Vec::new(),
    }
}

pub fn serialize<S: Serializer>(interval: &Option<Interval>, out: S) -> Result<S::Ok, S::Error> {
    numbers(*interval).serialize(out)
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Interval>, D::Error> {
    Ok(match Vec::<f64>::deserialize(input)?[..] {
        [estimate, low, high, ..] => Some([estimate, low, high].into()),
        [estimate, ..] => Some(Interval { estimate, bounds: None }),
        [] => None,
    })
}
