//! The processor's and the kernel's counts of this process's work.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::FromRawFd;

/// Each with its number among the kernel's generic hardware events.
const HARDWARE: [(&str, u64); 4] =
    [("instructions", 1), ("cycles", 0), ("branch-misses", 5), ("cache-misses", 3)];

/// The first version of the kernel's `perf_event_attr`, which every later kernel takes.
#[repr(C)]
#[derive(Default)]
struct EventAttributes {
    kind: u32,
    size: u32,
    config: u64,
    sampling: [u64; 3],
    flags: u64,
    rest: [u64; 2],
}

/// A pinned counter is never shared with others in turns, so it counts all or fails to be read.
const PINNED: u64 = 1 << 2;
const USER_CODE_ONLY: u64 = 1 << 5 | 1 << 6;

fn open(config: u64) -> io::Result<File> {
    let size = size_of::<EventAttributes>() as u32;
    let attributes =
        EventAttributes { size, config, flags: PINNED | USER_CODE_ONLY, ..EventAttributes::default() };
    // SAFETY: the attributes are whole, and the rest asks for this thread on any core, in no group.
    match unsafe { libc::syscall(libc::SYS_perf_event_open, &raw const attributes, 0, -1, -1, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor as i32) }),
    }
}

pub(super) struct Counters(Vec<(&'static str, File)>);

impl Counters {
    /// Those that can be had, and why the others cannot. Hardware counters follow only this thread.
    pub fn start() -> (Counters, Option<String>) {
        let (mut opened, mut missing, mut cause) = (Vec::new(), Vec::new(), "");
        for (name, config) in HARDWARE {
            match open(config) {
                Ok(file) => opened.push((name, file)),
                Err(error) => {
                    missing.push(name);
                    cause = match error.kind() {
                        io::ErrorKind::PermissionDenied => {
                            "the system forbids them: see kernel.perf_event_paranoid, or the container's policy"
                        }
                        _ => "this machine has none, as most virtual machines do not",
                    };
                }
            }
        }
        let why = (!missing.is_empty())
            .then(|| format!("{} need hardware counters, and {cause}", missing.join(", ")));
        (Counters(opened), why)
    }

    pub fn read(&self, note: &mut dyn FnMut(&'static str, u64)) {
        // SAFETY: both calls only fill in the plain structure that they are handed.
        let (usage, time) = unsafe {
            let (mut usage, mut time) =
                (std::mem::zeroed::<libc::rusage>(), std::mem::zeroed::<libc::timespec>());
            libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
            libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time);
            (usage, time)
        };
        note("page-faults", (usage.ru_minflt + usage.ru_majflt) as u64);
        note("cpu-ns", time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64);
        for (name, file) in &self.0 {
            let mut count = [0; 8];
            if Read::read_exact(&mut &*file, &mut count).is_ok() {
                note(name, u64::from_ne_bytes(count));
            }
        }
    }
}
