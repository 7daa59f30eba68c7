//! A record as a report.

mod cells;
mod compare;
pub mod plots;
mod record;
mod report;
mod targets;

pub use compare::compare;
pub use record::Results;
