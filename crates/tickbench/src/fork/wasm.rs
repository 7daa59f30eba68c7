//! The suite ABI: what a module exports. It imports nothing. docs/formats.md describes it.

use super::subject::SuiteSubject;
use crate::panics::panic_message;
use crate::wasm_reply::{REPLY, set_reply};
use std::cell::Cell;
use tickbench_abi::protocol::{ABI_VERSION, Reply};
use tickbench_abi::timing::Step;

thread_local! {
    // Taken out while in use, so that a trap leaves no borrow behind.
    static SUBJECT: Cell<Option<&'static mut SuiteSubject>> = const { Cell::new(None) };
    static REQUEST: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub(super) fn start(make: impl FnOnce() -> SuiteSubject) {
    std::panic::set_hook(Box::new(|info| set_reply(&Reply::Failed(panic_message(info)))));
    SUBJECT.set(Some(Box::leak(Box::new(make()))));
}

/// A trap returns to the host without restoring the stack pointer, so later calls run below the
/// frames that the parked routine borrows from.
pub(super) fn park(subject: SuiteSubject, opened: &Reply) -> ! {
    SUBJECT.set(Some(Box::leak(Box::new(subject))));
    set_reply(opened);
    core::arch::wasm32::unreachable()
}

fn with_subject<T>(work: impl FnOnce(&mut SuiteSubject) -> Result<T, String>) -> T {
    let outcome =
        SUBJECT.take().ok_or_else(|| "its `main` did not start a suite".to_owned()).and_then(|subject| {
            let outcome = work(subject);
            SUBJECT.set(Some(subject));
            outcome
        });
    outcome.unwrap_or_else(|cause| {
        set_reply(&Reply::Failed(cause));
        core::arch::wasm32::unreachable()
    })
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_abi() -> u32 {
    ABI_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_request(len: usize) -> *mut u8 {
    let mut buffer = vec![0; len];
    let start = buffer.as_mut_ptr();
    REQUEST.set(buffer);
    start
}

#[unsafe(no_mangle)]
extern "C" fn tickbench_ask() {
    set_reply(&with_subject(|subject| {
        subject.answer(serde_json::from_slice(&REQUEST.take()).map_err(|cause| cause.to_string())?)
    }));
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
    with_subject(|subject| subject.trial(slot).map(|trial| trial.routine.run(ops)).map_err(String::from));
}
