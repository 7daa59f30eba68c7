//! `cargo xtask`: each task does its own set-up, so a machine needs only cargo.

mod package;
mod test_tools;

use anyhow::{Context, Result, bail};
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use tickbench_toolchain::{Toolchain, WASM_TARGET, run, site};

const USAGE: &str = "cargo xtask serve [ARGS]     set up, build, serve the playground, print its URL
cargo xtask test [FILTER]    set up, lint, type-check, run every test, browsers included
cargo xtask build            set up, write dist/ and target/release/tickbench
cargo xtask bench [NAME]     the timing experiments; never part of CI
cargo xtask exec -- CMD...   run CMD with the wasm toolchain on PATH
cargo xtask package          write an archive of the command to target/package/
cargo xtask check-install    install by `cargo install --git` and from that archive, and try both";

/// The crates that are built for the browser.
const WASM_CRATES: [&str; 10] =
    ["", "-core", "-criterion", "-lessons", "-report", "-suites", "-tools", "-wasmtext", "-web", "-worker"];

pub struct Workspace {
    pub root: PathBuf,
    pub toolchain: Toolchain,
}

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
        "serve" => return hand_over(Workspace::set_up()?.build().map(Command::new)?.arg("serve").args(rest)),
        "build" => eprintln!("Built dist/ and {}", Workspace::set_up()?.build()?.display()),
        "test" => Workspace::set_up()?.test(rest)?,
        "bench" => {
            let mut workspace = Workspace::set_up()?;
            test_tools::need_browsers(&mut workspace.toolchain, true)?;
            workspace.build()?;
            return hand_over(
                workspace.cargo("run --quiet --package tickbench-tests --bin experiments --").args(rest),
            );
        }
        "exec" => {
            let (program, args) = rest
                .strip_prefix(&["--".to_owned()])
                .unwrap_or(rest)
                .split_first()
                .context("name a command to run")?;
            return hand_over(Toolchain::set_up()?.command(program).args(args));
        }
        "package" => println!("{}", package::archive(&Workspace::set_up()?)?.display()),
        "check-install" => package::check_install(&mut Workspace::set_up()?)?,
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

impl Workspace {
    fn set_up() -> Result<Workspace> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .nth(2)
            .context("xtask is two folders down")?
            .to_owned();
        Ok(Workspace { root, toolchain: Toolchain::set_up()? })
    }

    pub fn target_dir(&self) -> PathBuf {
        env::var_os("CARGO_TARGET_DIR").map_or(self.root.join("target"), |dir| self.root.join(dir))
    }

    fn command_path(&self) -> PathBuf {
        self.target_dir().join(format!("release/tickbench{}", env::consts::EXE_SUFFIX))
    }

    fn cargo(&self, args: &str) -> Command {
        let mut command = self.toolchain.command("cargo");
        command.current_dir(&self.root).args(args.split(' ')).env("TICKBENCH_COMMAND", self.command_path());
        command
    }

    /// Returns the path of the command.
    pub fn build(&self) -> Result<PathBuf> {
        let dist = self.root.join("dist");
        site::build(&self.toolchain, &self.root, &self.target_dir(), &dist)?;
        run(self.cargo("build --release --package tickbench-cli").env("TICKBENCH_SITE", dist))?;
        Ok(self.command_path())
    }

    fn test(&mut self, filter: &[String]) -> Result<()> {
        test_tools::need_rust_components(&self.toolchain)?;
        test_tools::need_browsers(&mut self.toolchain, false)?;
        run(&mut self.cargo("fmt --all --check"))?;
        run(test_tools::javascript_linter(&mut self.toolchain)?
            .current_dir(&self.root)
            .args(["lint", "--error-on-warnings"]))?;
        run(&mut self.cargo("check --workspace --locked"))?;
        run(&mut self.cargo("clippy --workspace --all-targets -- --deny warnings"))?;
        let packages = WASM_CRATES.map(|suffix| format!("--package tickbench{suffix}")).join(" ");
        run(&mut self
            .cargo(&format!("clippy --target {WASM_TARGET} {packages} --all-targets -- --deny warnings")))?;
        self.build()?;

        // Tests of other tools' real files are ignored unless that folder is there.
        let outside_files = self.root.join("../shared/data").is_dir().then_some("--include-ignored");
        // Browser tests start a browser each, and more than two at once starve each other.
        let status = self
            .cargo("test --workspace --no-fail-fast -- --test-threads 2")
            .args(outside_files)
            .args(filter)
            .status()?;
        anyhow::ensure!(status.success(), "some tests failed");
        Ok(())
    }
}
