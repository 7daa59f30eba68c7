//! The examples that help opens with, and what `-h` leaves to `--help`.

use clap::{Arg, Command};

pub const EXAMPLES: &str = "Examples:
  tickbench eval 'new Date()' 'Date.now()'     which is faster?
  tickbench run two.mjs                        a module's exported functions
  tickbench run my-crate --against main        did my change make it slower?
  tickbench serve                              the playground and the course";
pub const STATUSES: &str = "Results go to stdout and progress to stderr. Exit status: 0 on success, 1 when a
case failed or a gate tripped, 2 on bad usage or input, 3 when a gate is unsure.";
pub const EVAL_EXAMPLES: &str = "Examples:
  tickbench eval 'new Date()' 'Date.now()'
  tickbench eval --setup 'const a = [1, 2, 3]' '[...a]' 'structuredClone(a)'
  tickbench eval -p n=10,1k 'new Array(n).fill(0)' 'new Uint32Array(n)'
  tickbench eval --language rust -p n=1k 'vec![0_u8; n]' '\"0\".repeat(n)'";
pub const RUN_EXAMPLES: &str = "Examples:
  tickbench run two.mjs                      which exported function is fastest?
  tickbench run sums.toml                    which case of a snippet is fastest?
  tickbench run mine --on native,chromium    a crate, native against wasm
  tickbench run mine --against main          what changed since that revision?
  tickbench run mine --against v1.0..HEAD    which commit changed it?";
pub const PROFILE_EXAMPLES: &str = "Examples:
  tickbench profile mine --filter parse      where does this case's time go?
  tickbench profile mine --against main      which functions got slower?";
pub const WORDS: &str =
    "A fork is a fresh process or worker that holds one case. Intervals are taken over forks.
A batch is the calls between two readings of the clock, which JMH calls an iteration.
A record is the file of a run's raw batches, from which tickbench report shows it again.";

const WITH_MANY_FLAGS: [&str; 4] = ["eval", "run", "profile", "tune"];
const COMMON_ARGUMENTS: [&str; 13] = [
    "code", "suite", "more", "setup", "each", "language", "param", "filter", "on", "against", "budget",
    "format", "out",
];

/// The same commands, with help that fits one screen.
pub fn brief(command: Command) -> Command {
    let briefly = |arg: Arg| {
        let is_common = COMMON_ARGUMENTS.contains(&arg.get_id().as_str());
        arg.hide(!is_common).help_heading(None::<&str>).hide_possible_values(is_common)
    };
    let shortened = |subcommand: Command| subcommand.mut_args(briefly).after_help("--help lists every flag.");
    WITH_MANY_FLAGS.into_iter().fold(command, |command, name| command.mut_subcommand(name, shortened))
}
