//! The files in `tests/fixtures/conformance` trace their hooks, arguments and calls. Each runs under a pinned
//! release of its own harness and under tickbench, and the traces must agree.

#![cfg(unix)]

use std::process::Command;
use tickbench_installer::{JAVASCRIPT_TOOLS, npm_install};
use tickbench_tests::command::{Desk, files_below, finish, result};

type Trace = Vec<String>;

/// Runs a command, and gives what it printed and the trace of each process.
fn traced(command: &mut Command) -> (String, Vec<Trace>) {
    let folder = tempfile::tempdir().unwrap();
    let printed = finish(command.env("TRACES", folder.path())).exits(0).stdout;
    let lines = |(_, bytes)| String::from_utf8(bytes).unwrap().lines().map(str::to_owned).collect();
    (printed, files_below(folder.path()).into_iter().map(lines).collect())
}

fn at_home(desk: &Desk, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(desk.path().join("project"));
    command
}

/// What a harness exports, and all else.
fn split(trace: &Trace) -> (Vec<&String>, Vec<&String>) {
    trace.iter().partition(|event| event.starts_with("exports "))
}

/// No fork does anything that does not happen at home, or in another order. Between them they do it all.
#[track_caller]
fn assert_agree(home: &Trace, forks: &[Trace]) {
    let (exports, events) = split(home);
    for fork in forks {
        let (our_exports, our_events) = split(fork);
        assert!(exports.iter().all(|name| our_exports.contains(name)), "{exports:?}\n{our_exports:?}");
        let mut left = events.iter();
        let is_in_order = our_events.iter().all(|ours| left.any(|theirs| theirs == ours));
        assert!(is_in_order, "at home: {events:#?}\nin a fork: {our_events:#?}");
    }
    let missed: Vec<_> =
        events.iter().filter(|event| !forks.iter().any(|fork| fork.contains(event))).collect();
    assert!(missed.is_empty() && events.len() > 3, "no fork did {missed:?} of {events:?}");
}

/// Outside Node, vitest's files run from a bundle, as they do in a browser.
#[track_caller]
fn javascript_conforms(packages: &[&str], home: &str, targets: &[&str]) {
    let (desk, file) = (Desk::default(), home.rsplit(' ').next().unwrap());
    desk.copy_fixture("conformance/javascript", "project");
    desk.write("project/package.json", "{}");
    let installed = npm_install(packages).unwrap().join("node_modules");
    std::os::unix::fs::symlink(installed, desk.path().join("project/node_modules")).unwrap();
    let (_, home) = traced(&mut at_home(&desk, home));
    for target in targets {
        let (_, forks) = traced(&mut desk.command(&format!("run project/{file} --on {target} --test")));
        assert_agree(&home[0], &forks);
        assert!(
            forks.iter().any(|fork| split(fork).1 == split(&home[0]).1),
            "the last case's fork does it all"
        );
    }
}

#[test]
fn vitest_4() {
    let home = "node node_modules/vitest/vitest.mjs bench --run vitest4.bench.ts";
    javascript_conforms(&["vitest@4.1.12"], home, &["node", "bun"]);
}

#[test]
fn vitest_5() {
    let home = "node node_modules/vitest/vitest.mjs bench --run vitest5.bench.tsx";
    javascript_conforms(&["vitest@5.1.2"], home, &["node", "bun"]);
}

#[test]
fn vitests_modules_keep_their_bindings_and_mocks_without_its_getters_and_proxies() {
    for package in ["vitest@3.2.7", "vitest@4.1.12", "vitest@5.1.2"] {
        let desk = Desk::default();
        desk.copy_fixture("conformance/vitest-modules", ".");
        desk.write("package.json", r#"{ "type": "module" }"#);
        let installed = npm_install(&[package]).unwrap().join("node_modules");
        std::os::unix::fs::symlink(installed, desk.path().join("node_modules")).unwrap();
        let mut command = desk.command("run modules.bench.js --on node --test");
        finish(command.env("TICKBENCH_NODE_FLAGS", "--allow-natives-syntax")).exits(0);
    }
}

#[test]
fn tinybench() {
    javascript_conforms(&JAVASCRIPT_TOOLS, "node tinybench.mjs", &["node", "deno"]);
}

#[test]
fn mitata() {
    javascript_conforms(&["mitata@1.0.34"], "node mitata.mjs", &["node", "bun"]);
}

#[test]
fn benchmark_js() {
    javascript_conforms(&JAVASCRIPT_TOOLS, "node benchmark.cjs", &["node"]);
}

#[test]
fn deno_bench() {
    javascript_conforms(&JAVASCRIPT_TOOLS, "deno bench --allow-all --no-check deno_bench.ts", &["deno"]);
}

/// Ours is built as a user with strong views would build it, and with cargo's newer layout.
#[test]
fn criterion_divan_and_libtest() {
    let desk = Desk::default();
    desk.copy_fixture("conformance/rust", "project");
    desk.write("beside.txt", "a file beside the crate");
    let mut ours = desk.command("run project --allocations -f 1 -i 1 -wi 0 -bs 1 --format json");
    ours.env("CARGO_ENCODED_RUSTFLAGS", "--cfg\x1ffrom_their_flags\x1f-Dunreachable-pub");
    ours.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
    let (printed, forks) = traced(&mut ours);

    let files =
        [("criterion", " -- --test"), ("divan", " -- --sample-count 1 --sample-size 1"), ("libtest", "")];
    for (harness, briefly) in files {
        let mut home = at_home(&desk, &format!("cargo bench --quiet --bench with_{harness}{briefly}"));
        let (_, home) = traced(home.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "--cfg from_their_flags"));
        let of_file: Vec<Trace> = forks.iter().filter(|fork| fork[0] == home[0][0]).cloned().collect();
        assert_agree(&home[0], &of_file);
    }
    let summary = serde_json::from_str(&printed).unwrap();
    assert_eq!(result(&summary, "set", "native")["allocations_per_op"], 0.0);
    assert!(result(&summary, "get/plain", "native")["allocations_per_op"].as_f64().unwrap() >= 1.0);
}
