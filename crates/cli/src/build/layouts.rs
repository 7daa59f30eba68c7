//! Several placings of the same machine code. Where a loop falls in memory can change its speed by
//! more than a real edit does, so each round of a comparison gets another, and luck widens the interval.
//!
//! Cargo calls this program as the linker. It links as usual, and then again with the functions shuffled.

use anyhow::{Context, Result};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const COUNT_VARIABLE: &str = "TICKBENCH_LAYOUTS";
const LINKER_VARIABLE: &str = "TICKBENCH_LINKER";
const LLD_VARIABLE: &str = "TICKBENCH_LLD_DIR";

pub fn link_through_us(
    cargo: &mut Command,
    count: u32,
    host: &str,
    their_linker: Option<PathBuf>,
    lld_dir: PathBuf,
) -> Result<()> {
    // Only lld for ELF can shuffle.
    if cfg!(target_os = "linux") {
        let variable = format!("CARGO_TARGET_{}_LINKER", host.to_uppercase().replace(['-', '.'], "_"));
        cargo.env(variable, env::current_exe()?).env(LLD_VARIABLE, lld_dir);
        cargo
            .env(LINKER_VARIABLE, their_linker.unwrap_or("cc".into()))
            .env(COUNT_VARIABLE, count.to_string());
    }
    Ok(())
}

fn path_of(linked: &Path, number: u32) -> PathBuf {
    linked.with_extension(format!("layout{number}"))
}

/// Does the linker's job, if that is what this process was started for.
pub fn act_as_linker() -> Option<Result<ExitCode>> {
    env::var_os(LINKER_VARIABLE).map(|linker| link(&linker, &env::args_os().skip(1).collect::<Vec<_>>()))
}

fn link(linker: &OsString, arguments: &[OsString]) -> Result<ExitCode> {
    let command = || {
        let mut command = Command::new(linker);
        command.args(arguments);
        command
    };
    if !command().status().with_context(|| format!("cannot run {}", linker.display()))?.success() {
        return Ok(ExitCode::FAILURE);
    }
    // Build scripts and macros are not measured.
    let output = arguments.iter().skip_while(|argument| *argument != "-o").nth(1).map(Path::new);
    let is_program =
        |path: &&Path| path.extension().is_none() && path.parent().is_some_and(|dir| dir.ends_with("deps"));
    if let Some(output) = output.filter(is_program) {
        for number in 1..=env::var(COUNT_VARIABLE)?.parse()? {
            let mut shuffled = command();
            shuffled.arg("-B").arg(env::var_os(LLD_VARIABLE).unwrap_or_default());
            shuffled.args([
                "-fuse-ld=lld",
                "-Wl,--strip-debug",
                &format!("-Wl,--shuffle-sections=.text*={number}"),
            ]);
            if !shuffled.arg("-o").arg(path_of(output, number)).stderr(Stdio::null()).status()?.success() {
                let _ = std::fs::remove_file(path_of(output, number));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The layouts of a built program. There are none if lld could not be used.
pub fn of(program: &Path) -> Vec<PathBuf> {
    // Cargo hands a binary over under a second name, one folder up from where it was linked.
    let linked =
        program.with_file_name("deps").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let linked = linked.into_iter().find(|path| same_file::is_same_file(path, program).unwrap_or(false));
    let paths = (1..).map(|number| path_of(linked.as_deref().unwrap_or(program), number));
    paths.take_while(|path| path.is_file()).collect()
}
