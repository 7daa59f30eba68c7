//! A child process, with all that it starts, that does not outlive its handle.

use crate::interrupt;
use crate::watchdog::{Leftover, Watched};
use process_wrap::std::{ChildWrapper, CommandWrap};
use std::io::{self, Read, Write};
use std::process::{ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const KEPT_STDERR_BYTES: usize = 600;
const FATAL_MARK: &[u8] = b":FATAL:";

pub struct Process {
    child: Box<dyn ChildWrapper>,
    stderr_tail: Option<JoinHandle<Vec<u8>>>,
    /// How long it may take to clean up after itself before it is killed.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix can ask a process to end"))]
    grace: Duration,
    _group: Watched,
}

/// In a group of its own, Ctrl-C reaches only us, and one signal reaches all of it.
fn in_own_group(command: Command) -> CommandWrap {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command
}

/// Runs a command while `read` takes its output. Ctrl-C ends it. If it has a deadline, it is also ended then, or when
/// a server stops its work. Without one it stays in our process group, where it can ask for a password.
pub fn read_until<T: Send>(
    mut command: Command,
    deadline: Option<Instant>,
    read: impl FnOnce(ChildStdout, ChildStderr) -> T + Send,
) -> io::Result<(ExitStatus, T)> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = if deadline.is_some() { in_own_group(command) } else { command.into() }.spawn()?;
    let (stdout, stderr) = child.stdout().take().zip(child.stderr().take()).expect("they were piped");
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        scope.spawn(move || drop(sender.send(read(stdout, stderr))));
        loop {
            match receiver.recv_timeout(interrupt::POLL) {
                Ok(output) => return Ok((child.wait()?, output)),
                Err(RecvTimeoutError::Disconnected) => unreachable!("reading does not panic"),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let is_late = deadline.is_some_and(|deadline| Instant::now() > deadline || interrupt::happened());
            if is_late || interrupt::was_ctrl_c() {
                let _ = child.start_kill();
            }
        }
    })
}

impl Process {
    pub fn spawn(mut command: Command, grace: Duration) -> io::Result<Process> {
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = in_own_group(command).spawn()?;
        let stderr_tail = child.stderr().take().map(|stderr| std::thread::spawn(|| tail(stderr)));
        Ok(Process { _group: Watched::new(Leftover::ProcessGroup(child.id())), child, stderr_tail, grace })
    }

    /// Best effort: a lower limit that is already in place stays.
    #[cfg(target_os = "linux")]
    pub fn limit_memory(&self, bytes: u64) {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        let _ = prlimit(Pid::from_raw(self.id() as i32), Resource::Data, limit);
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Writes a line to its input.
    pub fn tell(&mut self, line: &str) -> io::Result<()> {
        writeln!(self.child.stdin().as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{line}")
    }

    pub fn close_input(&mut self) {
        self.child.stdin().take();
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
        let _ = self.child.signal(signal.as_raw());
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    fn wait_until(&mut self, limit: Duration, is_done: fn(&mut Process) -> bool) {
        let until = Instant::now() + limit;
        while !is_done(self) && Instant::now() < until {
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    pub fn wait_for_exit(&mut self, limit: Duration) {
        self.wait_until(limit, |process| process.exit_status().is_some());
    }

    /// The same, unless Ctrl-C comes first.
    pub fn wait_for_work(&mut self, limit: Duration) -> Result<(), interrupt::Interrupted> {
        self.wait_until(limit, |process| process.exit_status().is_some() || interrupt::happened());
        interrupt::check()
    }

    /// Waits until it has ended, and all that share its stderr too.
    pub fn wait_until_gone(&mut self, limit: Duration) {
        self.wait_until(limit, |process| {
            process.exit_status().is_some()
                && process.stderr_tail.as_ref().is_none_or(JoinHandle::is_finished)
        });
    }

    pub fn end(&mut self) {
        #[cfg(unix)]
        if !self.grace.is_zero() {
            self.signal_all(rustix::process::Signal::TERM);
            self.wait_until_gone(self.grace);
        }
        let _ = self.child.start_kill();
        let _ = self.child.wait();
    }

    /// Waits briefly for the process to end, and gives its last lines of stderr and its exit status.
    pub fn describe_exit(&mut self) -> String {
        self.close_input();
        self.wait_until_gone(Duration::from_secs(2));
        let tail = self
            .stderr_tail
            .take_if(|thread| thread.is_finished())
            .and_then(|thread| thread.join().ok())
            .unwrap_or_default();
        let tail = String::from_utf8_lossy(&tail);
        let mut lines: Vec<&str> = tail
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
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// Reads to the end, so that the writer never blocks, and keeps only the last bytes. Chromium gives its
/// cause in a FATAL line and then a long stack, so that line is kept instead.
fn tail(mut stream: impl Read) -> Vec<u8> {
    let (mut kept, mut fatal, mut buffer) = (Vec::new(), None, [0; 16_384]);
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        kept.extend(&buffer[..count]);
        if fatal.is_none() && memchr::memmem::find(&kept, FATAL_MARK).is_some() {
            let mut lines = kept.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
            fatal = lines.find(|line| memchr::memmem::find(line, FATAL_MARK).is_some()).map(<[u8]>::to_vec);
        }
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    fatal.unwrap_or(kept)
}
