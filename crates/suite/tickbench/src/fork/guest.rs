//! A fork inside the user's own `main`, as other harnesses' benchmarks need: their bodies borrow
//! from the frames that declare them, so they are served from inside those frames.

use super::platform;
use super::subject::SuiteSubject;
use crate::routine::Routine;
use crate::trial::Trial;
use tickbench_abi::protocol::Facts;

#[cfg(not(target_family = "wasm"))]
pub use platform::send_json;
pub use platform::{fail, last_panic, send, wait_for_query};

/// Serves `routine` until the host closes it. In wasm this never returns.
pub fn serve<'a>(routine: Box<dyn Routine + 'a>, facts: Facts) {
    // SAFETY: only the lifetime changes. Natively the routine is dropped before this returns. In wasm a trap abandons
    // the callers' frames, intact, in linear memory.
    let routine = unsafe { std::mem::transmute::<Box<dyn Routine + 'a>, Box<dyn Routine>>(routine) };
    serve_trial(Trial::new(routine, facts));
}

/// As [`serve`], with a routine for each of so many threads.
pub fn serve_on_threads<'a>(threads: usize, make: &(dyn Fn() -> Box<dyn Routine + 'a> + Sync), facts: Facts) {
    #[cfg(any(not(target_family = "wasm"), tickbench_threads))]
    if threads > 1 {
        type Make<'a, 'b> = &'b (dyn Fn() -> Box<dyn Routine + 'a> + Sync + 'b);
        // SAFETY: closing the trial waits until every thread has dropped its routine.
        let make = unsafe { std::mem::transmute::<Make<'a, '_>, Make<'static, 'static>>(make) };
        let set_up = move |_| Ok(Trial::new(make(), facts.clone()));
        let trial = super::threads::open(threads, set_up).unwrap_or_else(|error| fail(error.to_string()));
        return serve_trial(trial);
    }
    debug_assert!(threads >= 1);
    serve(make(), facts);
}

fn serve_trial(trial: Trial) {
    let mut subject = SuiteSubject::default();
    let opened = subject.install(0, trial);
    platform::serve_in_place(subject, &opened);
}
