//! Keeps a round's turns on one core. Left alone, the kernel wakes each fork on whichever core is idle. On a virtual
//! machine, a core that kept going idle ran a parser a third slower.

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};

fn this_core() -> CpuSet {
    let mut cores = CpuSet::new();
    cores.set(sched_getcpu().min(CpuSet::MAX_CPU - 1));
    cores
}

/// Has a waiting fork wake on this core. It unpins itself at once.
pub fn move_to_this_core(process_id: u32) {
    let _ = Pid::from_raw(process_id as i32).map(|fork| sched_setaffinity(Some(fork), &this_core()));
}

/// Holds this thread on its core until dropped.
pub struct CorePin(Option<CpuSet>);

impl CorePin {
    pub fn here() -> CorePin {
        let before = sched_getaffinity(None).ok();
        CorePin(before.filter(|_| sched_setaffinity(None, &this_core()).is_ok()))
    }
}

impl Drop for CorePin {
    fn drop(&mut self) {
        let _ = self.0.map(|cores| sched_setaffinity(None, &cores));
    }
}
