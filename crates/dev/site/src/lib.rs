//! Internal: builds the site.

#[cfg(feature = "build")]
pub mod build;
#[cfg(feature = "build")]
pub mod course;
#[cfg(feature = "build")]
mod lesson_code;
#[cfg(feature = "build")]
mod lesson_text;
pub mod offline;
pub mod scripts;
mod trunk;

use anyhow::{Context, Result};
use tickbench_installer::{
    THREADS_TARGET, Toolchain, WASM_BINDGEN, WASM_TARGET, bindgen, how_to_get_wasm, npm_install,
};

/// A compiler for all of the site's modules, installed if there is none.
pub fn compiler() -> Result<Toolchain> {
    Toolchain::with_targets(&[WASM_TARGET, THREADS_TARGET]).with_context(how_to_get_wasm)
}

/// Adds the other programs that building the site takes. It says what it installs, and skips what is there.
pub fn with_tools(mut toolchain: Toolchain) -> Result<Toolchain> {
    trunk::need(&mut toolchain)?;
    bindgen::need(&mut toolchain, WASM_BINDGEN)?;
    npm_install(&scripts::PACKAGES)?;
    Ok(toolchain)
}
