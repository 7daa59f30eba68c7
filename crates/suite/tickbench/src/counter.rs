//! Counts that a case keeps itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A count of a case's own, reported per operation. See [`Bench::counter`](crate::Bench::counter).
#[derive(Clone, Debug, Default)]
pub struct Counter(pub(crate) Arc<AtomicU64>);

impl Counter {
    /// Adds to the count. This is a plain add, which is timed with the rest of the body.
    #[inline]
    pub fn add(&self, amount: u64) {
        // Each thread has its own counter, so no locked instruction is needed.
        self.0.store(self.0.load(Relaxed).wrapping_add(amount), Relaxed);
    }
}
