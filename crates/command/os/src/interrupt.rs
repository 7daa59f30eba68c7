//! Ctrl-C. It only raises a flag, so that forks and browsers are ended and results are kept.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// How often anything that waits looks at the flag.
pub const POLL: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static IS_WORK_STOPPED: AtomicBool = AtomicBool::new(false);

/// From here on, whatever waits must call [`check`].
pub fn catch() {
    // The only error is that a handler is already in place.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Relaxed));
}

pub fn happened() -> bool {
    was_ctrl_c() || IS_WORK_STOPPED.load(Relaxed)
}

pub fn was_ctrl_c() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// While this is set, work ends as it does after Ctrl-C, but a server goes on.
pub fn set_work_stopped(is_stopped: bool) {
    IS_WORK_STOPPED.store(is_stopped, Relaxed);
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

pub fn check() -> Result<(), Interrupted> {
    if happened() { Err(Interrupted) } else { Ok(()) }
}
