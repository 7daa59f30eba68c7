//! Building and testing the project.

use crate::test_tools;
use anyhow::{Context, Result};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use tickbench_installer::{THREADS_FLAG, THREADS_TARGET, Toolchain, WASM_TARGET, run, side_by_side};
use tickbench_site::build::{self as site, Builder, NativeBuild, Site};

/// The packages outside `crates/command` that are never built for wasm.
const NOT_FOR_WASM: [&str; 5] =
    ["tickbench-attributes", "tickbench-c-fork", "tickbench-site", "tickbench-tests", "xtask"];

/// The systems that releases are built for, beside Linux.
const OTHER_SYSTEMS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

pub struct Workspace {
    pub root: PathBuf,
    pub toolchain: Toolchain,
    pub native: NativeBuild,
    /// A quick site goes into a command that is built as quickly. Nothing in that is timed, so it measures alike.
    site: Site,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(3).expect("xtask is three folders down")
}

impl Workspace {
    pub fn set_up(site: Site) -> Result<Workspace> {
        eprintln!("[1/3] Finding or installing a compiler for wasm");
        let toolchain = tickbench_site::compiler()?;
        Ok(Workspace { root: root().to_owned(), toolchain, native: NativeBuild::ThisMachine, site })
    }

    pub fn target_dir(&self) -> PathBuf {
        env::var_os("CARGO_TARGET_DIR").map_or(self.root.join("target"), |dir| self.root.join(dir))
    }

    /// `folder` is that of a profile.
    fn command_path(&self, folder: &str) -> PathBuf {
        let name = format!("tickbench{}", env::consts::EXE_SUFFIX);
        self.native.output_dir(&self.target_dir()).join(folder).join(name)
    }

    /// dist/ is what people publish, so a quick site never goes there.
    fn site_dir(&self) -> PathBuf {
        match self.site {
            Site::Small => self.root.join("dist"),
            Site::Quick => self.target_dir().join("quick-site"),
        }
    }

    /// Tells the command's build where the files that it embeds are. They must have been built.
    fn embedded_files(&self) -> [(&str, PathBuf); 2] {
        [
            ("TICKBENCH_SITE", self.site_dir()),
            ("TICKBENCH_COURSE_PROGRAMS", self.native.course_programs_dir(&self.target_dir())),
        ]
    }

    pub fn cargo(&self, args: &str) -> Command {
        let mut command = self.toolchain.command("cargo");
        command.current_dir(&self.root).args(args.split(' ')).envs(self.embedded_files());
        if self.site == Site::Quick {
            command.env("TICKBENCH_SITE_IS_QUICK", "true");
        }
        command
    }

    pub fn build_site(&self, into: &Path) -> Result<()> {
        eprintln!("[2/3] Building the site");
        let Workspace { toolchain, root, native, .. } = self;
        let builder = Builder { toolchain, root, target_dir: &self.target_dir(), native: *native };
        site::build(&builder, self.site, into)
    }

    /// Returns the path of the command.
    pub fn build(&self) -> Result<PathBuf> {
        self.build_with(match self.site {
            Site::Small => "release",
            Site::Quick => "quick",
        })
    }

    pub fn build_with(&self, profile: &str) -> Result<PathBuf> {
        self.build_site(&self.site_dir())?;
        eprintln!("[3/3] Building the command");
        let subcommand = self.native.cargo_subcommand();
        run(&mut self.cargo(&format!("{subcommand} --package tickbench-cli --profile {profile}")))?;
        Ok(self.command_path(profile))
    }

    pub fn test(&mut self, filter: &[String]) -> Result<()> {
        test_tools::need_rust_components(&self.toolchain)?;
        run(&mut self.cargo("fmt --all --check"))?;
        // Installing waits on the network, so the compiler works meanwhile.
        let mut with_test_tools = self.toolchain.clone();
        side_by_side(
            || self.build_site(&self.site_dir()),
            || test_tools::need_browsers_and_runtimes(&mut with_test_tools, false),
        )?;
        self.toolchain = tickbench_site::with_tools(with_test_tools)?;
        self.lint_javascript()?;
        test_tools::lint_workflows(&mut self.toolchain, &self.root)?;
        // Built together, the command and the tests share every dependency.
        run(&mut self.cargo("build --workspace --bins --tests"))?;
        let for_all_systems = Toolchain::with_targets(&[&[WASM_TARGET], &OTHER_SYSTEMS[..]].concat())?;
        side_by_side(
            || self.run_tests(filter),
            || self.lint_rust().and_then(|()| self.check_other_systems(&for_all_systems)),
        )
    }

    fn lint_rust(&self) -> Result<()> {
        let lint = |args: &str| run(&mut self.lint_command(&self.toolchain, args));
        lint("check --workspace --locked")?;
        lint("clippy --workspace --all-targets -- --deny warnings")?;
        let with_threads =
            format!("clippy --target {THREADS_TARGET} --package tickbench-harness-common -- --deny warnings");
        run(self
            .lint_command(&self.toolchain, &with_threads)
            .env("CARGO_TARGET_WASM32_WASIP1_THREADS_RUSTFLAGS", THREADS_FLAG))?;
        let mut excluded = NOT_FOR_WASM.map(|package| format!("--exclude={package}")).join(" ");
        for folder in self.root.join("crates/command").read_dir()?.flatten() {
            if folder.path().join("Cargo.toml").exists() {
                excluded += &format!(" --exclude=tickbench-{}", folder.file_name().display());
            }
        }
        lint(&format!(
            "clippy --target {WASM_TARGET} --workspace {excluded} --all-targets -- --deny warnings"
        ))
    }

    fn lint_javascript(&mut self) -> Result<()> {
        run(test_tools::javascript_linter(&mut self.toolchain)?
            .current_dir(&self.root)
            .args(["lint", "--error-on-warnings"]))?;
        test_tools::check_javascript_types(&self.root)
    }

    /// Lints run beside the tests, at the lowest priority, so that they fill the time that tests leave idle.
    fn lint_command(&self, toolchain: &Toolchain, args: &str) -> Command {
        let mut command = toolchain.command("nice");
        command.current_dir(&self.root).envs(self.embedded_files());
        command.args(["-n", "19", "cargo", "--quiet"]).args(args.split(' '));
        command
    }

    fn check_other_systems(&self, toolchain: &Toolchain) -> Result<()> {
        run(self
            .lint_command(toolchain, "check --package tickbench-cli")
            .args(OTHER_SYSTEMS.iter().flat_map(|target| ["--target", target])))
        .with_context(|| format!("the command does not type-check for {}", OTHER_SYSTEMS.join(" and ")))
    }

    fn run_tests(&self, filter: &[String]) -> Result<()> {
        // Tests of other tools' real files are ignored unless that folder is there.
        let outside_files = self.root.join("../shared/data").is_dir().then_some("--include-ignored");
        // Browser tests start a browser each, and more than two at once starve each other.
        let status = self
            .cargo("test --workspace --no-fail-fast -- --test-threads 2")
            .env("TICKBENCH_COMMAND", self.command_path("debug"))
            .args(outside_files)
            .args(filter)
            .status()?;
        anyhow::ensure!(status.success(), "some tests failed");
        Ok(())
    }
}
