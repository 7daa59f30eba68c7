//! What the tests and the experiments share.

pub mod command;
pub mod course;
pub mod driver;
pub mod page;
pub mod room;
pub mod scenarios;
pub mod simulation;
pub mod static_host;
pub mod truths;
mod waiting;

use std::path::{Path, PathBuf};

/// A path from the root of the workspace.
pub fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ is in the workspace").join(path)
}
