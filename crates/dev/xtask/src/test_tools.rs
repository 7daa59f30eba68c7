//! What tests need besides the compiler: browsers, their drivers, and linters.

use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;
use tickbench_installer::{Toolchain, conda_create, npm_install, run};

const ACTIONLINT: &str = "1.7.12";
const BIOME: &str = "2.4.10";
const GECKODRIVER: &str = "0.36.0";

pub fn need_rust_components(toolchain: &Toolchain) -> Result<()> {
    if ["clippy", "fmt"].iter().any(|tool| toolchain.output("cargo", &[tool, "--version"]).is_none()) {
        eprintln!("Installing clippy and rustfmt with rustup");
        run(Command::new("rustup").args(["component", "add", "clippy", "rustfmt"]))?;
    }
    Ok(())
}

/// Deno and Bun come from their makers' npm packages.
pub fn need_browsers_and_runtimes(toolchain: &mut Toolchain, for_experiments: bool) -> Result<()> {
    need_browsers(toolchain, for_experiments)?;
    toolchain.add_bin_dir(npm_install(&["deno@2.9.6", "bun@1.5.0"])?.join("node_modules/.bin"));
    npm_install(&tickbench_installer::JAVASCRIPT_TOOLS).map(drop)
}

/// The experiments also use `time`, for peak memory.
fn need_browsers(toolchain: &mut Toolchain, for_experiments: bool) -> Result<()> {
    let on_macos = |app: &str| Path::new("/Applications").join(app).exists();
    let has = |programs: &[&str]| programs.iter().any(|program| toolchain.which(program).is_some());
    let is_linux = cfg!(target_os = "linux");
    let wanted = [
        (
            has(&["chromium", "chromium-browser", "google-chrome"]) || on_macos("Google Chrome.app"),
            "chromium",
        ),
        (has(&["chromedriver"]), "chromium-driver"),
        (has(&["node"]), "nodejs"),
        (has(&["npm"]), "npm"),
        (has(&["firefox", "firefox-esr"]) || on_macos("Firefox.app"), "firefox-esr"),
        (!is_linux || has(&["WebKitWebDriver"]), "webkit2gtk-driver"),
        (!is_linux || has(&["xvfb-run"]), "xvfb"),
        (!is_linux || has(&["xauth"]), "xauth"),
        (has(&["openssl"]), "openssl"),
        (has(&["curl"]), "curl"),
        (has(&["objdump"]), "binutils"),
        (has(&["git-lfs"]), "git-lfs"),
        (has(&["clang++", "c++"]), "g++"),
        (!is_linux || Path::new("/usr/include/benchmark").exists(), "libbenchmark-dev"),
        (!for_experiments || has(&["time"]), "time"),
    ];
    let missing: Vec<&str> =
        wanted.into_iter().filter(|(is_there, _)| !is_there).map(|(_, package)| package).collect();
    if !missing.is_empty() {
        apt_install(toolchain, &missing).with_context(|| {
            format!("cannot install browsers. On Debian, run\n    sudo apt-get install {}\nand elsewhere install their equivalents", missing.join(" "))
        })?;
    }
    if toolchain.need_from_conda("geckodriver", GECKODRIVER).is_err() {
        toolchain.need_from_cargo("geckodriver", GECKODRIVER)?;
    }
    Ok(())
}

fn apt_install(toolchain: &Toolchain, packages: &[&str]) -> Result<()> {
    eprintln!("Installing {} with apt-get", packages.join(", "));
    // Never with a password prompt: the user then gets the command to run instead.
    let is_root = toolchain.output("id", &["-u"]).as_deref() == Some("0");
    let apt = |args: &[&str]| {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args((!is_root).then_some("--non-interactive"));
        run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "-qq"]).args(args))
    };
    apt(&["update"])?;
    apt(&[&["install", "--no-install-recommends"], packages].concat())
}

pub fn javascript_linter(toolchain: &mut Toolchain) -> Result<Command> {
    let prefix = toolchain.add_cached(&format!("biome-{BIOME}"));
    if !toolchain.has_version("biome", BIOME) && conda_create(&prefix, &[format!("biome={BIOME}")]).is_err() {
        let from_npm = npm_install(&[&format!("@biomejs/biome@{BIOME}")]).with_context(|| {
            format!(
                "the JavaScript linter needs micromamba or npm. Install one, or put biome {BIOME} on PATH"
            )
        })?;
        toolchain.add_bin_dir(from_npm.join("node_modules/.bin"));
    }
    Ok(toolchain.command("biome"))
}

fn copy_into(folder: &Path, root: &Path, names: &[&str]) -> Result<()> {
    fs::create_dir_all(folder)?;
    run(Command::new("cp").current_dir(root).arg("-R").args(names).arg(std::path::absolute(folder)?))
}

/// tsc looks for packages beside the files, so it checks a copy of them beside its own.
pub fn check_javascript_types(root: &Path) -> Result<()> {
    let prefix = npm_install(
        &[&["typescript@5.9.3", "@types/node@20.19.0"][..], &tickbench_site::scripts::PACKAGES].concat(),
    )?;
    let copy = tempfile::tempdir_in(&prefix)?;
    copy_into(copy.path(), root, &["www", "npm", "tsconfig.json"])?;
    copy_into(&copy.path().join("crates/command"), root, &["crates/command/scripts"])?;
    run(Command::new(prefix.join("node_modules/.bin/tsc")).current_dir(copy.path()))
}

/// Checks our workflows, and those in the manual against our action's inputs.
pub fn lint_workflows(toolchain: &mut Toolchain, root: &Path) -> Result<()> {
    toolchain.need_from_conda("actionlint", ACTIONLINT).context("put actionlint on PATH")?;
    let copy = tempfile::tempdir()?;
    copy_into(copy.path(), root, &[".github", "action.yml"])?;
    // actionlint knows a project by this folder.
    fs::create_dir(copy.path().join(".git"))?;
    for (number, rest) in fs::read_to_string(root.join("docs/ci.md"))?.split("```yaml\n").enumerate().skip(1)
    {
        let (workflow, _) = rest.split_once("```").context("a block of docs/ci.md does not end")?;
        let workflow = workflow.replace(concat!("OWNER/tickbench@v", env!("CARGO_PKG_VERSION")), "./");
        fs::write(copy.path().join(format!(".github/workflows/manual-{number}.yml")), workflow)?;
    }
    run(toolchain.command("actionlint").current_dir(copy.path()))
}
