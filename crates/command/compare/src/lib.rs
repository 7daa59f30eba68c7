//! Internal: builds the sides of a comparison, runs them and judges them.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

pub mod baseline;
pub mod history;
mod machines;
pub mod measuring;
mod progress;
mod smoke;
pub mod tuning;
