//! All of tickbench that a user's suite links: what a host and a fork say to each other, the timing
//! loop and calibration. Built suites are kept in links and baselines, so this may only grow.
//!
//! This crate is internal. Suites use the `tickbench` crate, whose API is the supported one.

#![warn(missing_docs)]

pub mod calibrate;
pub mod protocol;
pub mod settings;
pub mod small_map;
pub mod timing;
