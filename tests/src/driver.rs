//! Starts each engine's WebDriver.

use crate::command::Running;
use crate::waiting::wait_until;
use serde_json::{Value, json};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Chromium,
    Firefox,
    Webkit,
}

pub fn chromium_flags() -> Vec<&'static str> {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-dev-shm-usage";
    flags
        .split(' ')
        .chain(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        .chain(is_root.then_some("--no-sandbox"))
        .collect()
}

pub fn capabilities(engine: Engine, width: u32, downloads: &Path) -> Value {
    match engine {
        Engine::Chromium => json!({
            "goog:chromeOptions": {
                "args": chromium_flags(),
                "prefs": { "download.default_directory": downloads, "profile.default_content_setting_values.automatic_downloads": 1 },
                // A window cannot be made as narrow as a phone.
                "mobileEmulation": { "deviceMetrics": { "width": width, "height": 720, "pixelRatio": 1, "mobile": false, "touch": false } },
            },
        }),
        Engine::Webkit => json!({ "timeouts": { "pageLoad": 15_000 } }),
        Engine::Firefox => json!({
            "moz:firefoxOptions": {
                "args": ["--headless", "--width", width.to_string(), "--height", "900"],
                "prefs": { "network.dns.disabled": true, "browser.download.folderList": 2, "browser.download.dir": downloads },
            },
        }),
    }
}

/// Its processes, and its port. A driver picks its own if it can, since one that we found free could be taken first.
pub fn start(engine: Engine) -> (Vec<Running>, u16) {
    let (driver, port) = match engine {
        Engine::Chromium => start_and_read_number("chromedriver --port=0", "successfully on port "),
        Engine::Firefox => start_and_read_number("geckodriver --port=0", "Listening on 127.0.0.1:"),
        Engine::Webkit => return start_webkit(),
    };
    (vec![driver], port)
}

/// It has no headless mode, so it gets a display of its own.
fn start_webkit() -> (Vec<Running>, u16) {
    let (display, number) =
        start_and_read_number("Xvfb -displayfd 1 -nolisten tcp -screen 0 1400x1000x24", "");
    let address =
        TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("loopback is there");
    let mut command = Command::new("WebKitWebDriver");
    command
        .arg(format!("--port={}", address.port()))
        .env("DISPLAY", format!(":{number}"))
        .env("WEBKIT_DISABLE_COMPOSITING_MODE", "1");
    let driver =
        Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().expect("it is installed"));
    wait_until("the driver listens", || TcpStream::connect(address).is_ok());
    (vec![driver, display], address.port())
}

pub fn start_and_read_number(command_line: &str, before_number: &str) -> (Running, u16) {
    let (log, words) = (
        tempfile::NamedTempFile::new().expect("there is a temporary folder"),
        command_line.split(' ').collect::<Vec<_>>(),
    );
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdout(log.reopen().expect("we made it")).stderr(Stdio::null());
    let mut spawn = || Running(command.spawn().expect("it is on PATH: run this through `cargo xtask`"));
    let mut process = spawn();
    let number = || {
        let said = std::fs::read_to_string(log.path()).ok()?;
        said.split_once(before_number)?.1.split_once(['.', '\n'])?.0.trim().parse().ok()
    };
    wait_until(command_line, || {
        // A driver may end at once, as when the port that it picked is free for only one kind of address.
        if process.0.try_wait().is_ok_and(|ended| ended.is_some()) {
            process = spawn();
        }
        number().is_some()
    });
    (process, number().expect("it was just read"))
}
