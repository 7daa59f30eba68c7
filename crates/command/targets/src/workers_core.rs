//! Keeps a browser's workers on one core during their turns, and the rest of their process, such as
//! the engine's compilers and collectors, off it.

use crate::browser::Browser;
use crate::fork_cores::only;
use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};
use std::fs;

/// How Chromium, Firefox and WebKit name a worker's thread.
const WORKER_NAMES: [&str; 3] = ["DedicatedWorker", "DOM Worker", "WebCore: Worker"];

/// Dropping it gives every thread its cores back.
pub struct Pinned {
    processes: Vec<i32>,
    all_cores: CpuSet,
}

/// Pins what it can of a browser, and returns its processes that have workers. Finding its processes takes several
/// milliseconds, so only `known` are tried if there are any.
pub fn pin(browser: Option<&Browser>, known: Vec<i32>) -> (Option<Pinned>, Vec<i32>) {
    let (Some(browser), Ok(all_cores)) = (browser, sched_getaffinity(None)) else { return (None, known) };
    let (core, mut other_cores) = (sched_getcpu().min(CpuSet::MAX_CPU - 1), all_cores);
    other_cores.unset(core);

    let candidates = if known.is_empty() { ids_in("/proc") } else { known };
    let mut processes = Vec::new();
    for process in candidates.into_iter().filter(|&process| group_of(process) == Some(browser.process.id())) {
        let (workers, helpers): (Vec<i32>, Vec<i32>) = threads_of(process).into_iter().partition(is_worker);
        if !workers.is_empty() {
            move_to(workers, &only(core));
            move_to(helpers, &other_cores);
            processes.push(process);
        }
    }
    (Some(Pinned { processes: processes.clone(), all_cores }), processes)
}

/// Read from `/proc`, since rustix's `getpgid` must not be given a kernel thread, whose group is 0.
fn group_of(process: i32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (_, after_name) = status.rsplit_once(')')?;
    after_name.split_whitespace().nth(2)?.parse().ok()
}

impl Drop for Pinned {
    fn drop(&mut self) {
        move_to(self.processes.iter().flat_map(|&process| threads_of(process)), &self.all_cores);
    }
}

/// A thread may have ended meanwhile, and on one core there are no others to move to.
fn move_to(threads: impl IntoIterator<Item = i32>, cores: &CpuSet) {
    for thread in threads.into_iter().filter_map(Pid::from_raw) {
        let _ = sched_setaffinity(Some(thread), cores);
    }
}

fn is_worker(thread: &i32) -> bool {
    let name = fs::read_to_string(format!("/proc/{thread}/task/{thread}/comm")).unwrap_or_default();
    WORKER_NAMES.iter().any(|worker| name.starts_with(worker))
}

fn threads_of(process: i32) -> Vec<i32> {
    ids_in(&format!("/proc/{process}/task"))
}

fn ids_in(folder: &str) -> Vec<i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}
