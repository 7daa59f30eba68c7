//! Keeping work alive, and making some.

use std::fmt;

/// Hides a value from the compiler: what computed it must run, and what uses it cannot be folded.
///
/// The value that a benchmark's body returns already goes through here. Call this for further
/// results, or use [`consume!`](crate::consume) for several, and on constant inputs.
///
/// # What it defends against
///
/// Dead-code elimination, constant folding and loop hoisting **by LLVM**, natively and in wasm.
///
/// # What it cannot do
///
/// The browser compiles the module a second time, and there this is only a store to linear memory
/// and a load from it. V8, SpiderMonkey and JavaScriptCore keep such stores, so results stay alive,
/// but nothing obliges them to, and an engine may forward a stored constant to the load. Prefer
/// inputs that come from the case's state. The `dead-code` warning is the safety net.
///
/// It does not stop a processor from overlapping independent operations or from learning a pattern,
/// and on a reference it keeps alive only what the reference leads to.
///
/// ```
/// let x = tickbench::black_box(2.0_f64);
/// assert_eq!(x.powi(2), 4.0);
/// ```
#[inline(always)]
pub fn black_box<T>(value: T) -> T {
    std::hint::black_box(value)
}

/// Passes each of any number of values through [`black_box`].
///
/// ```
/// let (a, b) = (2.0_f64, 3.0_f64);
/// tickbench::consume!(a.sqrt(), b.ln());
/// ```
#[macro_export]
macro_rules! consume {
    ($($value:expr),* $(,)?) => {{ $($crate::black_box($value);)* }};
}

/// Uses an amount of processor time that is linear in `tokens`, about 1 to 2 ns each, and no memory.
#[inline(never)]
pub fn burn(tokens: u64) {
    let mut state = black_box(0x9E37_79B9_7F4A_7C15_u64);
    for _ in 0..tokens {
        // Each step needs the last, and the shift keeps steps from being merged algebraically.
        state = (state ^ (state >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    }
    black_box(state);
}

/// Wraps a result that has no `Debug`, or that should not be compared with other cases' results.
pub struct Opaque<T>(pub T);

impl<T> fmt::Debug for Opaque<T> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
