//! The method of tickbench, the same on every target. No DOM, no terminal, no files: clocks, forks
//! and subjects are arguments.
//!
//! This crate is internal. Suites use the `tickbench` crate, whose API is the supported one.
//!
//! ```
//! use tickbench_core::settings::Settings;
//!
//! let settings: Settings = [("forks", "3")].into_iter().collect();
//! assert_eq!(settings.get("forks"), Some("3"));
//! ```

#![warn(missing_docs)]

#[cfg(feature = "host")]
pub mod analysis;
pub mod fork;
#[cfg(feature = "host")]
pub mod host;
pub mod protocol;
#[cfg(feature = "host")]
pub mod record;
pub mod settings;
#[cfg(feature = "host")]
pub mod stats;
