//! The `tickbench` command.

mod args;
mod baseline;
mod commands;
mod embedded;
mod interrupt;
mod output;
mod server;
mod suite;
mod targets;

use args::Command;
use std::process::ExitCode;
use tickbench_core::protocol::FORK_VARIABLE;

/// The course runs natively in copies of this very program.
mod course_fork {
    tickbench::main!(tickbench_lessons::suite);

    pub fn serve() {
        main();
    }
}

/// How a command that ran to its end came out. Bad usage or input is an error instead.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success,
    /// A case failed or a gate tripped.
    Failure,
}

fn main() -> ExitCode {
    if std::env::var_os(FORK_VARIABLE).is_some() {
        course_fork::serve();
    }
    let outcome = match args::parse() {
        Command::Run(args) => commands::run::run(*args),
        Command::List(args) => commands::list::list(args),
        Command::Clock(args) => commands::clock::clock(args),
        Command::Code(args) => commands::code::code(args),
        Command::Serve(args) => commands::serve::serve(args),
        Command::New(args) => commands::new::new(args),
        Command::Report(args) => commands::report::report(args),
        Command::Compare(args) => commands::report::compare(args),
        Command::Link(args) => commands::link::link(args),
        Command::Export(args) => commands::export::export(args),
        Command::Completions { shell } => args::print_completions(shell),
    };
    match outcome {
        _ if interrupt::happened() => ExitCode::from(130),
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Failure) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {}", tickbench_report::render::printable_lines(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}
