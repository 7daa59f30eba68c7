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
    sampling: [u64; 2],
    read_format: u64,
    flags: u64,
    rest: [u64; 2],
}

/// On a hybrid processor, each kind of core has counters of its own.
const HYBRID_KINDS: [&str; 3] = ["cpu_core", "cpu_atom", "cpu_lowpower"];
/// A reading then also says for how long the counter was wanted, and for how long it counted.
const WITH_TIMES: u64 = 0b11;
/// The counters of one event are read one after the other, so their times do not match exactly.
const LEAST_COUNTED_SHARE: f64 = 0.98;
/// A pinned counter is never time-shared with others.
const PINNED: u64 = 1 << 2;
const USER_CODE_ONLY: u64 = 1 << 5 | 1 << 6;

fn open(config: u64) -> io::Result<File> {
    let size = size_of::<EventAttributes>() as u32;
    let attributes = EventAttributes {
        size,
        config,
        read_format: WITH_TIMES,
        flags: PINNED | USER_CODE_ONLY,
        ..EventAttributes::default()
    };
    // SAFETY: the attributes are whole, and the rest asks for this thread on any core, in no group.
    match unsafe { libc::syscall(libc::SYS_perf_event_open, &raw const attributes, 0, -1, -1, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor as i32) }),
    }
}

/// One counter for each kind of core. The kernel takes the kind in the upper half of an event's number.
fn open_on_all_cores(config: u64) -> io::Result<Vec<File>> {
    let number_of = |kind| {
        let text = std::fs::read_to_string(format!("/sys/bus/event_source/devices/{kind}/type")).ok()?;
        text.trim().parse().ok()
    };
    let kinds: Vec<u64> = HYBRID_KINDS.into_iter().filter_map(number_of).collect();
    if kinds.is_empty() {
        Ok(vec![open(config)?])
    } else {
        kinds.iter().map(|kind| open(kind << 32 | config)).collect()
    }
}

struct Reading {
    count: u64,
    wanted_ns: u64,
    counted_ns: u64,
}

fn read(mut counter: &File) -> Option<Reading> {
    let mut words = [[0; 8]; 3];
    counter.read_exact(words.as_flattened_mut()).ok()?;
    let [count, wanted_ns, counted_ns] = words.map(u64::from_ne_bytes);
    Some(Reading { count, wanted_ns, counted_ns })
}

/// The sum over kinds of core. Nothing if some of the work went uncounted, since the sum would then read low.
fn total(readings: impl Iterator<Item = Option<Reading>>) -> Option<u64> {
    let (mut count, mut wanted_ns, mut counted_ns) = (0, u64::MAX, 0);
    for reading in readings {
        let reading = reading?;
        (count, wanted_ns, counted_ns) =
            (count + reading.count, wanted_ns.min(reading.wanted_ns), counted_ns + reading.counted_ns);
    }
    (counted_ns as f64 >= LEAST_COUNTED_SHARE * wanted_ns as f64).then_some(count)
}

pub(super) struct Counters(Vec<(&'static str, Vec<File>)>);

impl Counters {
    /// Those that can be had, and why the others cannot. Hardware counters follow only this thread.
    pub fn start() -> (Counters, Option<String>) {
        let (mut opened, mut missing, mut cause) = (Vec::new(), Vec::new(), "");
        for (name, config) in HARDWARE {
            cause = match open_on_all_cores(config) {
                Ok(counters) if total(counters.iter().map(read)).is_some() => {
                    opened.push((name, counters));
                    continue;
                }
                Ok(_) => "other programs are using them",
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    "the system forbids them: see kernel.perf_event_paranoid, or the container's policy"
                }
                Err(_) => "this machine has none, as most virtual machines do not",
            };
            missing.push(name);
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
        for (name, counters) in &self.0 {
            if let Some(count) = total(counters.iter().map(read)) {
                note(name, count);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_of_core_add_up_and_a_counter_that_missed_some_of_the_work_is_left_out() {
        let on = |count, counted_ns| Some(Reading { count, wanted_ns: 1_000, counted_ns });
        assert_eq!(total([on(70, 600), on(30, 400)].into_iter()), Some(100));
        assert_eq!([total([on(70, 600)].into_iter()), total([on(70, 1_000), None].into_iter())], [None; 2]);
    }
}
