//! Ctrl-C. It only raises a flag, so that forks and browsers are ended and results are kept.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// How often anything that waits looks at the flag.
pub const POLL: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From here on, whatever waits must call [`check`].
pub fn catch() {
    // The only error is that a handler is already in place.
    let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Relaxed));
}

pub fn happened() -> bool {
    INTERRUPTED.load(Relaxed)
}

#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

pub fn check() -> Result<(), Interrupted> {
    if happened() { Err(Interrupted) } else { Ok(()) }
}
