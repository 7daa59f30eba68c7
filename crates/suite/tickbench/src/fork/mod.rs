//! A suite as a fork: a process natively, and a module in wasm.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod entropy;
#[cfg(target_os = "linux")]
mod events;
pub mod guest;
#[cfg(not(target_family = "wasm"))]
mod native;
mod subject;
// A plain module must not hold `thread::spawn`, or the command would build it again for a target with threads.
#[cfg(any(not(target_family = "wasm"), tickbench_threads))]
pub(crate) mod threads;
#[cfg(target_family = "wasm")]
mod wasm;
#[cfg(target_os = "unknown")]
pub mod wasm_entropy;

#[cfg(not(target_family = "wasm"))]
use native as platform;
#[cfg(target_family = "wasm")]
use wasm as platform;

pub use subject::{Catalogue, SuiteSubject, anchor_address};

/// Whether a case's threads share one memory. Otherwise each is a worker with a module of its own.
pub const HAS_THREADS: bool = cfg!(any(not(target_family = "wasm"), tickbench_threads));

/// Becomes a fork, serving the catalogue that `make` returns.
pub fn start(make: impl FnOnce() -> Box<dyn Catalogue>) {
    platform::start(|| SuiteSubject::new(make()));
}
