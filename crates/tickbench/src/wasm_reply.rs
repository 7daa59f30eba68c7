//! The reply that a wasm suite leaves in its memory for the host, even when it then traps.

use std::cell::{Cell, RefCell};
use tickbench_abi::protocol::Reply;

thread_local! {
    static REPLY_BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    pub(crate) static REPLY: Cell<(*const u8, usize)> = const { Cell::new((std::ptr::null(), 0)) };
}

/// A failed allocation aborts without a panic, and there is no memory to format a message in.
pub(crate) fn note_out_of_memory() {
    const MESSAGE: &str = r#"{"Failed":"ran out of memory: a wasm module has at most 4 GiB"}"#;
    REPLY.set((MESSAGE.as_ptr(), MESSAGE.len()));
}

pub(crate) fn set_reply(reply: &Reply) {
    let json = crate::small_json::reply(reply).into_bytes();
    REPLY.set((json.as_ptr(), json.len()));
    REPLY_BUFFER.set(json);
}
