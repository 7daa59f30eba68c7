//! Internal: builds the site, for xtask and for the command's build script.

#[cfg(feature = "build")]
pub mod build;
#[cfg(feature = "build")]
pub mod course;
#[cfg(feature = "build")]
mod lesson_code;
pub mod offline;
pub mod scripts;
mod trunk;

use anyhow::{Context, Result};
use tickbench_installer::{THREADS_TARGET, Toolchain, WASM_BINDGEN, WASM_TARGET, bindgen, how_to_get_wasm};

/// Everything that building the site takes. It says what it installs, and skips what is there.
pub fn toolchain() -> Result<Toolchain> {
    let mut toolchain =
        Toolchain::with_targets(&[WASM_TARGET, THREADS_TARGET]).with_context(how_to_get_wasm)?;
    trunk::need(&mut toolchain)?;
    bindgen::need(&mut toolchain, WASM_BINDGEN)?;
    Ok(toolchain)
}
