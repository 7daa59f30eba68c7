//! The `tickbench` command.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

#[macro_use]
mod say;

mod args;
mod baseline;
mod build;
mod commands;
mod destinations;
mod embedded;
mod http;
mod interrupt;
mod machine_code;
mod machines;
mod measuring;
mod outcome;
mod output;
mod profiling;
mod progress;
mod room;
mod sampling;
mod server;
mod site_files;
mod targets;
mod tls;
mod watch;

use outcome::Outcome;
use std::process::ExitCode;
use tickbench_abi::protocol::FORK_VARIABLE;

/// The course runs natively in copies of this very program.
mod course_fork {
    tickbench::main!(tickbench_lessons::suite);

    pub fn serve() {
        main();
    }
}

fn main() -> ExitCode {
    if std::env::var_os(FORK_VARIABLE).is_some() {
        course_fork::serve();
    }
    if let Some(linked) = build::layouts::act_as_linker() {
        return linked.unwrap_or_else(|error| {
            say!("error: {error:#}");
            ExitCode::FAILURE
        });
    }
    match args::parse().execute() {
        _ if interrupt::happened() => ExitCode::from(130),
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Failure) => ExitCode::from(1),
        Ok(Outcome::Undecided) => ExitCode::from(3),
        Err(error) => {
            say!("error: {}", tickbench_report::render::printable_lines(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}
