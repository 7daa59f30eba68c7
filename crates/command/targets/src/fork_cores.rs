//! Chooses the core on which a fork wakes. Left alone, the kernel gets both halves of a round wrong: it stacks forks
//! that warm up side by side on one core, and gives each turn to whichever core is idle. On a virtual machine, a core
//! that kept going idle ran a parser a third slower.

use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_getcpu, sched_setaffinity};

pub fn only(core: usize) -> CpuSet {
    let mut cores = CpuSet::new();
    cores.set(core.min(CpuSet::MAX_CPU - 1));
    cores
}

/// Calls `wake` while a waiting fork may run on only one core, the one that is so many after ours. With 0, it runs as
/// soon as we wait. It then gets all its cores back, or threads and children that it starts would inherit the one.
pub fn wake_on(cores_after_ours: usize, process_id: u32, wake: impl FnOnce()) {
    let id = process_id as i32;
    let Some((fork, own_cores)) =
        Pid::from_raw(id).and_then(|fork| Some((fork, sched_getaffinity(Some(fork)).ok()?)))
    else {
        return wake();
    };
    let ours = sched_getcpu();
    let in_order = (ours..CpuSet::MAX_CPU).chain(0..ours).filter(|&core| own_cores.is_set(core));
    let core = in_order.cycle().nth(cores_after_ours).unwrap_or(ours);
    // SAFETY: it takes no pointer.
    let has_usual_policy = unsafe { libc::sched_getscheduler(id) } == libc::SCHED_OTHER;
    let set_policy = |policy| {
        // Any other policy was the user's choice, and stays.
        if has_usual_policy {
            // SAFETY: all zeros are a valid value of the parameter, and the right one for both policies.
            unsafe { libc::sched_setscheduler(id, policy, &std::mem::zeroed()) };
        }
    };
    // Under this policy it does not push us off the core when it wakes.
    set_policy(libc::SCHED_BATCH);
    let _ = sched_setaffinity(Some(fork), &only(core));
    wake();
    let _ = sched_setaffinity(Some(fork), &own_cores);
    set_policy(libc::SCHED_OTHER);
}

/// Holds this thread on its core until dropped.
pub struct CorePin(Option<CpuSet>);

impl CorePin {
    pub fn here() -> CorePin {
        let before = sched_getaffinity(None).ok();
        CorePin(before.filter(|_| sched_setaffinity(None, &only(sched_getcpu())).is_ok()))
    }
}

impl Drop for CorePin {
    fn drop(&mut self) {
        let _ = self.0.map(|cores| sched_setaffinity(None, &cores));
    }
}
