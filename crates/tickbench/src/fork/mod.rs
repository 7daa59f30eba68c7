//! A suite as a fork: a process natively, and a module in wasm.

#[cfg(target_os = "linux")]
mod affinity;
#[cfg(not(target_family = "wasm"))]
mod native;
mod subject;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod threads;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(not(target_family = "wasm"))]
use native as platform;
#[cfg(target_family = "wasm")]
use wasm as platform;

pub use subject::{Catalogue, SuiteSubject};

use crate::routine::Routine;
use crate::trial::Trial;
use tickbench_abi::protocol::Facts;

/// Becomes a fork, serving the catalogue that `make` returns.
pub fn start(make: impl FnOnce() -> Box<dyn Catalogue>) {
    platform::start(|| SuiteSubject::new(make()));
}

/// Serves `routine` from here on, without returning, so that it may borrow from the callers' frames.
pub fn park<'a>(routine: Box<dyn Routine + 'a>, facts: Facts) -> ! {
    // SAFETY: the frames that it borrows from are never left or unwound: natively the process exits
    // from inside this call, and in wasm a trap abandons them, intact, in linear memory.
    let routine = unsafe { std::mem::transmute::<Box<dyn Routine + 'a>, Box<dyn Routine>>(routine) };
    let (subject, reply) = SuiteSubject::holding(Trial { routine, facts, counters: Vec::new(), threads: 1 });
    platform::park(subject, &reply)
}
