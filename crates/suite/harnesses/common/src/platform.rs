//! How a walk begins, and how it learns that somebody else's `main` is over.

use crate::state::Walk;
use std::sync::{Mutex, PoisonError};
use tickbench::__private::guest;

static WALK: Mutex<Option<Walk>> = Mutex::new(None);
/// The host gives these before the walk begins.
static LEFT_OUT_STEPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// `visit` must run no code of theirs.
pub(crate) fn with_walk<T>(visit: impl FnOnce(&mut Walk) -> T) -> T {
    let lock = || WALK.lock().unwrap_or_else(PoisonError::into_inner);
    let is_begun = lock().is_some();
    if !is_begun {
        let mut walk = Walk::new(guest::wait_for_query());
        walk.left_out_steps =
            std::mem::take(&mut LEFT_OUT_STEPS.lock().unwrap_or_else(PoisonError::into_inner));
        *lock() = Some(walk);
        prepare();
    }
    // The walk has gone on, so any panic until now was caught.
    guest::last_panic();
    visit(lock().as_mut().expect("it has begun"))
}

/// After a panic: ends the fork with its message, unless the walk can go on.
pub(crate) fn give_up_innermost() {
    let cause = guest::last_panic().unwrap_or_default();
    if !with_walk(Walk::give_up_innermost) {
        guest::fail(cause);
    }
}

#[cfg(not(target_family = "wasm"))]
fn prepare() {
    use tickbench::__private::protocol::Reply;

    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
    }

    /// By now their destructors have run.
    extern "C" fn reply() {
        guest::send(&guest::last_panic().map_or_else(|| with_walk(Walk::last_reply), Reply::Failed));
    }

    atexit(reply);
}

/// WASI's own start has run the constructors.
#[cfg(target_os = "wasi")]
fn prepare() {}

#[cfg(target_os = "unknown")]
fn prepare() {
    unsafe extern "C" {
        safe fn __wasm_call_ctors();
    }
    // They register benchmarks. Unless they are called by name, the linker calls them before every export.
    __wasm_call_ctors();
}

/// The host calls this when `main` has returned.
#[cfg(target_family = "wasm")]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_ended() {
    guest::send(&with_walk(Walk::last_reply));
}

/// The host calls this when `main` has trapped, and calls `main` again if the walk can go on.
#[cfg(target_family = "wasm")]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_trapped() -> bool {
    let mut walk = WALK.lock().unwrap_or_else(PoisonError::into_inner);
    let can_go_on = walk.as_mut().is_some_and(Walk::give_up_innermost);
    walk.iter_mut().for_each(Walk::start_over);
    can_go_on
}

/// A thread's panic cannot be gone round, since `main` may wait for that thread for ever. The host asks which step is
/// to blame, and tells a new fork to leave it out.
#[cfg(tickbench_threads)]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_step() -> u32 {
    WALK.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map_or(0, Walk::dispensable_step)
}

#[cfg(tickbench_threads)]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_leave_out(step: u32) {
    LEFT_OUT_STEPS.lock().unwrap_or_else(PoisonError::into_inner).push(step);
}
