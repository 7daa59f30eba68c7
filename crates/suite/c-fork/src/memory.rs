//! A case that is set up afresh gets new memory, where the first use of a page costs more than most calls. That would
//! pass for changing state, so the pages are brought in beforehand.

use std::ops::Range;

/// A system may let a process lock no more than this.
const LOCKED_BYTES: usize = 64 << 10;
/// Just under the largest block that glibc keeps once it is freed.
const SPARE_HEAP_BYTES: usize = 30 << 20;

/// The addresses that this process can read.
pub struct Mapped(Vec<Range<usize>>);

impl Mapped {
    pub fn now() -> Mapped {
        let regions = region::query_range(std::ptr::null::<u8>(), usize::MAX).into_iter().flatten();
        let usable = regions.map_while(Result::ok).filter(region::Region::is_readable);
        Mapped(usable.map(|region| region.as_range()).collect())
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// Brings in all that has been mapped since, and room on the heap for what a call allocates.
    pub fn bring_in_the_rest(&self) {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(SPARE_HEAP_BYTES)));
        for range in Mapped::now().0 {
            for start in range.clone().step_by(LOCKED_BYTES) {
                let end = range.end.min(start.saturating_add(LOCKED_BYTES));
                if !self.0.iter().any(|old| old.start <= start && end <= old.end) {
                    // Locking brings pages in, and they stay when it ends.
                    drop(region::lock(start as *const u8, end - start));
                }
            }
        }
    }
}
