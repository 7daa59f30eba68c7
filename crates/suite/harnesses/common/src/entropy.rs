//! Lets `rand` seed itself in wasm, through getrandom's custom back end. The bytes are the same in
//! every fork: good for test data, useless for secrets.

use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static BYTES_GIVEN: AtomicU64 = AtomicU64::new(0);

/// For getrandom 0.2. 0 is success.
#[unsafe(no_mangle)]
unsafe extern "C" fn __getrandom_custom(destination: *mut u8, len: usize) -> u32 {
    for offset in 0..len {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(BYTES_GIVEN.fetch_add(1, Relaxed));
        // SAFETY: getrandom passes a buffer of `len` writable bytes.
        unsafe { destination.add(offset).write(hasher.finish() as u8) };
    }
    0
}

/// For getrandom 0.3 and 0.4, whose `Result<(), Error>` is a 32-bit integer that is 0 on success.
#[unsafe(no_mangle)]
unsafe extern "C" fn __getrandom_v03_custom(destination: *mut u8, len: usize) -> u32 {
    // SAFETY: the contract is the same.
    unsafe { __getrandom_custom(destination, len) }
}
