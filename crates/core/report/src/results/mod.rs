//! A record as a report.

mod cells;
mod compare;
mod pack;
pub mod plots;
mod record;
mod report;

pub use compare::compare;
pub use record::Results;
