//! Internal: the one comparison, and the searches that are loops over it.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

pub mod baseline;
mod comparison;
mod data_files;
pub mod history;
pub mod machines;
mod outcome;
mod progress;
mod sides;
mod smoke;
pub mod tuning;

pub use comparison::{Comparison, Conditions, Question, compare};
pub use sides::{ComparedWith, Sides};
