//! Lets `rand` seed itself in wasm, through getrandom's custom back end. The bytes are the same in
//! every fork: good for test data, useless for secrets.

use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static BYTES_GIVEN: AtomicU64 = AtomicU64::new(0);

/// Returns 0, which is success to getrandom.
///
/// # Safety
/// `destination` must have `len` writable bytes.
pub unsafe fn fill(destination: *mut u8, len: usize) -> u32 {
    for offset in 0..len {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(BYTES_GIVEN.fetch_add(1, Relaxed));
        // SAFETY: it is within `len`.
        unsafe { destination.add(offset).write(hasher.finish() as u8) };
    }
    0
}

/// For getrandom 0.3 and 0.4, unless the user has chosen a back end.
#[cfg(tickbench_getrandom)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __getrandom_v03_custom(destination: *mut u8, len: usize) -> u32 {
    // SAFETY: getrandom passes such a buffer.
    unsafe { fill(destination, len) }
}
