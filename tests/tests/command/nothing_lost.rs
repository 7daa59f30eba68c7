use crate::BRIEF;
use std::process::{Command, Stdio};
use tickbench_tests::command::{Desk, finish};
use tickbench_tests::page::wait_until;

const SNIPPET: &str = "language = 'rust'\n[[case]]\nname = 'a'\ncode = 'black_box(1)'";

#[test]
fn an_output_replaces_only_its_like() {
    let desk = Desk::default();
    desk.write("s.toml", SNIPPET);
    desk.write("notes.rs", "fn main() {}");
    desk.run(&format!("run --filter ^fold/ --out r.json {BRIEF}")).exits(0);
    let record = desk.read("r.json");
    let refusals = [
        ("run s.toml --out ./s.toml", "is the code to run"),
        ("run s.toml --out notes.rs", "is not a record"),
        ("run s.toml -rff notes.rs", "does not replace it"),
        ("run s.toml -rff r.json", "holds a record"),
        ("run s.toml --out new.json -rff ./new.json", "both name"),
    ];
    refusals.into_iter().for_each(|(line, cause)| desk.run(line).refuses(cause));
    assert_eq!((desk.read("s.toml"), desk.read("r.json")), (SNIPPET.into(), record));
}

#[test]
fn a_result_file_replaces_only_results_that_nobody_has_edited_and_keeps_their_mode() {
    let desk = Desk::default();
    let line = |name: &str| format!("run --filter ^fold/ -f 1 -i 1 -wi 1 -rff {name}");
    for (name, text) in
        [("README.md", "# Mine"), ("package.json", "{}"), ("Makefile", "all:"), ("a.csv", "a,b\n1,2")]
    {
        desk.write(name, text);
        desk.run(&line(name)).refuses("does not replace it");
    }
    for name in ["r.json", "r.csv", "r.txt", "r.md", "r.html", "r.svg"] {
        desk.run(&line(name)).exits(0);
        #[cfg(unix)]
        finish(Command::new("chmod").arg("600").arg(desk.path().join(name))).exits(0);
        desk.run(&line(name)).exits(0);
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&desk.path().join(name).metadata().unwrap()) & 0o777,
            0o600
        );
        desk.write(name, format!("My notes\n{}", desk.read(name)));
        desk.run(&line(name)).refuses("does not replace it");
    }
    assert_eq!(desk.path().read_dir().unwrap().count(), 10);
}

#[test]
fn a_usage_error_repeats_no_url() {
    for line in [
        "run s.toml --on webdriver https://ann:k3y@grid.test",
        "run --on webdriver https://ann:k3y@grid.test",
    ] {
        assert!(!Desk::default().run(line).exits(2).stderr.contains("k3y"));
    }
}

#[test]
fn code_at_the_limit_of_nesting_is_parsed_and_code_past_it_is_refused() {
    let desk = Desk::default();
    let write = |code: String| {
        desk.write("s.toml", format!("language = 'ts'\n[[case]]\nname = 'a'\ncode = '{code}'"))
    };
    for code in [
        "[".repeat(990) + &"]".repeat(990),
        "1+".repeat(24_000) + "1",
        "!".repeat(49_000) + "1",
        "x=>".repeat(16_000) + "1",
    ] {
        write(code);
        // The engine may still find it too deep, and then fails the case.
        assert!(matches!(desk.run("run s.toml --on node --test").status, Some(0 | 1)));
    }
    for code in ["(".repeat(10_000), "1+".repeat(500_000)] {
        write(code);
        desk.run("run s.toml --on node").refuses("a, line 1: code may nest at most");
    }
}

#[test]
fn a_run_that_measured_nothing_replaces_neither_baseline_nor_record() {
    let desk = Desk::default();
    desk.write("s.toml", SNIPPET);
    let line = format!("run s.toml --save-baseline good --out r.json {BRIEF}");
    desk.run(&line).exits(0);
    let kept = || [desk.read(".tickbench-baselines/s.toml/good.json"), desk.read("r.json")];
    let before = kept();
    desk.write("r.json.partial", "mine");
    desk.write("s.toml", SNIPPET.replace("black_box(1)", "assert!(black_box(false))"));
    assert!(desk.run(&line).exits(1).stderr.contains("not saved, because every case failed"));
    assert!(kept() == before && desk.read("r.json.partial.2").contains("assertion failed"));
    assert_eq!(desk.read("r.json.partial"), "mine");
}

#[test]
fn a_comparison_outlives_the_baseline_that_it_began_with() {
    let desk = Desk::default();
    desk.write("s.toml", SNIPPET);
    desk.run(&format!("run s.toml --save-baseline old {BRIEF}")).exits(0);
    // The new build's setup does what a second `--save-baseline` would.
    let removal = format!(
        "setup = 'for old in std::fs::read_dir(\".tickbench-baselines/s.toml\").unwrap().flatten() {{ if old.file_name().to_string_lossy().starts_with(\"old-\") {{ let _ = std::fs::remove_dir_all(old.path()); }} }}'\n{SNIPPET}"
    );
    desk.write("s.toml", removal);
    assert_eq!(
        desk.run(&format!("run s.toml --baseline old {BRIEF}")).exits(0).json()["comparisons"][0]["forks"],
        2
    );
}

#[test]
fn an_export_replaces_only_an_earlier_export_and_all_of_it() {
    let desk = Desk::default();
    desk.write("mine/icon.svg", "<svg/>");
    desk.run("export --out mine").refuses("icon.svg that is not from an earlier export");
    desk.run("export @tests/suites/chain.toml --out site").exits(0);
    desk.write("site/CNAME", "example.org");
    desk.run("export --out site").exits(0);
    assert_eq!(
        ["suite.link", "CNAME"].map(|name| desk.path().join("site").join(name).exists()),
        [false, true]
    );
}

#[test]
fn a_link_is_refused_for_what_a_run_would_refuse() {
    let desk = Desk::default();
    let values = format!("{:?}", (0..200).collect::<Vec<_>>());
    desk.write(
        "s.toml",
        format!("params = {{ a = {values}, b = {values} }}\n[[case]]\nname = 'a'\ncode = ''"),
    );
    desk.run("link s.toml").refuses("at most 20000 cases");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_stderr_changes_no_exit_status() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let desk = Desk::default();
    assert_eq!(desk.command("run missing.toml").stderr(full).status().unwrap().code(), Some(2));
}

/// The ids of the processes in the desk whose command line holds `word`.
#[cfg(target_os = "linux")]
fn processes(desk: &Desk, word: &str) -> Vec<String> {
    let is_wanted = |entry: &std::fs::DirEntry| {
        let line = std::fs::read(entry.path().join("cmdline")).unwrap_or_default();
        std::fs::read_link(entry.path().join("cwd")).is_ok_and(|dir| dir == desk.path())
            && String::from_utf8_lossy(&line).contains(word)
    };
    std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter(is_wanted)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_command_leaves_no_browser_and_a_killed_page_is_noticed() {
    for kills_page in [false, true] {
        let desk = Desk::default();
        let mut command = desk.command("run --filter ^dead/ --on chromium,native -f 300");
        let mut child =
            command.env("TMPDIR", desk.path()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // Several native forks at once mean that the browser has had its first round.
        wait_until("a native round", || processes(&desk, "/course-").len() > 2);
        if kills_page {
            finish(Command::new("kill").arg("-KILL").args(processes(&desk, "--type=renderer")));
        } else {
            child.kill().unwrap();
        }
        let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert_eq!(said.contains("crashed or was killed"), kills_page, "{said}");
        wait_until("everything to go", || {
            processes(&desk, "").is_empty() && desk.path().read_dir().unwrap().count() == 0
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_command_leaves_no_spinning_fork_and_no_folder() {
    let in_node = "setup = 'import fs from \"node:fs\"'\n[[case]]\nname = 'a'\ncode = 'fs.writeFileSync(\"spins\", \"\"); for (;;);'";
    let natively =
        SNIPPET.replace("black_box(1)", "std::fs::write(\"spins\", \"\").unwrap(); while black_box(true) {}");
    for (snippet, target) in [(in_node, "node"), (&natively, "native")] {
        let desk = Desk::default();
        desk.write("s.toml", snippet);
        let mut child =
            desk.command(&format!("run s.toml --on {target}")).env("TMPDIR", desk.path()).spawn().unwrap();
        wait_until("the fork to spin", || desk.path().join("spins").exists());
        child.kill().and_then(|()| child.wait()).unwrap();
        wait_until("everything to go", || {
            processes(&desk, "").is_empty() && desk.path().read_dir().unwrap().count() == 2
        });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_stopped_command_leaves_no_tool_running_however_it_was_started() {
    // It stands in for a tool that takes long, has a child, and has written to the temporary folder that it was given.
    let tool = "#!/bin/sh\nsleep 600 &\ncase $TMPDIR in */tickbench-*) : > $TMPDIR/part;; esac\n: > $DESK/started\nwait";
    let c = "language = 'c'\n[[case]]\nname = 'a'\ncode = ''";
    for (variable, snippet, signal) in
        [("CC", c, "-KILL"), ("CC", c, "-INT"), ("RUSTC", SNIPPET, "-KILL"), ("RUSTC", SNIPPET, "-TERM")]
    {
        let desk = Desk::default();
        desk.write("s.toml", snippet);
        let path = desk.write("tool", tool);
        std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        std::fs::create_dir(desk.path().join("tmp")).unwrap();
        let mut command = desk.command("run s.toml --on native");
        command.env(variable, &path).env("DESK", desk.path()).env("TMPDIR", desk.path().join("tmp"));
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        wait_until("the tool to start", || desk.path().join("started").exists());
        finish(Command::new("kill").args([signal, &child.id().to_string()])).exits(0);
        child.wait().unwrap();
        let has_desk = |entry: std::fs::DirEntry| {
            let variables = std::fs::read(entry.path().join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&variables).contains(&format!("DESK={}\0", desk.path().display()))
        };
        wait_until("everything to go", || {
            !std::fs::read_dir("/proc").unwrap().flatten().any(has_desk)
                && desk.path().join("tmp").read_dir().unwrap().count() == 0
        });
    }
}

#[cfg(unix)]
#[test]
fn a_new_suite_that_does_not_fit_on_the_disk_leaves_nothing() {
    let desk = Desk::default();
    std::fs::create_dir(desk.path().join("empty")).unwrap();
    for name in ["missing", "empty"] {
        let mut shell = Command::new("sh");
        shell.current_dir(desk.path()).args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$0\" new $1"]);
        finish(shell.arg(tickbench_tests::command::program()).arg(name)).refuses("cannot write");
        desk.run(&format!("new {name}")).exits(0);
    }
}
