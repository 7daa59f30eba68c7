//! How a fork that is a process finds the command. Each has a port of its own, so several can start at once.

use crate::http::new_token;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use tickbench_abi::protocol::ABI_VERSION;
use tickbench_engine::error::SpawnError;
use tickbench_system::interrupt;
use tickbench_system::process::Process;

/// A hand-written `main` may do its setup before it joins us.
const START_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Rendezvous {
    listener: TcpListener,
    token: String,
}

/// A fork that has greeted us.
pub struct Connection {
    pub reader: BufReader<TcpStream>,
    /// The process that runs the case, if that is not our own child.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux pins a fork"))]
    pub worker_id: Option<u32>,
}

impl Rendezvous {
    pub fn open() -> io::Result<Rendezvous> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(Rendezvous { listener, token: new_token() })
    }

    /// What the fork needs to find us.
    pub fn invitation(&self) -> io::Result<String> {
        Ok(format!("{} {}", self.listener.local_addr()?.port(), self.token))
    }

    /// Waits until the process has greeted us.
    pub fn meet(&self, process: &mut Process) -> Result<Connection, SpawnError> {
        let until = Instant::now() + START_TIMEOUT;
        while process.exit_status().is_none() && Instant::now() < until && !interrupt::happened() {
            let Ok((stream, _)) = self.listener.accept() else {
                std::thread::sleep(Duration::from_micros(200));
                continue;
            };
            let (reader, greeting) = read_greeting(stream)
                .map_err(|cause| SpawnError::Host(format!("cannot reach a fork: {cause}")))?;
            // Anything on this machine can connect. Only our child knows the token.
            let Some(rest) = greeting.strip_prefix(&self.token) else { continue };
            // The greeting holds the ABI version. A fork that our child started also sends its process id.
            let mut numbers = rest.split_whitespace().map(|number| number.parse().ok());
            if numbers.next() != Some(Some(ABI_VERSION)) {
                return Err(SpawnError::Source(
                    "the suite was built with a newer tickbench than this one".into(),
                ));
            }
            return Ok(Connection { reader, worker_id: numbers.next().flatten() });
        }
        Err(SpawnError::Source(format!(
            "it did not get as far as its benchmarks: {}",
            process.describe_exit()
        )))
    }
}

fn read_greeting(stream: TcpStream) -> io::Result<(BufReader<TcpStream>, String)> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Duration::from_secs(2)))?;
    let (mut reader, mut greeting) = (BufReader::new(stream), String::new());
    let _ = (&mut reader).take(100).read_line(&mut greeting);
    reader.get_ref().set_read_timeout(Some(interrupt::POLL))?;
    Ok((reader, greeting))
}
