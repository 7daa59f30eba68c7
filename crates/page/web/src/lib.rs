//! Internal: the page. One [`state::State`], one [`message::Message`], a pure `update` and pure
//! views, all tested natively. Only `shell` touches the browser.

mod compiling;
mod draft;
mod effect;
mod error;
mod message;
mod notice;
mod outcome;
mod pictures;
mod room;
mod route;
mod shell;
mod slides;
mod state;
mod storage;
#[cfg(all(test, not(target_family = "wasm")))]
mod tests;
mod update;
mod view;
mod wording;

#[wasm_bindgen::prelude::wasm_bindgen(start)]
fn start() {
    wasm_bindgen_futures::spawn_local(shell::start());
}
