//! `cargo tickbench [FLAGS]` is `tickbench run CRATE [FLAGS]`. It starts the command beside it, and so stays small.

use std::env;
use std::io::{Error, Result};
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    command().and_then(hand_over).unwrap_or_else(|cause| {
        eprintln!("error: {cause}");
        ExitCode::from(2)
    })
}

fn command() -> Result<Command> {
    let mut flags = env::args_os().skip(1).peekable();
    // Cargo passes the name of the subcommand first.
    flags.next_if(|word| word == "tickbench");
    let program =
        env::current_exe()?.canonicalize()?.with_file_name(format!("tickbench{}", env::consts::EXE_SUFFIX));
    if !program.exists() {
        return Err(Error::other(format!(
            "{} is missing: keep the two programs in one folder",
            program.display()
        )));
    }
    let mut command = Command::new(program);
    match flags.peek().and_then(|first| first.to_str()) {
        Some("-V" | "--version" | "eval") => &mut command,
        Some("-h" | "--help") => command.arg("run"),
        _ => {
            let here = env::current_dir()?;
            let dir = here.ancestors().find(|dir| dir.join("Cargo.toml").exists());
            command
                .arg("run")
                .arg(dir.ok_or(Error::other("there is no Cargo.toml in this folder or above it"))?)
        }
    };
    command.args(flags);
    Ok(command)
}

/// The command takes this process's place, so Ctrl-C and its exit status need no passing on.
#[cfg(unix)]
fn hand_over(mut command: Command) -> Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> Result<ExitCode> {
    Ok(ExitCode::from(command.status()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)))
}
