use crate::BRIEF;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use tickbench_tests::command::{Desk, result};
use tickbench_tests::driver::{self, Engine, chromium_flags};

const SNIPPET: &str = "[[case]]\nname = 'a'\ncode = 'return Math.random();'\n";

fn desk() -> Desk {
    let desk = Desk::default();
    let capabilities = json!({
        "goog:chromeOptions": { "args": chromium_flags() },
        "moz:firefoxOptions": { "args": ["--headless"], "prefs": { "network.dns.disabled": true } },
        "cloud:options": { "accessKey": "key-in-file" },
    });
    desk.write("capabilities.json", capabilities.to_string());
    desk.write("s.toml", SNIPPET);
    desk
}

/// An endpoint that refuses one request for a session, and repeats all of that request in its refusal.
fn telltale_endpoint() -> (u16, std::thread::JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let refuse = move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<String> =
            (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length =
            head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap();
        let asked: Value = serde_json::from_reader((&mut stream).take(length)).unwrap();
        let cloud = &asked["capabilities"]["alwaysMatch"]["cloud:options"];
        let body = json!({ "value": { "message": format!("no device for {cloud} {}", head.join(" ")) } })
            .to_string();
        write!(stream.get_mut(), "HTTP/1.1 500 Error\r\ncontent-length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        head.join("\n")
    };
    (port, std::thread::spawn(refuse))
}

#[test]
fn a_fleet_goes_on_without_a_session_that_fails_and_shows_no_credentials() {
    let desk = desk();
    let [(_chromium, chromium), (_firefox, firefox)] = [Engine::Chromium, Engine::Firefox].map(driver::start);
    let (refusing, request) = telltale_endpoint();
    let on = [refusing, chromium, firefox]
        .map(|port| format!("webdriver=http://someone:key-in-url@127.0.0.1:{port}"))
        .join(",");
    let ran = desk
        .run(&format!("run s.toml --on {on} --capabilities capabilities.json --out r.json {BRIEF}"))
        .exits(1);
    for target in ["chromium", "firefox"] {
        assert_eq!(result(&ran.json(), "a", target)["forks_ns"].as_array().unwrap().len(), 2);
    }
    const ENCODED: &str = "c29tZW9uZTprZXktaW4tdXJs";
    assert!(
        request.join().unwrap().contains(ENCODED) && ran.stderr.contains("no device for"),
        "{}",
        ran.stderr
    );
    let record = std::fs::read_dir(desk.path())
        .unwrap()
        .flatten()
        .find(|entry| entry.file_name().to_string_lossy().starts_with("r.json"));
    let all =
        format!("{}{}{}", ran.stdout, ran.stderr, std::fs::read_to_string(record.unwrap().path()).unwrap());
    assert!(["someone", "key-in", ENCODED].iter().all(|secret| !all.contains(secret)), "{all}");

    let mistyped = desk.run("run s.toml --on https://someone:key-in-url@127.0.0.1").exits(2).stderr;
    assert!(mistyped.contains("webdriver=") && !mistyped.contains("key-in"), "{mistyped}");
}

/// Only Linux answers on all of 127.0.0.0/8.
#[cfg(target_os = "linux")]
#[test]
fn another_machine_has_a_schedule_of_its_own() {
    let desk = desk();
    let (_driver, port) =
        driver::start_and_read_number("geckodriver --host=127.0.0.2 --port=0", "Listening on 127.0.0.2:");
    let line = format!(
        "run s.toml --on chromium,webdriver=http://127.0.0.2:{port} --capabilities capabilities.json --out r.json {BRIEF}"
    );
    assert!(desk.run(&line).exits(0).json()["target_means"]["firefox"]["estimate"].is_number());
    let record: Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    let targets: Vec<&Value> =
        record["rounds"].as_array().unwrap().iter().map(|round| &round["target"]).collect();
    assert_eq!(targets, [0, 0, 1, 1]);
}

#[cfg(unix)]
#[test]
fn a_browser_that_cannot_start_is_passed_over_and_its_cause_is_kept() {
    use std::os::unix::fs::PermissionsExt;
    let desk = desk();
    let script = "#!/bin/sh\necho '[1:1:FATAL:zygote.cc(1)] No usable sandbox!' >&2\nseq 2000 >&2\nexit 6\n";
    let broken = desk.write("bin/chromium", script);
    std::fs::set_permissions(&broken, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut only_broken = desk.command("run s.toml --on chromium --test");
    tickbench_tests::command::finish(only_broken.env("TICKBENCH_CHROMIUM", &broken))
        .refuses("No usable sandbox!");

    let working =
        ["chromium", "chromium-browser", "google-chrome"].iter().find_map(|name| which::which(name).ok());
    std::os::unix::fs::symlink(working.unwrap(), desk.path().join("bin/google-chrome")).unwrap();
    let path = format!("{}:{}", desk.path().join("bin").display(), std::env::var("PATH").unwrap());
    tickbench_tests::command::finish(desk.command("run s.toml --on chromium --test").env("PATH", path))
        .exits(0);
}
