//! `cargo xtask`: each task does its own set-up, so a machine needs only cargo.

mod check_install;
mod npm;
mod package;
mod systems;
mod test_tools;
mod workspace;

use anyhow::{Context, Result, bail};
use std::env;
use std::path::Path;
use std::process::{Command, ExitCode};
use tickbench_site::build::Site;
use workspace::Workspace;

const USAGE: &str = "cargo xtask serve [ARGS]     set up, build, serve the playground, print its URL
cargo xtask test [FILTER]    set up, lint, type-check, run every test, browsers included
cargo xtask build            set up, write dist/ and target/release/tickbench
cargo xtask bench [NAME]     the timing experiments; never part of CI
cargo xtask exec -- CMD...   run CMD with the wasm toolchain on PATH
cargo xtask package          write this system's archive and npm's tarballs to target/package/
cargo xtask check-install    install those outside the checkout, and try them; with --git, try `cargo install --git`";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    task(&args).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn task(args: &[String]) -> Result<ExitCode> {
    let Some((name, rest)) = args.split_first() else { bail!("name a task\n{USAGE}") };
    match name.as_str() {
        "serve" => {
            return hand_over(
                Workspace::set_up(Site::Quick)?.build().map(Command::new)?.arg("serve").args(rest),
            );
        }
        "build" => eprintln!("Built dist/ and {}", Workspace::set_up(Site::Small)?.build()?.display()),
        "site-for-build-script" => {
            let out_dir = env::var_os("OUT_DIR").context("only a build script has OUT_DIR")?;
            Workspace::set_up(Site::Small)?.build_site(&Path::new(&out_dir).join("dist"))?
        }
        // Tests get the site that is published, and some of them limit its size.
        "test" => Workspace::set_up(Site::Small)?.test(rest)?,
        "bench" => {
            let mut workspace = Workspace::set_up(Site::Small)?;
            test_tools::need_browsers_and_runtimes(&mut workspace.toolchain, true)?;
            let command = workspace.build()?;
            return hand_over(
                workspace
                    .cargo("run --quiet --package tickbench-tests --bin experiments --")
                    .env("TICKBENCH_COMMAND", command)
                    .args(rest),
            );
        }
        "exec" => {
            let (program, args) = rest
                .strip_prefix(&["--".to_owned()])
                .unwrap_or(rest)
                .split_first()
                .context("name a command to run")?;
            return hand_over(
                tickbench_site::with_tools(tickbench_site::compiler()?)?.command(program).args(args),
            );
        }
        "package" => {
            let packages = package::package(&mut Workspace::set_up(Site::Small)?)?;
            for path in [packages.archive].iter().chain(&packages.npm_tarballs) {
                println!("{}", path.display());
            }
        }
        "check-install" => match rest {
            [] => check_install::packages(&mut Workspace::set_up(Site::Small)?)?,
            [flag] if flag == "--git" => check_install::from_git(&Workspace::set_up(Site::Small)?)?,
            _ => bail!("check-install takes only --git"),
        },
        "help" | "--help" | "-h" => println!("{USAGE}"),
        other => bail!("there is no task \"{other}\"\n{USAGE}"),
    }
    Ok(ExitCode::SUCCESS)
}

/// Becomes the command where that is possible, so that signals and the exit status are its own.
fn hand_over(command: &mut Command) -> Result<ExitCode> {
    #[cfg(unix)]
    let status: std::io::Result<std::process::ExitStatus> =
        Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    let status = command.status();
    let status = status.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}
