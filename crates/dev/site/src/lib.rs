//! Internal: builds the site.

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
use tickbench_installer::{
    THREADS_TARGET, Toolchain, WASM_BINDGEN, WASM_TARGET, bindgen, how_to_get_wasm, npm_install, side_by_side,
};

/// Everything that building the site takes. It says what it installs, and skips what is there.
pub fn toolchain() -> Result<Toolchain> {
    let mut toolchain =
        Toolchain::with_targets(&[WASM_TARGET, THREADS_TARGET]).with_context(how_to_get_wasm)?;
    // One of these compiles, while the other waits on the network.
    let mut with_trunk = toolchain.clone();
    side_by_side(
        || bindgen::need(&mut toolchain, WASM_BINDGEN),
        || npm_install(&scripts::PACKAGES).and_then(|_| trunk::need(&mut with_trunk)),
    )?;
    trunk::need(&mut toolchain)?;
    Ok(toolchain)
}
