//! A record as a report.

mod compare;
mod line;
pub mod plots;
mod record;
mod report;
mod runs;
mod sweeps;

pub use compare::compare;
pub use record::Results;
