//! A process that started a fork may offer to start more. vitest takes twice as long to start as its worker does.
//! It is told of each further fork by a line on its input, and ends when that is closed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tickbench_os::process::Process;

/// Each takes about 150 MB.
const MOST_IDLE: usize = 8;
/// How long one may take to remove its files.
const ENDING_LIMIT: Duration = Duration::from_secs(3);

struct Idle {
    source: usize,
    /// Until it is taken.
    process: Option<Process>,
}

impl Drop for Idle {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            process.close_input();
            process.wait_for_exit(ENDING_LIMIT);
        }
    }
}

/// Those that are idle. Its clones share them.
#[derive(Clone, Default)]
pub struct Launchers(Arc<Mutex<Vec<Idle>>>);

impl Launchers {
    pub fn keep(&self, source: usize, process: Process) {
        let mut all = self.all();
        all.insert(0, Idle { source, process: Some(process) });
        all.truncate(MOST_IDLE);
    }

    /// One of this source's that has been told to start a fork, if there is any.
    pub fn launch(&self, source: usize, invitation: &str, seed: u32) -> Option<Process> {
        let mut all = self.all();
        let position = all.iter().position(|idle| idle.source == source)?;
        let mut process = all.remove(position).process.take()?;
        process.tell(&serde_json::json!({ "pipes": invitation, "seed": seed }).to_string()).ok()?;
        Some(process)
    }

    fn all(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
