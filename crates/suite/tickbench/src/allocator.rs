//! Counts allocations on request. Even idle it slowed wasm that allocates by 5 to 8%, so no timed build has it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

static COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static ALLOCATED_BYTES: AtomicU64 = AtomicU64::new(0);
static LIVE_BYTES: AtomicI64 = AtomicI64::new(0);
static PEAK_BYTES: AtomicI64 = AtomicI64::new(0);

/// The system allocator, with counters.
pub struct CountingAllocator;

/// What happened on the heap during [`count`].
pub(crate) struct Counts {
    pub allocations: u64,
    pub allocated_bytes: u64,
    pub peak_bytes: u64,
}

pub(crate) fn count(work: impl FnOnce()) -> Counts {
    ALLOCATIONS.store(0, Relaxed);
    ALLOCATED_BYTES.store(0, Relaxed);
    LIVE_BYTES.store(0, Relaxed);
    PEAK_BYTES.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    work();
    COUNTING.store(false, Relaxed);
    Counts {
        allocations: ALLOCATIONS.load(Relaxed),
        allocated_bytes: ALLOCATED_BYTES.load(Relaxed),
        peak_bytes: PEAK_BYTES.load(Relaxed) as u64,
    }
}

pub(crate) fn is_installed() -> bool {
    count(|| drop(crate::black_box(Box::new(0_u8)))).allocations > 0
}

#[cold]
fn note(new_bytes: usize, freed_bytes: usize) {
    ALLOCATIONS.fetch_add(u64::from(new_bytes > 0), Relaxed);
    ALLOCATED_BYTES.fetch_add(new_bytes as u64, Relaxed);
    let change = new_bytes as i64 - freed_bytes as i64;
    PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(change, Relaxed) + change, Relaxed);
}

#[inline(always)]
fn observed(new_bytes: usize, freed_bytes: usize, block: *mut u8) -> *mut u8 {
    if COUNTING.load(Relaxed) {
        note(new_bytes, freed_bytes);
    }
    block
}

// SAFETY: every call goes to `System` unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        observed(layout.size(), 0, unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        observed(layout.size(), 0, unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        observed(new_size, layout.size(), unsafe { System.realloc(block, layout, new_size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(observed(0, layout.size(), block), layout) }
    }
}
