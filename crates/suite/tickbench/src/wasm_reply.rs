//! The reply that a wasm suite leaves in its memory for the host, even when it then traps.

use std::cell::{Cell, RefCell};
use tickbench_abi::protocol::Reply;

thread_local! {
    static REPLY_BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    pub(crate) static REPLY: Cell<(*const u8, usize)> = const { Cell::new((std::ptr::null(), 0)) };
}

pub(crate) fn set_reply(reply: &Reply) {
    let json = crate::small_json::reply(reply).into_bytes();
    REPLY.set((json.as_ptr(), json.len()));
    REPLY_BUFFER.set(json);
}
