//! The suite ABI: what a module exports. docs/formats.md describes it.

use super::subject::SuiteSubject;
use crate::error::SuiteError;
use crate::panics::panic_message;
use crate::small_json;
use std::cell::{Cell, RefCell};
use std::sync::{Mutex, PoisonError};
use tickbench_abi::protocol::{ABI_VERSION, Query, Reply};
use tickbench_abi::timing::Step;

thread_local! {
    // Taken out while in use, so that a trap leaves no borrow behind.
    static SUBJECT: Cell<Option<&'static mut SuiteSubject>> = const { Cell::new(None) };
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
    static REPLY_BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static REPLY: Cell<(*const u8, usize)> = const { Cell::new((std::ptr::null(), 0)) };
}

/// The host fills it before `main`, when WASI's threads cannot yet hold a value that has a destructor.
static REQUEST: Mutex<Vec<u8>> = Mutex::new(Vec::new());

fn swap_request(next: Vec<u8>) -> Vec<u8> {
    std::mem::replace(&mut REQUEST.lock().unwrap_or_else(PoisonError::into_inner), next)
}

/// Nothing unwinds here. A panic traps its thread, and the host reports that.
#[cfg(tickbench_threads)]
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> T {
    work()
}

pub(super) fn start(make: impl FnOnce() -> SuiteSubject) {
    report_panics();
    SUBJECT.set(Some(Box::leak(Box::new(make()))));
}

fn report_panics() {
    std::panic::set_hook(Box::new(|info| {
        let message = panic_message(info);
        send(&Reply::Failed(message.clone()));
        LAST_PANIC.set(Some(message));
    }));
}

/// The query that the host left before it called `main`, unless that is for the empty loop.
pub fn wait_for_query() -> Query {
    report_panics();
    let query = small_json::query(&swap_request(Vec::new())).unwrap_or_else(|cause| fail(cause.to_string()));
    if !SuiteSubject::needs_catalogue(&query) {
        let mut subject = SuiteSubject::default();
        let reply = Reply::of(subject.answer(query));
        serve_in_place(subject, &reply);
    }
    query
}

/// A trap returns to the host without restoring the stack pointer, so later calls run below the
/// frames that the routine borrows from.
pub(super) fn serve_in_place(subject: SuiteSubject, opened: &Reply) -> ! {
    SUBJECT.set(Some(Box::leak(Box::new(subject))));
    send(opened);
    core::arch::wasm32::unreachable()
}

/// Takes the message of the latest panic, if there was one since the last call.
pub fn last_panic() -> Option<String> {
    LAST_PANIC.take()
}

/// Tells the host why the case is over, and traps.
pub fn fail(cause: String) -> ! {
    send(&Reply::Failed(cause));
    core::arch::wasm32::unreachable()
}

/// Leaves the reply to the host's last request in memory, where the host can read it even after a trap.
pub fn send(reply: &Reply) {
    let json = small_json::reply(reply).into_bytes();
    REPLY.set((json.as_ptr(), json.len()));
    REPLY_BUFFER.set(json);
}

fn with_subject<T>(work: impl FnOnce(&mut SuiteSubject) -> Result<T, SuiteError>) -> T {
    let outcome = SUBJECT.take().ok_or(SuiteError::NotStarted).and_then(|subject| {
        let outcome = work(subject);
        SUBJECT.set(Some(subject));
        outcome
    });
    outcome.unwrap_or_else(|error| fail(error.to_string()))
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_abi() -> u32 {
    ABI_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_request(len: usize) -> *mut u8 {
    let mut buffer = vec![0; len];
    let start = buffer.as_mut_ptr();
    swap_request(buffer);
    start
}

/// Tells the host that this module runs all of a case's threads itself.
#[cfg(tickbench_threads)]
#[unsafe(no_mangle)]
extern "C" fn tickbench_runs_own_threads() {}

/// Under WASI a program begins at the root. The host calls this before `main`, if the suite has files.
#[cfg(target_os = "wasi")]
#[unsafe(no_mangle)]
extern "C" fn tickbench_enter_folder() -> bool {
    std::env::var_os("PWD").is_some_and(|folder| std::env::set_current_dir(folder).is_ok())
}

/// The command has the linker put this in place of std's, which panics under WASI.
#[cfg(tickbench_temp_dir)]
#[unsafe(export_name = concat!("__wrap_", env!("TICKBENCH_TEMP_DIR_SYMBOL")))]
fn temp_dir() -> std::path::PathBuf {
    "/tmp".into()
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_ask() {
    send(&with_subject(|subject| subject.answer(small_json::query(&swap_request(Vec::new()))?)));
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_reply() -> *const u8 {
    REPLY.get().0
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_take_reply_len() -> usize {
    REPLY.replace((std::ptr::null(), 0)).1
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_step(slot: usize, step: usize, ops: u32) -> u32 {
    let step = [Step::BeginIteration, Step::Prepare, Step::Finish, Step::EndIteration][step];
    with_subject(|subject| Ok(subject.trial(slot)?.routine.step(step, ops)))
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_run(slot: usize, ops: u32) {
    with_subject(|subject| subject.trial(slot).map(|trial| trial.routine.run(ops)));
}

/// Negative, unless the case times itself.
#[unsafe(no_mangle)]
extern "C" fn tickbench_own_time_ns(slot: usize) -> f64 {
    with_subject(|subject| Ok(subject.trial(slot)?.routine.own_time_ns().unwrap_or(-1.0)))
}
