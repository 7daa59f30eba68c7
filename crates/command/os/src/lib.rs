//! Internal: what the command's crates need of the operating system. Files, child processes and Ctrl-C.

pub mod files;
pub mod interrupt;
pub mod process;
mod say;
pub mod scratch;
pub mod watchdog;
