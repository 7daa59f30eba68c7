//! Tells whether a fork, or a child that it has waited for, has written anything but its replies. Only Linux counts
//! a process's writes. It leaves out what is sent to a socket.

/// A runtime wakes its own threads by writes of this many bytes. So only a write's excess over that is added up.
const WAKING_BYTES: i64 = 8;

/// The excess bytes that a fork is known to have written. A write is counted once its writer runs again, which may be
/// after we have read it.
#[derive(Clone, Copy, Default)]
pub struct KnownWrites {
    total: i64,
    /// It may be missing from what the system counted then.
    greeting: i64,
    /// It may be missing from what the system counts now.
    last: i64,
}

impl KnownWrites {
    /// What a runtime wrote while it started is no setup's doing.
    pub fn after_greeting(process_id: Option<u32>, bytes: usize) -> KnownWrites {
        let total = process_id.and_then(counted_excess).unwrap_or(0);
        KnownWrites { total, greeting: bytes as i64 - WAKING_BYTES, last: 0 }
    }

    pub fn add(&mut self, bytes: usize) {
        self.last = bytes as i64 - WAKING_BYTES;
        self.total += self.last;
    }

    /// Whether the process is known to have written no more.
    pub fn are_all_writes_of(self, process_id: u32) -> bool {
        let expected = [0, self.greeting, -self.last, self.greeting - self.last];
        counted_excess(process_id).is_some_and(|counted| expected.contains(&(counted - self.total)))
    }
}

fn counted_excess(process_id: u32) -> Option<i64> {
    let counts = std::fs::read_to_string(format!("/proc/{process_id}/io")).ok()?;
    let count =
        |name: &str| counts.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<i64>().ok());
    Some(count("wchar:")? - WAKING_BYTES * count("syscw:")?)
}
