//! A record as a report.

mod cells;
mod compare;
mod lines;
mod pack;
pub mod plots;
mod record;
mod report;

pub use compare::compare;
pub use record::Results;
