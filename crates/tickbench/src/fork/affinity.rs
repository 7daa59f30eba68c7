//! The host pins a waiting fork to its own core, to wake it there. The fork undoes that before it
//! runs anything, or threads that a case starts would inherit the one core.

use libc::cpu_set_t;
use std::cell::Cell;

thread_local!(static OWN_CORES: Cell<Option<cpu_set_t>> = const { Cell::new(None) });

/// Before each message to the host, since a case may have chosen cores for itself.
pub(super) fn remember() {
    // SAFETY: a set of all zeros is valid, and the size is the set's own.
    OWN_CORES.set(unsafe {
        let mut cores = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &mut cores) == 0).then_some(cores)
    });
}

pub(super) fn restore() {
    if let Some(cores) = OWN_CORES.get() {
        // SAFETY: the size is the set's own.
        unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), &cores) };
    }
}
