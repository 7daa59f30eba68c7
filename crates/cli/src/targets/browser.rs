//! Finds an installed browser and starts it, headless, on a throwaway profile.

use super::process::Process;
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};
use tickbench_model::target::TargetKind;

const CHROMIUM_FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --no-default-browser-check --no-proxy-server \
    --disable-background-networking --disable-component-update --disable-sync --disable-extensions --disable-default-apps \
    --disable-breakpad --disable-renderer-backgrounding --disable-dev-shm-usage --password-store=basic --use-mock-keychain \
    --enable-features=IsolateSandboxedIframes:grouping/per-document";

/// Keeps Firefox off the network, and its start-up chores out of the measurement.
const FIREFOX_PREFERENCES: &str = include_str!("firefox.prefs");

fn variable(kind: TargetKind) -> String {
    format!("TICKBENCH_{}", kind.name().to_uppercase())
}

pub fn find(kind: TargetKind) -> Result<PathBuf> {
    let variable = variable(kind);
    if let Some(chosen) = env::var_os(&variable) {
        return which::which(&chosen)
            .with_context(|| format!("{variable} names {}, which cannot be run", chosen.display()));
    }
    let (on_path, installed, package): (&[&str], &[&str], &str) = match kind {
        TargetKind::Chromium => (
            &[
                "chromium",
                "chromium-browser",
                "google-chrome",
                "google-chrome-stable",
                "chrome",
                "microsoft-edge",
            ],
            &[
                "Google Chrome.app/Contents/MacOS/Google Chrome",
                "Chromium.app/Contents/MacOS/Chromium",
                "Google/Chrome/Application/chrome.exe",
                "Microsoft/Edge/Application/msedge.exe",
            ],
            "chromium",
        ),
        TargetKind::Firefox => (
            &["firefox", "firefox-esr"],
            &["Firefox.app/Contents/MacOS/firefox", "Mozilla Firefox/firefox.exe"],
            "firefox-esr",
        ),
        _ => (
            &["MiniBrowser"],
            &["webkit2gtk-4.1/MiniBrowser", "webkit2gtk-4.0/MiniBrowser", "webkitgtk-6.0/MiniBrowser"],
            "webkit2gtk-driver xvfb xauth",
        ),
    };
    let unix_roots = [
        "/Applications".to_owned(),
        "/usr/libexec".into(),
        "/usr/lib".into(),
        format!("/usr/lib/{}-linux-gnu", env::consts::ARCH),
    ];
    let windows_roots = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"]
        .into_iter()
        .filter_map(|name| env::var(name).ok());
    let mut usual = unix_roots
        .into_iter()
        .chain(windows_roots)
        .flat_map(|root| installed.iter().map(move |path| Path::new(&root).join(path)));
    match on_path
        .iter()
        .find_map(|program| which::which(program).ok())
        .or_else(|| usual.find(|path| path.is_file()))
    {
        Some(path) => Ok(path),
        None => bail!(
            "{} is not installed. On Debian, `apt-get install {package}` installs it. Or set {variable} to its path, \
             or use --on remote to open a URL in any browser",
            kind.name()
        ),
    }
}

/// Fields drop in order: the browser is gone before its profile is removed.
pub struct Browser {
    pub process: Process,
    pub profile: tempfile::TempDir,
    #[cfg(unix)]
    _cleaner: Process,
}

/// If we are killed, nothing is dropped. This shell then sees its input close, and clears up for us.
#[cfg(unix)]
fn cleaner(browser: &Process, profile: &Path) -> std::io::Result<Process> {
    const SCRIPT: &str = r#"read -r _; kill -KILL "-$1"; sleep 1; rm -rf "$2""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", SCRIPT, "sh", &browser.id().to_string()]).arg(profile);
    Process::spawn(shell, Duration::ZERO)
}

pub fn launch(kind: TargetKind, url: &str, may_sample: bool) -> Result<Browser> {
    let (program, profile) = (find(kind)?, tempfile::Builder::new().prefix("tickbench-").tempdir()?);
    let mut command = Command::new(&program);
    match kind {
        TargetKind::Chromium => {
            command
                .args(CHROMIUM_FLAGS.split_whitespace())
                .arg(format!("--user-data-dir={}", profile.path().display()));
            command.args(may_sample.then_some("--remote-debugging-port=0"));
            // Every other name fails to resolve at once, which keeps it off the network.
            command.arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
            #[cfg(unix)]
            command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        }
        TargetKind::Firefox => {
            fs::write(profile.path().join("user.js"), FIREFOX_PREFERENCES)?;
            command.args(["--headless", "--no-remote", "--profile"]).arg(profile.path());
        }
        _ => {
            // MiniBrowser has no headless mode, so it gets a display of its own.
            let xvfb = which::which("xvfb-run")
                .context("WebKit needs xvfb-run: on Debian, `apt-get install xvfb xauth`")?;
            command = Command::new(xvfb);
            command
                .arg("--auto-servernum")
                .arg(&program)
                .env_remove("WAYLAND_DISPLAY")
                .env("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
        }
    }
    if cfg!(target_os = "linux") {
        command.envs(
            ["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
                .map(|name| (name, profile.path())),
        );
    }
    command
        .args(env::var(format!("{}_FLAGS", variable(kind))).unwrap_or_default().split_whitespace())
        .arg(url);
    let process = Process::spawn(command, Duration::from_secs(2))
        .with_context(|| format!("cannot start {}", program.display()))?;
    Ok(Browser {
        #[cfg(unix)]
        _cleaner: cleaner(&process, profile.path())?,
        process,
        profile,
    })
}
