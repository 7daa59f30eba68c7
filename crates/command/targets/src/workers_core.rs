//! Keeps a browser's workers on one core during their turns, and the rest of their process, such as
//! the engine's compilers and collectors, off it.

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};
use std::fs;

/// How Chromium, Firefox and WebKit name a worker's thread.
const WORKER_NAMES: [&str; 3] = ["DedicatedWorker", "DOM Worker", "WebCore: Worker"];

/// Dropping it gives every thread its cores back.
pub struct Pinned {
    /// Those that have workers.
    pub processes: Vec<Pid>,
    all_cores: CpuSet,
}

impl Pinned {
    /// Pins what it can of the browser that leads this process group. Finding its processes takes several
    /// milliseconds, so those that had workers last time are tried, if they are given.
    pub fn workers_of(browser_id: u32, mut processes: Vec<Pid>) -> Option<Pinned> {
        let (all_cores, core) = (sched_getaffinity(None).ok()?, sched_getcpu().min(CpuSet::MAX_CPU - 1));
        let (mut one_core, mut other_cores) = (CpuSet::new(), all_cores);
        one_core.set(core);
        other_cores.unset(core);

        let mut pinned = Pinned { processes: Vec::new(), all_cores };
        if processes.is_empty() {
            processes.extend(ids_in("/proc"));
        }
        for process in processes.into_iter().filter(|&process| group_of(process) == Some(browser_id)) {
            let (workers, helpers): (Vec<Pid>, Vec<Pid>) =
                threads_of(process).partition(|&thread| is_worker(thread));
            if !workers.is_empty() {
                move_to(workers, &one_core);
                move_to(helpers, &other_cores);
                pinned.processes.push(process);
            }
        }
        Some(pinned)
    }
}

/// Read from `/proc`, since rustix's `getpgid` must not be given a kernel thread, whose group is 0.
fn group_of(process: Pid) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
    let (_, after_name) = status.rsplit_once(')')?;
    after_name.split_whitespace().nth(2)?.parse().ok()
}

impl Drop for Pinned {
    fn drop(&mut self) {
        move_to(self.processes.iter().flat_map(|&process| threads_of(process)), &self.all_cores);
    }
}

/// A thread may have ended meanwhile, and on one core there are no others to move to.
fn move_to(threads: impl IntoIterator<Item = Pid>, cores: &CpuSet) {
    for thread in threads {
        let _ = sched_setaffinity(Some(thread), cores);
    }
}

fn is_worker(thread: Pid) -> bool {
    let name =
        fs::read_to_string(format!("/proc/{0}/task/{0}/comm", thread.as_raw_nonzero())).unwrap_or_default();
    WORKER_NAMES.iter().any(|worker| name.starts_with(worker))
}

fn threads_of(process: Pid) -> impl Iterator<Item = Pid> {
    ids_in(&format!("/proc/{}/task", process.as_raw_nonzero()))
}

fn ids_in(folder: &str) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}
