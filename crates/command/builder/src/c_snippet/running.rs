//! One run of a compiler, within limits.

use anyhow::{Result, ensure};
use std::io::Read;
use std::process::Command;
use std::time::{Duration, Instant};
use tickbench_os::{interrupt, process};

const TIME_LIMIT: Duration = Duration::from_secs(600);
const MOST_SAID_BYTES: u64 = 1 << 20;

/// The inner error is what a compiler that failed has said.
pub fn run_compiler(command: Command, deadline: Option<Instant>) -> Result<Result<(), String>> {
    interrupt::catch();
    let started = Instant::now();
    let deadline = deadline.unwrap_or(started + TIME_LIMIT).min(started + TIME_LIMIT);
    let (status, said) = process::read_until(command, Some(deadline), |_, mut stderr| {
        let mut said = Vec::new();
        stderr.by_ref().take(MOST_SAID_BYTES).read_to_end(&mut said)?;
        std::io::copy(&mut stderr, &mut std::io::sink()).map(|_| said)
    })?;
    ensure!(
        status.success() || Instant::now() < deadline,
        "the compiler was stopped after {} s",
        started.elapsed().as_secs()
    );
    Ok(if status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&said?).into_owned()) })
}
