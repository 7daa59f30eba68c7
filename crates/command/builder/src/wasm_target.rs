//! Chooses the wasm target of a suite. Rust's plain target compiles files, clocks and threads to calls that always
//! fail, and their error messages show that a module may need more. Trying the cases instead would need an engine
//! for every link, and would miss rayon, which silently falls back to one thread.

use crate::carried_files::if_servable;
use anyhow::Result;
use tickbench_model::wasi::WasmTarget;
use tickbench_os::say;

/// From std's `thread::spawn`, and from our own shared state.
const SIGNS_OF_THREADS: [&str; 2] = ["RUST_MIN_STACK", "shared state needs a build with threads"];
/// The last is rand 0.7's source of entropy, which we cannot supply on the plain target.
const SIGNS_OF_WASI: [&str; 5] = [
    "time not implemented on this platform",
    "operation not supported on this platform",
    "can't sleep",
    "no filesystem on this platform",
    "rand-0.7.3/src/rngs/thread.rs",
];
/// What wasm-bindgen's imports turn into under WASI.
const SIGNS_OF_JAVASCRIPT: [&str; 2] =
    ["cannot call wasm-bindgen imported functions", "function not implemented on non-wasm32"];

fn has_any(module: &[u8], signs: &[&str]) -> bool {
    signs.iter().any(|sign| memchr::memmem::find(module, sign.as_bytes()).is_some())
}

fn least_for(module: &[u8]) -> WasmTarget {
    if has_any(module, &SIGNS_OF_THREADS) {
        WasmTarget::WasiWithThreads
    } else if has_any(module, &SIGNS_OF_WASI) {
        WasmTarget::Wasi
    } else {
        WasmTarget::Plain
    }
}

/// Builds for one target after another until a module lacks nothing. `plain` is the first attempt, which stands if
/// no other does better.
pub fn first_that_suffices(
    name: &str,
    plain: Result<Vec<u8>>,
    mut build: impl FnMut(WasmTarget) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let (mut best, mut tried) = (plain, WasmTarget::Plain);
    loop {
        // A dependency that does not compile for the plain target may do so for WASI.
        let wanted = best.as_deref().map_or(WasmTarget::Wasi, least_for);
        if wanted <= tried {
            return best;
        }
        tried = wanted;
        match build(wanted).and_then(if_servable) {
            Ok(module) if best.is_ok() && has_any(&module, &SIGNS_OF_JAVASCRIPT) => {
                say!(
                    "{name} calls JavaScript, which {} cannot, so it has no files, clock or threads.",
                    wanted.triple()
                );
            }
            Err(cause) if best.is_ok() => say!("{name} may need {}, but {cause:#}", wanted.triple()),
            attempt => best = attempt,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use WasmTarget::{Wasi, WasiWithThreads};

    /// The targets that were tried after the plain one, and the module that stands. An empty text does not build.
    fn climb(plain: &str, wasi: &str, with_threads: &str) -> (Vec<WasmTarget>, String) {
        let built = |text: &str| if text.is_empty() { Err(anyhow::anyhow!("no")) } else { Ok(text.into()) };
        let mut tried = Vec::new();
        let module = first_that_suffices("it", built(plain), |target| {
            tried.push(target);
            built(if target == Wasi { wasi } else { with_threads })
        });
        (tried, String::from_utf8(module.unwrap_or_default()).unwrap())
    }

    #[test]
    fn a_suite_gets_the_first_target_that_has_what_it_calls() {
        let (clock, spawn) = (SIGNS_OF_WASI[0], SIGNS_OF_THREADS[0]);
        assert_eq!(climb("plain", "wasi", "threads"), (vec![], "plain".into()));
        assert_eq!(climb(clock, "wasi", "threads"), (vec![Wasi], "wasi".into()));
        assert_eq!(climb(spawn, "wasi", "threads"), (vec![WasiWithThreads], "threads".into()));
        assert_eq!(climb("", spawn, "threads"), (vec![Wasi, WasiWithThreads], "threads".into()));
    }

    #[test]
    fn the_plain_module_stands_if_the_next_does_not_build_or_loses_its_javascript() {
        let clock = SIGNS_OF_WASI[0];
        assert_eq!([climb(clock, "", "").1, climb(clock, SIGNS_OF_JAVASCRIPT[0], "").1], [clock; 2]);
    }
}
