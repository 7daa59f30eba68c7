//! Internal: draws a link's figures and code, while the page's own module, which is far larger, is on its way.

use tickbench_exchange::link::Link;
use tickbench_exchange::shared;
use wasm_bindgen::prelude::*;

/// As HTML.
#[wasm_bindgen]
pub fn first_screen(fragment: &str) -> Result<String, JsError> {
    let link = Link::decode(fragment)?;
    Ok(shared::first_screen(&link, link.title(), "Loading…").into_string())
}
