//! One file for each command.

mod clock;
mod code;
mod comment;
mod eval;
mod export;
mod export_file;
mod link;
mod list;
mod native_course;
mod new;
mod profile;
mod report;
mod room;
mod run;
mod serve;
mod tune;

use crate::args::{Cli, Command};
use crate::status::Status;
use anyhow::Result;
use clap::CommandFactory;
use tickbench_compare::ComparedWith;

pub fn execute(command: Command) -> Result<Status> {
    match command {
        Command::Eval(args) => eval::eval(*args),
        Command::Run(args) => run::run(*args),
        Command::List { suite, filter, plain } => {
            list::list(&suite.into(), filter.as_deref(), plain.is_json())
        }
        Command::Profile(args) => profile::profile(*args),
        Command::Tune(args) => tune::tune(args),
        Command::Clock { targets, plain } => clock::clock(&targets.into(), plain.is_json()),
        Command::Code { suite, filter, on, against, build } => {
            let compared_with = ComparedWith { against, variants: build, baseline: None };
            code::code(&suite.into(), filter.as_deref(), on, &compared_with)
        }
        Command::Serve { suite, port, no_isolation } => serve::serve(&suite.into(), port, !no_isolation),
        Command::Room(args) => room::room(args),
        Command::New { path, language } => new::new(&path, language),
        Command::Report { inputs, printing } => report::report(&inputs, printing.format),
        Command::Compare { old, new, printing, fail_if_slower } => {
            report::compare(&old, &new, printing.format, fail_if_slower)
        }
        Command::Link { suite, base, source_only, build } => {
            link::link(&suite.into(), &build, base.as_deref(), source_only)
        }
        Command::Export(args) => export::export(args),
        Command::Comment { record, name } => comment::comment(&record, &name),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tickbench", &mut script);
    tickbench_os::files::print(&String::from_utf8(script)?).map(|()| Status::Success)
}
