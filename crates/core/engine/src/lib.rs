//! Internal: what to run, in which order, and when to stop. No DOM, no terminal, no files and no real
//! clock: forks and targets are arguments.

mod batching;
mod closing_in;
mod cold_checks;
mod count;
pub mod drive;
pub mod error;
pub mod extend;
pub mod families;
pub mod host;
pub mod job;
pub mod known;
pub mod layout;
pub mod pace;
pub mod round;
pub mod schedule;
mod stopping;
pub mod unique_names;
pub mod warm_up;
