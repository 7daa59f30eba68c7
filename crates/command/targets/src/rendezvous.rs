//! How a fork that is a process finds the command. Each has a port or pipes of its own, so several can start at once.

use super::pipes::{Pipes, wait_for_input};
use super::writes::KnownWrites;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use tickbench_abi::protocol::ABI_VERSION;
use tickbench_engine::error::SpawnError;
use tickbench_model::target::TargetKind;
use tickbench_network::http::new_token;
use tickbench_os::interrupt;
use tickbench_os::process::Process;

/// A hand-written `main` may do its setup before it joins us.
const START_TIMEOUT: Duration = Duration::from_secs(60);

pub enum Rendezvous {
    /// For a native suite. Its stdout is not used, so a benchmark may print anything.
    Socket { listener: TcpListener, token: String },
    /// For a runtime.
    Pipes(Pipes),
}

/// A fork that has greeted us.
pub struct Connection {
    /// A read gives up after [`interrupt::POLL`].
    pub replies: BufReader<Box<dyn Read + Send>>,
    pub requests: Box<dyn Write + Send>,
    /// If both of those are one socket.
    socket: Option<TcpStream>,
    /// The process that runs the case, if that is not our own child.
    pub worker_id: Option<u32>,
    /// Our child offers to start more forks after this one.
    pub has_launcher: bool,
    pub known_writes: KnownWrites,
}

impl Connection {
    /// Closes our sending end, and returns the other.
    pub fn hang_up(self) -> impl Read {
        if let Some(socket) = self.socket {
            let _ = socket.shutdown(Shutdown::Write);
        }
        self.replies
    }
}

impl Rendezvous {
    /// Also gives what the fork needs to find us.
    pub fn open(kind: TargetKind) -> anyhow::Result<(Rendezvous, String)> {
        if kind.is_runtime() {
            let pipes = Pipes::create()?;
            let stem = pipes.stem.clone();
            return Ok((Rendezvous::Pipes(pipes), stem));
        }
        let (listener, token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, new_token());
        let invitation = format!("{} {token}", listener.local_addr()?.port());
        Ok((Rendezvous::Socket { listener, token }, invitation))
    }

    /// Waits until the process has greeted us.
    pub fn meet(self, process: &mut Process) -> Result<Connection, SpawnError> {
        let until = Instant::now() + START_TIMEOUT;
        let may_still_come =
            || process.exit_status().is_none() && Instant::now() < until && !interrupt::happened();
        let met = match self {
            Rendezvous::Socket { listener, token } => meet_on_socket(&listener, &token, may_still_come)?,
            Rendezvous::Pipes(pipes) => meet_on_pipes(pipes, may_still_come),
        };
        let too_early = || format!("it did not get as far as its benchmarks: {}", process.describe_exit());
        met.ok_or_else(too_early).map_err(SpawnError::Source)
    }
}

/// The greeting is the fork's process id, and whether it has a launcher.
fn meet_on_pipes(pipes: Pipes, mut may_still_come: impl FnMut() -> bool) -> Option<Connection> {
    let (mut replies, mut greeting) = (BufReader::new(pipes.replies), String::new());
    while replies.read_line(&mut greeting).is_err() {
        if !may_still_come() {
            return None;
        }
    }
    drop(pipes.until_opened);
    let (worker_id, has_launcher) = serde_json::from_str(&greeting).ok()?;
    let known_writes = KnownWrites::after_greeting(worker_id, greeting.len());
    Some(Connection {
        replies,
        requests: pipes.requests,
        socket: None,
        worker_id,
        has_launcher,
        known_writes,
    })
}

/// The greeting is the token and the ABI version.
fn meet_on_socket(
    listener: &TcpListener,
    token: &str,
    mut may_still_come: impl FnMut() -> bool,
) -> Result<Option<Connection>, SpawnError> {
    while may_still_come() {
        let Ok((stream, _)) = wait_for_input(listener).and_then(|()| listener.accept()) else { continue };
        let (connection, greeting) = read_greeting(stream)
            .map_err(|cause| SpawnError::Host(format!("cannot reach a fork: {cause}")))?;
        // Anything on this machine can connect. Only our child knows the token.
        let Some(version) = greeting.strip_prefix(token) else { continue };
        if version.trim().parse() != Ok(ABI_VERSION) {
            return Err(SpawnError::Source(
                "the suite was built with a newer tickbench than this one".into(),
            ));
        }
        return Ok(Some(connection));
    }
    Ok(None)
}

fn read_greeting(stream: TcpStream) -> io::Result<(Connection, String)> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    let mut greeting = String::new();
    // The fork says no more until it is asked.
    let _ = BufReader::new((&stream).take(100)).read_line(&mut greeting);
    stream.set_read_timeout(Some(interrupt::POLL))?;
    let connection = Connection {
        replies: BufReader::new(Box::new(stream.try_clone()?)),
        requests: Box::new(stream.try_clone()?),
        socket: Some(stream),
        worker_id: None,
        has_launcher: false,
        known_writes: KnownWrites::default(),
    };
    Ok((connection, greeting))
}
