//! The `tickbench` command.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

mod args;
mod commands;
mod destinations;
mod github;
mod guesses;
mod history_folder;
mod output;
mod replacing;
mod status;
mod terminal;

use status::Status;
use std::process::ExitCode;
use tickbench_os::watchdog::{self, Watchdog};
use tickbench_os::{interrupt, say};

/// Enough for the parsers on the deepest code that `tickbench_model::nesting` lets through. Only what is used is paid for.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    if watchdog::act_as_watchdog() {
        return ExitCode::SUCCESS;
    }
    if let Some(linked) = tickbench_builder::layouts::act_as_linker() {
        return linked.unwrap_or_else(|error| {
            say!("error: {error:#}");
            ExitCode::FAILURE
        });
    }
    // SAFETY: the next line starts the first other thread.
    let _watchdog = unsafe { Watchdog::start() };
    let execute = || commands::execute(args::parse().command);
    let command = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(execute);
    let ended = command.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    match ended.unwrap_or_else(|cause| Err(cause.into())) {
        _ if interrupt::was_ctrl_c() => ExitCode::from(130),
        Ok(Status::Success) => ExitCode::SUCCESS,
        Ok(Status::Failure) => ExitCode::from(1),
        Ok(Status::Undecided) => ExitCode::from(3),
        Err(error) => {
            let label = console::style("error:").for_stderr().red().bold();
            say!("{label} {}", tickbench_report::render::printable_lines(&format!("{error:#}")));
            guesses::say_right_line();
            ExitCode::from(2)
        }
    }
}
