//! The host pins a waiting fork to its own core, to wake it there. The fork undoes that before it
//! runs anything, or threads that a case starts would inherit the one core.

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use std::cell::Cell;

thread_local!(static OWN_CORES: Cell<Option<CpuSet>> = const { Cell::new(None) });

/// Before each message to the host, since a case may have chosen cores for itself.
pub(super) fn remember() {
    OWN_CORES.set(sched_getaffinity(None).ok());
}

pub(super) fn restore() {
    let _ = OWN_CORES.get().map(|cores| sched_setaffinity(None, &cores));
}
