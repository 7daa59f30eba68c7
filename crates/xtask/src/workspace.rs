//! Building and testing the project.

use crate::test_tools;
use anyhow::{Context, Result};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use tickbench_toolchain::{Toolchain, WASM_TARGET, run, side_by_side, site};

/// The crates that are built for the browser.
const WASM_CRATES: [&str; 23] = [
    "",
    "-abi",
    "-analysis",
    "-bencher",
    "-bindgen-test",
    "-course",
    "-divan",
    "-libtest",
    "-prepare",
    "-typescript",
    "-walk",
    "-criterion",
    "-engine",
    "-exchange",
    "-jstext",
    "-lessons",
    "-model",
    "-report",
    "-suites",
    "-tools",
    "-wasmtext",
    "-web",
    "-worker",
];

/// The systems that releases are built for, beside Linux.
const OTHER_SYSTEMS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub struct Workspace {
    pub root: PathBuf,
    pub toolchain: Toolchain,
}

impl Workspace {
    pub fn set_up() -> Result<Workspace> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .nth(2)
            .context("xtask is two folders down")?
            .to_owned();
        eprintln!("[1/3] Finding or installing the tools");
        Ok(Workspace { root, toolchain: Toolchain::set_up()? })
    }

    pub fn target_dir(&self) -> PathBuf {
        env::var_os("CARGO_TARGET_DIR").map_or(self.root.join("target"), |dir| self.root.join(dir))
    }

    fn command_path(&self) -> PathBuf {
        self.target_dir().join(format!("release/tickbench{}", env::consts::EXE_SUFFIX))
    }

    pub fn cargo(&self, args: &str) -> Command {
        let mut command = self.toolchain.command("cargo");
        command.current_dir(&self.root).args(args.split(' ')).env("TICKBENCH_COMMAND", self.command_path());
        command
    }

    /// Returns the path of the command.
    pub fn build(&self) -> Result<PathBuf> {
        let dist = self.root.join("dist");
        eprintln!("[2/3] Building the site");
        site::build(&self.toolchain, &self.root, &self.target_dir(), &dist)?;
        eprintln!("[3/3] Building the command");
        let counting_course = site::build_counting_course(&self.toolchain, &self.root, &self.target_dir())?;
        run(self
            .cargo("build --release --package tickbench-cli")
            .env("TICKBENCH_SITE", dist)
            .env("TICKBENCH_COUNTING_COURSE", counting_course))?;
        Ok(self.command_path())
    }

    pub fn test(&mut self, filter: &[String]) -> Result<()> {
        test_tools::need_rust_components(&self.toolchain)?;
        // Installing waits on the network, so the compiler works meanwhile.
        let mut with_test_tools = self.toolchain.clone();
        side_by_side(
            || self.lint_rust(),
            || test_tools::need_browsers_and_runtimes(&mut with_test_tools, false),
        )?;
        self.toolchain = with_test_tools;
        self.lint_javascript()?;
        let for_all_systems = Toolchain::with_targets(&[&[WASM_TARGET], &OTHER_SYSTEMS[..]].concat())?;
        side_by_side(
            || self.build().and_then(|_| self.run_tests(filter)),
            || {
                run(&mut self.cargo_in_idle_time(&self.toolchain, "test --workspace --no-run"))?;
                self.check_other_systems(&for_all_systems)
            },
        )
    }

    fn lint_rust(&self) -> Result<()> {
        run(&mut self.cargo("fmt --all --check"))?;
        run(&mut self.cargo("check --workspace --locked"))?;
        run(&mut self.cargo("clippy --workspace --all-targets -- --deny warnings"))?;
        let packages = WASM_CRATES.map(|suffix| format!("--package tickbench{suffix}")).join(" ");
        run(&mut self
            .cargo(&format!("clippy --target {WASM_TARGET} {packages} --all-targets -- --deny warnings")))
    }

    fn lint_javascript(&mut self) -> Result<()> {
        run(test_tools::javascript_linter(&mut self.toolchain)?
            .current_dir(&self.root)
            .args(["lint", "--error-on-warnings"]))?;
        test_tools::check_javascript_types(&self.root)
    }

    /// At the lowest priority, so that it takes only the time that linking and browsers leave idle.
    fn cargo_in_idle_time(&self, toolchain: &Toolchain, args: &str) -> Command {
        let mut command = toolchain.command("nice");
        command.current_dir(&self.root).args(["-n", "19", "cargo", "--quiet"]).args(args.split(' '));
        command
    }

    fn check_other_systems(&self, toolchain: &Toolchain) -> Result<()> {
        run(self
            .cargo_in_idle_time(toolchain, "check --package tickbench-cli --target-dir")
            .arg(self.target_dir().join("other-systems"))
            .args(OTHER_SYSTEMS.iter().flat_map(|target| ["--target", target])))
        .with_context(|| format!("the command does not type-check for {}", OTHER_SYSTEMS.join(" and ")))
    }

    fn run_tests(&self, filter: &[String]) -> Result<()> {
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
