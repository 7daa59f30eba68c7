//! Secrets lie in the environment, in `.env`, in a JSON file and in the home folder's name. No output may hold one.

#![cfg(unix)]

use std::path::PathBuf;
use std::process::Command;
use tickbench_exchange::link::links_in;
use tickbench_installer::{cache_dir, cargo_home, npm_install};
use tickbench_tests::command::{Desk, Ran, files_below, finish};
use tickbench_tests::room::Room;

/// Every secret holds this.
const CANARY: &str = "canary";
const USER: &str = "canary-user";

/// A user whose project is in their home folder.
#[derive(Default)]
struct User {
    desk: Desk,
    /// What has left the machine, by name.
    outputs: Vec<(String, Vec<u8>)>,
}

impl User {
    fn home(&self) -> PathBuf {
        self.desk.path().canonicalize().unwrap().join(USER)
    }

    fn project(&self) -> PathBuf {
        self.home().join("project")
    }

    fn write(&self, name: &str, text: &str) {
        self.desk.write(&format!("{USER}/project/{name}"), text);
    }

    fn command(&self, line: &str) -> Command {
        let real_home = std::env::home_dir().unwrap();
        let rustup_home = std::env::var_os("RUSTUP_HOME").map_or(real_home.join(".rustup"), PathBuf::from);
        let mut command = self.desk.command(line);
        command.current_dir(self.project()).env("HOME", self.home()).env("USER", USER);
        command.envs([("SHELL_TOKEN", "canary-of-the-shell"), ("WANTED", "wanted-value")]);
        command.envs([
            ("TICKBENCH_CACHE", cache_dir()),
            ("CARGO_HOME", cargo_home()),
            ("RUSTUP_HOME", rustup_home),
        ]);
        command
    }

    /// What the command prints counts as an output.
    #[track_caller]
    fn run(&mut self, line: &str, status: i32) -> Ran {
        let ran = finish(&mut self.command(line)).exits(status);
        self.outputs.push((line.into(), ran.stdout.clone().into_bytes()));
        ran
    }

    fn send(&mut self, path: &str) {
        let files = files_below(&self.project().join(path));
        assert!(!files.is_empty(), "{path} was not written");
        self.outputs.extend(files.into_iter().map(|(name, bytes)| (format!("{path} {name}"), bytes)));
    }

    /// Each with the text around its first secret.
    fn leaks(&self) -> Vec<String> {
        let leak = |(name, bytes): &(String, Vec<u8>)| {
            let text = unpacked(bytes);
            let before: String = text[..text.find(CANARY)?].chars().rev().take(30).collect();
            Some(format!("{name}: {}{CANARY}", String::from_iter(before.chars().rev())))
        };
        self.outputs.iter().filter_map(leak).collect()
    }
}

/// The bytes as text, and after them all that their links hold.
fn unpacked(bytes: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(bytes).into_owned();
    for link in links_in(&text).into_iter().flatten() {
        text += &serde_json::to_string(&link).unwrap();
        text += &String::from_utf8_lossy(&link.module.unwrap_or_default());
    }
    text
}

#[track_caller]
fn assert_lists(ran: &Ran, lines: &[&str]) {
    assert!(lines.iter().all(|line| ran.stderr.contains(line)), "{lines:?} are not all in {}", ran.stderr);
}

#[test]
fn a_bench_file_travels_with_what_it_reads_and_no_more() {
    let mut user = User::default();
    user.write(".env", "PASSWORD=canary-of-the-env-file");
    user.write("config.json", r#"{ "size": 10, "key": "canary-of-the-json" }"#);
    user.write("package.json", r#"{ "type": "module" }"#);
    user.write(
        "vitest.config.js",
        "import { loadEnv } from 'vite';\nexport default ({ mode }) => ({ test: { env: loadEnv(mode, process.cwd(), '') } });",
    );
    user.write(
        "a.bench.js",
        "import { bench } from 'vitest';\nimport config from './config.json';\n\
         export const unused = config.key, alsoUnused = import.meta.env.PASSWORD;\n\
         bench('a', () => { globalThis.kept = import.meta.url + import.meta.env.WANTED.repeat(config.size); });",
    );
    let installed = npm_install(&["vitest@4.1.12"]).unwrap().join("node_modules");
    std::os::unix::fs::symlink(installed, user.project().join("node_modules")).unwrap();

    let listings = [
        user.run("link a.bench.js", 0),
        user.run("export a.bench.js --out site", 0),
        user.run("run a.bench.js --test --out record.json", 0),
        user.run("link record.json", 0),
    ];
    user.send("site");
    user.send("record.json");
    let room = Room::start(user.command("room a.bench.js --listen 127.0.0.1:0"));
    let (site, query) = room.attendees_url.split_once('?').unwrap();
    let request = ureq::get(format!("{site}suite.wasm")).config().proxy(None).build();
    let mut served = request.header("x-tickbench-token", query.split_once('=').unwrap().1).call().unwrap();
    user.outputs.push(("the room's suite".into(), served.body_mut().read_to_vec().unwrap()));

    assert_eq!(user.leaks(), [""; 0]);
    assert!(unpacked(listings[0].stdout.as_bytes()).contains("wanted-value"));
    listings
        .iter()
        .for_each(|ran| assert_lists(ran, &["a.bench.js", "config.json (only size)", "WANTED=wanted-value"]));
    vitest_leaves_nothing_in_the_temporary_folder(&user);
}

/// vitest writes the files that it transforms there, each with all the variables.
fn vitest_leaves_nothing_in_the_temporary_folder(user: &User) {
    user.write(
        "killed.bench.js",
        "import { bench } from 'vitest';\nbench('a', () => { process.kill(process.ppid, 'SIGKILL'); });",
    );
    let temporary = tempfile::tempdir().unwrap();
    finish(user.command("run killed.bench.js --test").env("TMPDIR", temporary.path()));
    assert_eq!(Vec::from_iter(files_below(temporary.path()).into_iter().map(|(name, _)| name)), [""; 0]);
}

#[test]
fn no_result_names_the_home_folder() {
    const BRIEFLY: &str = "-f 2 -i 2 -bs 1 -wi 0";
    let mut user = User::default();
    let write_bench = |user: &User, edition: u32| {
        let text = format!(
            "import {{ Bench }} from 'tinybench';\nimport {{ readFileSync }} from 'node:fs';\n\
             await new Bench().add(`reads ${{process.env.HOME}}/data`, () => ({{ overriddenDuration: {edition} }}))\n\
             .add('fails', () => readFileSync(`${{process.cwd()}}/missing`)).run();"
        );
        user.write("a.bench.mjs", &text);
        user.desk.commit_all(&format!("{USER}/project"));
    };
    write_bench(&user, 1);
    write_bench(&user, 2);

    let printed =
        user.run(&format!("run a.bench.mjs {BRIEFLY} --out record.json --save-baseline kept"), 1).stdout;
    // A comment is the record's Markdown.
    for format in ["markdown", "csv", "json", "jmh", "html", "svg"] {
        user.run(&format!("report record.json --format {format}"), 0);
    }
    user.run("link record.json", 0);
    user.run(&format!("run a.bench.mjs {BRIEFLY} --filter reads --history history"), 0);
    user.run("export history --out site", 0);
    for path in ["record.json", ".tickbench-baselines", "history", "site"] {
        user.send(path);
    }
    assert_eq!(user.leaks(), [""; 0]);
    assert!(printed.contains("reads ~/data") && printed.contains("~/project/missing"), "{printed}");
}

#[test]
fn a_crate_travels_with_a_list_of_what_was_compiled_in() {
    let mut user = User::default();
    user.write(
        "Cargo.toml",
        "[package]\nname = 'probe'\nversion = '0.1.0'\n[workspace]\n[profile.bench]\nopt-level = 0",
    );
    user.write("src/lib.rs", "pub const TABLE: &str = include_str!(\"../table.txt\");");
    user.write("table.txt", "1 2 3");
    user.write("read.txt", "4 5 6");
    user.write(
        "benches/a.rs",
        "#![feature(test)]\nextern crate probe;\nextern crate test;\n#[bench] fn a(b: &mut test::Bencher) {\n\
         b.iter(|| (probe::TABLE, env!(\"WANTED\"), std::fs::read(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/read.txt\")).unwrap())) }",
    );
    let listings = [user.run("link .", 0), user.run("run . --on node --test --out record.json", 0)];
    user.send("record.json");
    assert_eq!(user.leaks(), [""; 0]);
    listings
        .iter()
        .for_each(|ran| assert_lists(ran, &["a.rs (", "table.txt (5 B)", "read.txt (5 B)", "WANTED"]));
}

#[test]
fn code_that_spells_out_the_home_folder_runs_but_does_not_travel() {
    let mut user = User::default();
    user.write("a.toml", &format!("[[case]]\nname = 'a'\ncode = 'return {:?}.length'", user.home()));
    for line in ["link a.toml", "export a.toml --out site"] {
        finish(&mut user.command(line)).refuses("your home folder");
    }
    assert!(user.run("run a.toml --on node --test --out record.json", 0).stderr.contains("without its code"));
    user.send("record.json");
    assert_eq!(user.leaks(), [""; 0]);
}
