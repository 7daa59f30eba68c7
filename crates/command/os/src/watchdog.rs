//! A second process, which ends what the command has started and removes its temporary files once the command is gone.
//! It sees that as the end of its input, which also comes after a kill, when nothing is dropped.

use crate::{files, interrupt};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, Signal, System, UpdateKind};

/// The watchdog knows our children by this variable. They inherit it, so no code that starts one has to arrange that.
const MARK_VARIABLE: &str = "TICKBENCH_STARTED_BY";
/// Makes the command act as the watchdog. It holds the mark to look for.
const WATCHDOG_VARIABLE: &str = "TICKBENCH_WATCHDOG";
/// How long a process that was asked to end may take to remove its own files.
const GRACE: Duration = Duration::from_secs(1);

static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Leftover {
    Path(OsString),
    /// A browser writes over its variables, and so loses the mark.
    ProcessGroup(u32),
    /// All processes that have the mark.
    MarkedProcesses,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Watch(Leftover),
    Forget(Leftover),
}

fn send(order: &Order) {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(input) = watchdog.as_mut().and_then(|child| child.stdin.as_mut()) {
        let _ = input.write_all((serde_json::to_string(order).expect("it is plain data") + "\n").as_bytes());
    }
}

/// The watchdog clears this away if the command ends before dropping it.
pub(crate) struct Watched(Leftover);

impl Watched {
    pub(crate) fn new(leftover: Leftover) -> Watched {
        send(&Order::Watch(leftover.clone()));
        Watched(leftover)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        send(&Order::Forget(self.0.clone()));
    }
}

/// Dropping it waits until the watchdog has done its work.
pub struct Watchdog {
    /// Where the `tempfile` crate puts things, so that they go too.
    temp_dir: Option<(PathBuf, Watched)>,
}

impl Watchdog {
    /// The command also works if it could not be started.
    ///
    /// # Safety
    ///
    /// This sets a variable, so there must be no other thread yet.
    pub unsafe fn start() -> Watchdog {
        let mark = format!(
            "{}-{}",
            std::process::id(),
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
        );
        *WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner) = spawn(&mark).ok();
        // SAFETY: the caller vouches for it.
        unsafe { env::set_var(MARK_VARIABLE, mark) };
        send(&Order::Watch(Leftover::MarkedProcesses));
        let temp_dir = tempfile::Builder::new().prefix(files::TEMP_PREFIX).tempdir().ok().map(|folder| {
            let path = folder.keep();
            let _ = tempfile::env::override_temp_dir(&path);
            (path.clone(), Watched::new(Leftover::Path(path.into())))
        });
        Watchdog { temp_dir }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((path, _watched)) = self.temp_dir.take() {
            // What is still in it was kept on purpose.
            let _ = fs::remove_dir(path);
        }
        // A command that ran to its end has waited for its children.
        if !interrupt::was_ctrl_c() {
            send(&Order::Forget(Leftover::MarkedProcesses));
        }
        let watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(mut watchdog) = watchdog {
            // This closes its input first.
            let _ = watchdog.wait();
        }
    }
}

fn spawn(mark: &str) -> io::Result<Child> {
    // Under this name, killing the command by its name spares the watchdog.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
    let mut command = Command::new(program);
    command.env(WATCHDOG_VARIABLE, mark).env_remove(MARK_VARIABLE);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// Does the watchdog's work if this process was started for that, and says whether it was.
pub fn act_as_watchdog() -> bool {
    let Ok(mark) = env::var(WATCHDOG_VARIABLE) else { return false };
    interrupt::catch();
    let mut leftovers = BTreeSet::new();
    for order in io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
        match order {
            Order::Watch(leftover) => leftovers.insert(leftover),
            Order::Forget(leftover) => leftovers.remove(&leftover),
        };
    }
    // Processes go first, since they may still write to the folders.
    if signal_all(&leftovers, &mark, Signal::Term) {
        for signal in [Signal::Continue, Signal::Kill] {
            let until = Instant::now() + GRACE;
            while signal_all(&leftovers, &mark, signal) && Instant::now() < until {
                thread::sleep(interrupt::POLL);
            }
        }
    }
    for leftover in &leftovers {
        if let Leftover::Path(path) = leftover {
            files::remove(path.as_ref());
        }
    }
    true
}

/// Says whether there was any process to signal.
fn signal_all(leftovers: &BTreeSet<Leftover>, mark: &str, signal: Signal) -> bool {
    let mut has_found = false;
    for leftover in leftovers {
        has_found |= match leftover {
            Leftover::Path(_) => false,
            Leftover::ProcessGroup(id) => signal_group(*id, signal),
            Leftover::MarkedProcesses => signal_marked(mark, signal),
        };
    }
    has_found
}

/// A server that has left the session, as sccache's does, is there for other programs too, and stays.
fn signal_marked(mark: &str, signal: Signal) -> bool {
    let mut system = System::new();
    let variables = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, variables);
    let Some(own) = system.process(Pid::from_u32(std::process::id())) else { return false };
    let variable = OsString::from(format!("{MARK_VARIABLE}={mark}"));
    let mut has_found = false;
    for process in system.processes().values().filter(|process| process.environ().contains(&variable)) {
        // The command itself may be waiting for us.
        if process.session_id() == own.session_id() && Some(process.pid()) != own.parent() {
            process.kill_with(signal);
            has_found = true;
        }
    }
    has_found
}

#[cfg(unix)]
fn signal_group(id: u32, signal: Signal) -> bool {
    use rustix::process;
    let signal = match signal {
        Signal::Term => process::Signal::TERM,
        Signal::Continue => process::Signal::CONT,
        _ => process::Signal::KILL,
    };
    process::Pid::from_raw(id as i32).is_some_and(|group| process::kill_process_group(group, signal).is_ok())
}

/// Windows has no groups, and there every process keeps its mark.
#[cfg(not(unix))]
fn signal_group(_: u32, _: Signal) -> bool {
    false
}
