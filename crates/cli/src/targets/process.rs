//! A child process, with all that it starts, that does not outlive its handle.

use std::io::{self, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const KEPT_STDERR_BYTES: usize = 600;

pub struct Process {
    child: Child,
    stderr_tail: Option<JoinHandle<Vec<u8>>>,
    /// How long it may take to clean up after itself before it is killed.
    grace: Duration,
}

impl Process {
    pub fn spawn(command: &mut Command, grace: Duration) -> io::Result<Process> {
        // In a group of its own, Ctrl-C reaches only us, and one signal reaches all of it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let stderr_tail = child.stderr.take().map(|stderr| std::thread::spawn(|| tail(stderr)));
        Ok(Process { child, stderr_tail, grace })
    }

    /// Best effort: a lower limit that is already in place stays.
    #[cfg(target_os = "linux")]
    pub fn limit_memory(&self, bytes: u64) {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        let _ = prlimit(Some(Pid::from_child(&self.child)), Resource::Data, limit);
    }

    #[cfg(target_os = "linux")]
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Stops all its threads and children until [`resume`](Self::resume). Windows has no way to.
    pub fn suspend(&self) {
        #[cfg(unix)]
        self.signal_all(rustix::process::Signal::STOP);
    }

    pub fn resume(&self) {
        #[cfg(unix)]
        self.signal_all(rustix::process::Signal::CONT);
    }

    #[cfg(unix)]
    fn signal_all(&self, signal: rustix::process::Signal) {
        let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(&self.child), signal);
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    fn wait_up_to(&mut self, limit: Duration, is_done: impl Fn(&mut Process) -> bool) {
        let until = Instant::now() + limit;
        while !is_done(self) && Instant::now() < until {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// How a process that is going down ended, with its last words.
    pub fn obituary(&mut self) -> String {
        self.wait_up_to(Duration::from_secs(2), |process| {
            process.exit_status().is_some()
                && process.stderr_tail.as_ref().is_none_or(JoinHandle::is_finished)
        });
        let last_words = self
            .stderr_tail
            .take_if(|tail| tail.is_finished())
            .and_then(|tail| tail.join().ok())
            .unwrap_or_default();
        let last_words = String::from_utf8_lossy(&last_words);
        let mut lines: Vec<&str> = last_words
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with("note: "))
            .rev()
            .take(2)
            .collect();
        lines.reverse();
        let status =
            self.exit_status().map_or("it stopped answering".to_owned(), |status| status.to_string());
        format!("{} ({status})", if lines.is_empty() { "it ended".to_owned() } else { lines.join("; ") })
    }

    #[cfg(unix)]
    fn end_all(&mut self) {
        use rustix::process::Signal;
        if !self.grace.is_zero() {
            self.signal_all(Signal::TERM);
            self.wait_up_to(self.grace, |process| {
                process.exit_status().is_some()
                    && process.stderr_tail.as_ref().is_none_or(JoinHandle::is_finished)
            });
        }
        self.signal_all(Signal::KILL);
    }

    #[cfg(not(unix))]
    fn end_all(&mut self) {
        if !self.grace.is_zero() {
            let _ =
                Command::new("taskkill").args(["/F", "/T", "/PID", &self.child.id().to_string()]).output();
        }
        let _ = self.child.kill();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end_all();
        let _ = self.child.wait();
    }
}

/// Reads to the end, so that the writer never blocks, and keeps only the last bytes.
fn tail(mut stream: impl Read) -> Vec<u8> {
    let (mut kept, mut buffer) = (Vec::new(), [0; 16_384]);
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        kept.extend(&buffer[..count]);
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    kept
}
