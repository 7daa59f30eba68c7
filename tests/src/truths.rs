//! The table of planted truths. A row is a tiny workload whose true ratio is 1 or 4, written in one way, with one trait,
//! run on one target and asked about in one way. The rows cover every pair of those values, because faults live where
//! features meet. A new feature adds a value to an axis.

mod asking;
mod axes;
mod covering;
mod exceptions;
mod javascript;
mod rust;
mod snippets;
mod workload;

pub use asking::{Finding, Table};
pub use axes::{AskedBy, Row, Target, Trait, WrittenAs};
pub use covering::{rows, sample};
pub use exceptions::refusal;
