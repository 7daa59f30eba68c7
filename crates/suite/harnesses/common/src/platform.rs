//! How a search begins, and how it learns that the user's `main` is over.

use crate::search::Search;
use std::sync::{Mutex, MutexGuard, PoisonError};
use tickbench::__private::guest;

static SEARCH: Mutex<Option<Search>> = Mutex::new(None);
/// The host gives these before the search begins.
static LEFT_OUT_STEPS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `visit` must not run the user's code.
pub(crate) fn with_search<T>(visit: impl FnOnce(&mut Search) -> T) -> T {
    let is_begun = lock(&SEARCH).is_some();
    if !is_begun {
        let mut search = Search::new(guest::wait_for_query());
        search.left_out_steps = std::mem::take(&mut lock(&LEFT_OUT_STEPS));
        *lock(&SEARCH) = Some(search);
        prepare();
    }
    // The search has gone on, so any panic until now was caught.
    guest::last_panic();
    visit(lock(&SEARCH).as_mut().expect("it has begun"))
}

/// After a panic: ends the fork with its message, unless the search can go on.
pub(crate) fn give_up_innermost() {
    let cause = guest::last_panic().unwrap_or_default();
    if !with_search(Search::give_up_innermost) {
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
        guest::send(&guest::last_panic().map_or_else(|| with_search(Search::last_reply), Reply::Failed));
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

/// The host calls this when `main` has returned. The names of these exports are part of the suite ABI.
#[cfg(target_family = "wasm")]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_ended() {
    guest::send(&with_search(Search::last_reply));
}

/// The host calls this when `main` has trapped, and calls `main` again if the search can go on.
#[cfg(target_family = "wasm")]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_trapped() -> bool {
    let mut search = lock(&SEARCH);
    let Some(search) = search.as_mut() else { return false };
    let can_go_on = search.give_up_innermost();
    search.start_over();
    can_go_on
}

/// The search cannot go on after a thread's panic, since `main` may wait for that thread for ever. The host asks
/// which step is to blame, and tells a new fork to leave it out.
#[cfg(tickbench_threads)]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_step() -> u32 {
    lock(&SEARCH).as_ref().map_or(0, Search::dispensable_step)
}

#[cfg(tickbench_threads)]
#[unsafe(no_mangle)]
extern "C" fn tickbench_walk_leave_out(step: u32) {
    lock(&LEFT_OUT_STEPS).push(step);
}
