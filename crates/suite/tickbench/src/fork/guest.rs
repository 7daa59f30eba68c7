//! A fork inside somebody else's `main`, as other harnesses' benchmarks need: their bodies borrow
//! from the frames that declare them, so they are served from inside those frames.

use super::platform;
use super::subject::SuiteSubject;
use crate::routine::Routine;
use crate::trial::Trial;
use tickbench_abi::protocol::Facts;

pub use platform::{fail, last_panic, send, wait_for_query};

/// Serves `routine` until the host closes it. In wasm this never returns.
pub fn serve(routine: Box<dyn Routine + '_>, facts: Facts) {
    // SAFETY: natively the trial is dropped before this returns. In wasm a trap abandons the callers'
    // frames, intact, in linear memory.
    let (subject, opened) = SuiteSubject::holding(unsafe { Trial::borrowing(routine, facts) });
    platform::serve_in_place(subject, &opened);
}

/// As [`serve`], with a routine for each of so many threads.
pub fn serve_on_threads<'a>(threads: usize, make: &(dyn Fn() -> Box<dyn Routine + 'a> + Sync), facts: Facts) {
    #[cfg(any(not(target_family = "wasm"), tickbench_threads))]
    if threads > 1 {
        type Make<'a, 'b> = &'b (dyn Fn() -> Box<dyn Routine + 'a> + Sync + 'b);
        // SAFETY: closing the trial waits until every thread has dropped its routine.
        let make = unsafe { std::mem::transmute::<Make<'a, '_>, Make<'static, 'static>>(make) };
        let set_up =
            move |_| Ok(Trial { routine: make(), facts: facts.clone(), counters: Vec::new(), threads: 1 });
        let trial = super::threads::open(threads, set_up).unwrap_or_else(|error| fail(error.to_string()));
        let (subject, opened) = SuiteSubject::holding(trial);
        return platform::serve_in_place(subject, &opened);
    }
    debug_assert!(threads >= 1);
    serve(make(), facts);
}
