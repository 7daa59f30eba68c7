//! What can be known of the heap, and done to it, without standing in for its allocator.

/// A figure that grows as the heap does, where the platform has one. It may wrap around.
pub(crate) fn size_bytes() -> Option<u32> {
    #[cfg(target_family = "wasm")]
    return Some((core::arch::wasm32::memory_size::<0>() as u32).wrapping_mul(1 << 16));
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: it only reads the allocator's own totals.
        let totals = unsafe { libc::mallinfo() };
        Some(totals.uordblks.wrapping_add(totals.hblkhd) as u32)
    }
    #[cfg(not(any(target_family = "wasm", all(target_os = "linux", target_env = "gnu"))))]
    None
}

/// A new process under glibc hands freed memory back to the kernel, and pays page faults to get it again.
/// That ends once it has freed one large block, as a program that has run for a while has.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn settle() {
    /// Just under the largest block that glibc learns from.
    const LARGE_BLOCK_BYTES: usize = 31 << 20;
    drop(std::hint::black_box(Vec::<u8>::with_capacity(LARGE_BLOCK_BYTES)));
}
