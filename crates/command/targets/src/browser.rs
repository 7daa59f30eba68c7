//! Finds an installed browser and starts it, headless, on a throwaway profile.

use crate::sampling::v8::SAMPLING_FLAGS;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};
use tickbench_model::target::TargetKind;
use tickbench_os::process::Process;
use tickbench_os::scratch::Scratch;

/// The features that are off draw the address bar as a web page, which keeps a core busy for the first second.
const CHROMIUM_FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --no-default-browser-check --no-proxy-server \
    --disable-background-networking --disable-component-update --disable-sync --disable-extensions --disable-default-apps \
    --disable-breakpad --disable-renderer-backgrounding --disable-dev-shm-usage --password-store=basic --use-mock-keychain \
    --disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI \
    --enable-features=IsolateSandboxedIframes:grouping/per-document";

/// Keeps Firefox off the network, and its start-up chores out of the measurement.
const FIREFOX_PREFERENCES: &str = include_str!("firefox.prefs");

const FIREFOX_FLATPAK: &str = "org.mozilla.firefox";

fn variable(kind: TargetKind) -> String {
    format!("TICKBENCH_{}", kind.name().to_uppercase())
}

/// Where one kind of browser is found, and how it is got.
struct InstallPaths {
    on_path: &'static [&'static str],
    /// Below the folders that programs are installed in.
    installed: &'static [&'static str],
    debian_packages: &'static str,
    product: &'static str,
}

fn paths(kind: TargetKind) -> InstallPaths {
    match kind {
        TargetKind::Chromium => InstallPaths {
            on_path: &[
                "chromium",
                "chromium-browser",
                "google-chrome",
                "google-chrome-stable",
                "chrome",
                "microsoft-edge",
            ],
            installed: &[
                "Google Chrome.app/Contents/MacOS/Google Chrome",
                "Chromium.app/Contents/MacOS/Chromium",
                "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
                "Google/Chrome/Application/chrome.exe",
                "Microsoft/Edge/Application/msedge.exe",
            ],
            debian_packages: "chromium",
            product: "Install Chrome, Chromium or Edge",
        },
        TargetKind::Firefox => InstallPaths {
            on_path: &["firefox", "firefox-esr", FIREFOX_FLATPAK],
            installed: &["Firefox.app/Contents/MacOS/firefox", "Mozilla Firefox/firefox.exe"],
            debian_packages: "firefox-esr",
            product: "Install Firefox",
        },
        _ => InstallPaths {
            on_path: &["MiniBrowser"],
            installed: &[
                "webkit2gtk-4.1/MiniBrowser",
                "webkit2gtk-4.0/MiniBrowser",
                "webkitgtk-6.0/MiniBrowser",
            ],
            debian_packages: "webkit2gtk-driver xvfb xauth",
            product: "It is WebKitGTK, for Linux. For Safari, start safaridriver and use --on webdriver=URL",
        },
    }
}

/// Every installed browser of a kind, and at least one. Some cannot start, as where their sandbox is forbidden.
pub fn candidates(kind: TargetKind) -> Result<Vec<PathBuf>> {
    let (variable, known) = (variable(kind), paths(kind));
    if let Some(chosen) = env::var_os(&variable) {
        let found = which::which(&chosen)
            .with_context(|| format!("{variable} names {}, which cannot be run", chosen.display()));
        return Ok(vec![found?]);
    }
    let mut roots = Vec::from(["/Applications", "/usr/libexec", "/usr/lib"].map(PathBuf::from));
    roots.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    roots.extend(env::home_dir().map(|home| home.join("Applications")));
    let on_windows = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"].map(env::var_os);
    roots.extend(on_windows.into_iter().flatten().map(PathBuf::from));
    let installed = roots.iter().flat_map(|root| known.installed.iter().map(|path| root.join(path)));
    let on_path = known.on_path.iter().filter_map(|program| which::which(program).ok());
    let found: Vec<PathBuf> = on_path.chain(installed.filter(|path| path.is_file())).collect();
    let advice = match cfg!(target_os = "linux") {
        true => format!("On Debian, `apt-get install {}` installs it", known.debian_packages),
        false => known.product.to_owned(),
    };
    ensure!(
        !found.is_empty(),
        "{} is not installed. {advice}. Or set {variable} to its path, or use --on remote to open a URL in any browser",
        kind.name()
    );
    Ok(found)
}

/// A snap or a Flatpak has a temporary folder of its own, and can read a profile only here, below the home folder.
fn confined_folder(kind: TargetKind, program: &Path, snaps: &Path) -> Option<String> {
    if program.ends_with(FIREFOX_FLATPAK) {
        return Some(format!(".var/app/{FIREFOX_FLATPAK}/cache"));
    }
    // Ubuntu's /usr/bin/firefox and /usr/bin/chromium-browser are scripts that start the snap.
    let may_be_snap = program.file_name()?.to_string_lossy().starts_with(kind.name());
    (may_be_snap && snaps.join(kind.name()).exists()).then(|| format!("snap/{}/common", kind.name()))
}

pub struct Browser {
    pub process: Process,
    pub profile: Scratch,
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.process.end();
        // Its other processes may still be writing to the profile.
        self.process.wait_until_gone(Duration::from_secs(2));
    }
}

pub fn launch(kind: TargetKind, program: &Path, url: &str, may_sample: bool) -> Result<Browser> {
    let confined = confined_folder(kind, program, "/snap/bin".as_ref())
        .and_then(|folder| Some(env::home_dir()?.join(folder)));
    let parent = confined.clone().unwrap_or_else(env::temp_dir);
    fs::create_dir_all(&parent)?;
    let profile = Scratch::new_in(&parent)?;
    let mut command = Command::new(program);
    match kind {
        TargetKind::Chromium => {
            command
                .args(CHROMIUM_FLAGS.split_whitespace())
                .arg(format!("--user-data-dir={}", profile.path().display()));
            if may_sample {
                command
                    .args(["--remote-debugging-port=0", &format!("--js-flags={}", SAMPLING_FLAGS.join(" "))]);
            }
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
                .arg(program)
                .env_remove("WAYLAND_DISPLAY")
                .env("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
        }
    }
    if cfg!(target_os = "linux") && confined.is_none() {
        command.envs(
            ["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
                .map(|name| (name, profile.path())),
        );
    }
    command
        .args(env::var(format!("{}_FLAGS", variable(kind))).unwrap_or_default().split_whitespace())
        .arg(url);
    // A profile that is thrown away needs no tidying, but xvfb-run must remove its display's files.
    let grace = if kind == TargetKind::Webkit { Duration::from_secs(2) } else { Duration::ZERO };
    let process =
        Process::spawn(command, grace).with_context(|| format!("cannot start {}", program.display()))?;
    Ok(Browser { process, profile })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_confined_browser_gets_its_profile_where_it_can_read_it() {
        let snaps = tempfile::tempdir().unwrap();
        let folder = |kind, program: &str| confined_folder(kind, program.as_ref(), snaps.path());
        assert_eq!(folder(TargetKind::Firefox, "/usr/bin/firefox"), None);
        ["firefox", "chromium"].iter().for_each(|name| fs::write(snaps.path().join(name), "").unwrap());
        assert_eq!(folder(TargetKind::Firefox, "/usr/bin/firefox").unwrap(), "snap/firefox/common");
        assert_eq!(
            folder(TargetKind::Firefox, "/bin/org.mozilla.firefox").unwrap(),
            ".var/app/org.mozilla.firefox/cache"
        );
        assert_eq!(folder(TargetKind::Chromium, "/usr/bin/google-chrome"), None);
    }
}
