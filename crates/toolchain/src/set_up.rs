//! Everything that building the site takes.

use crate::{THREADS_TARGET, Toolchain, WASM_BINDGEN, WASM_TARGET, bindgen, how_to_get_wasm, trunk};
use anyhow::{Context, Result};

impl Toolchain {
    /// Says what it installs, and skips what is there.
    pub fn set_up() -> Result<Toolchain> {
        let mut toolchain =
            Toolchain::with_targets(&[WASM_TARGET, THREADS_TARGET]).with_context(how_to_get_wasm)?;
        trunk::need(&mut toolchain)?;
        bindgen::need(&mut toolchain, WASM_BINDGEN)?;
        Ok(toolchain)
    }
}
