//! The life of one case in one fork.

use crate::allocator;
use crate::counter::Counter;
use crate::hooks::Hooks;
use crate::routine::{Looped, Routine};
use std::sync::atomic::Ordering::Relaxed;
use tickbench_abi::protocol::{Facts, Profile};
use tickbench_abi::small_map::SmallMap;
use tickbench_abi::timing::Step;

/// A case that is set up.
pub struct Trial {
    pub(crate) routine: Box<dyn Routine>,
    pub(crate) facts: Facts,
    pub(crate) counters: Vec<(String, Counter)>,
    /// How many threads one call of the routine runs on.
    pub(crate) threads: u32,
}

impl Trial {
    /// On one thread, without counters.
    pub fn new(routine: Box<dyn Routine>, facts: Facts) -> Trial {
        Trial { routine, facts, counters: Vec::new(), threads: 1 }
    }

    /// It returns a value, as real bodies do: a loop with nothing to consume is unrolled to nothing.
    pub(crate) fn empty_loop() -> Trial {
        let routine = Box::new(Looped::new(Hooks::new(0_u64), |state: &mut u64| *state));
        Trial::new(routine, Facts::default())
    }

    pub(crate) fn close(mut self) {
        self.routine.close();
    }

    /// One untimed iteration, with `call` running each prepared operation. Nothing here can wait for
    /// a browser's event loop, so a routine that needs it is not called.
    pub(crate) fn each_call(&mut self, calls: u32, mut call: impl FnMut(&mut dyn Routine)) {
        if self.routine.may_leave_work() {
            return;
        }
        self.routine.step(Step::BeginIteration, 0);
        for _ in 0..calls {
            self.routine.step(Step::Prepare, 1);
            call(&mut *self.routine);
            self.routine.step(Step::Finish, 1);
        }
        self.routine.step(Step::EndIteration, 0);
    }

    pub(crate) fn profile(&mut self, ops: u32) -> Profile {
        if let Some(counted) = self.routine.count_allocations(ops) {
            return counted;
        }
        // Each call of a team is a round trip through every thread.
        let calls = if self.threads > 1 { ops.min(200) } else { ops };
        self.counters.iter().for_each(|(_, counter)| counter.0.store(0, Relaxed));
        let (mut allocations, mut allocated_bytes, mut peak_bytes) = (0, 0, 0);
        self.each_call(calls, |routine| {
            let counts = allocator::count(|| routine.run(1));
            allocations += counts.allocations;
            allocated_bytes += counts.allocated_bytes;
            peak_bytes = counts.peak_bytes.max(peak_bytes);
        });
        let mut counters = SmallMap::default();
        for (name, counter) in &self.counters {
            counters.insert(name.clone(), counters.get(name).unwrap_or(&0) + counter.0.load(Relaxed));
        }
        let is_counted = allocator::is_installed() && !self.routine.may_leave_work();
        Profile {
            ops: calls * self.threads,
            allocations: is_counted.then_some(allocations),
            allocated_bytes: is_counted.then_some(allocated_bytes),
            peak_bytes: is_counted.then_some(peak_bytes),
            memory_growth_bytes: None,
            counters,
        }
    }
}
