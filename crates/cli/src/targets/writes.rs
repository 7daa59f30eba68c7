//! Tells whether a fork, or a child that it has waited for, has written anything but its replies. Only Linux counts
//! a process's writes. It leaves out what is sent to a socket.

/// A runtime wakes its own threads by writes of this many bytes. So only what a write has beyond that is added up.
const WAKING_BYTES: i64 = 8;

/// What a fork has written to its pipe.
#[derive(Clone, Copy, Default)]
pub struct Replies {
    excess_bytes: i64,
    /// A write is counted once its writer runs again, which may be after we have read it.
    excess_bytes_before_last: i64,
}

impl Replies {
    pub fn add(&mut self, bytes: usize) {
        self.excess_bytes_before_last = self.excess_bytes;
        self.excess_bytes += bytes as i64 - WAKING_BYTES;
    }

    /// Whether the process is known to have written no more.
    pub fn are_all_writes_of(self, process_id: u32) -> bool {
        let counts = std::fs::read_to_string(format!("/proc/{process_id}/io")).unwrap_or_default();
        let count =
            |name: &str| counts.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<i64>().ok());
        count("wchar:").zip(count("syscw:")).is_some_and(|(bytes, calls)| {
            [self.excess_bytes, self.excess_bytes_before_last].contains(&(bytes - WAKING_BYTES * calls))
        })
    }
}
