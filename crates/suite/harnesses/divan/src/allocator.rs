//! divan's counting allocator, which here only passes calls on.

use std::alloc::{GlobalAlloc, Layout, System};

#[derive(Debug, Default)]
pub struct AllocProfiler<A = System>(A);

impl AllocProfiler {
    pub const fn system() -> Self {
        AllocProfiler(System)
    }
}

impl<A> AllocProfiler<A> {
    pub const fn new(allocator: A) -> Self {
        AllocProfiler(allocator)
    }
}

// SAFETY: every call goes to the inner allocator unchanged.
unsafe impl<A: GlobalAlloc> GlobalAlloc for AllocProfiler<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { self.0.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        unsafe { self.0.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(block, layout) }
    }
}
