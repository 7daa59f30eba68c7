//! The custom back end of getrandom 0.2, which only a dependency's feature can turn on.

#[unsafe(no_mangle)]
unsafe extern "C" fn __getrandom_custom(destination: *mut u8, len: usize) -> u32 {
    // SAFETY: getrandom passes a buffer of `len` writable bytes.
    unsafe { tickbench::__private::wasm_entropy::fill(destination, len) }
}
