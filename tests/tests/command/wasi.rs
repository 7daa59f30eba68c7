//! Rust that needs files, a clock or threads, in wasm.

use crate::BRIEF;
use serde_json::Value;
use tickbench_tests::command::{Desk, error, finish, result};

/// One test, since the crate is built for three targets.
#[test]
fn a_crate_gets_files_a_clock_and_threads_where_it_needs_them() {
    let desk = Desk::default();
    desk.copy_fixture("with-wasi", "theirs");
    desk.write("beside.txt", "beside");

    let mut command = desk.command(&format!("run theirs --on chromium,node --exclude deadlocks {BRIEF}"));
    let summary = finish(command.env("SECRET", "hunter2")).exits(1).json();
    ["chromium", "node"].into_iter().for_each(|target| each_case_runs_or_fails_alone(&summary, target));
    assert_eq!(summary["builds"][0], "optimised, RUSTFLAGS=--cfg=for_wasm --cfg=by_cfg");
    assert!(!desk.path().join("theirs/written.txt").exists());

    let summary =
        desk.run("run theirs --on firefox,deno,bun --exclude deadlocks --test --format json").exits(1).json();
    ["firefox", "deno", "bun"].into_iter().for_each(|target| each_case_runs_or_fails_alone(&summary, target));

    let summary =
        desk.run("run theirs --on webkit --filter threads|reads_by --test --format json").exits(1).json();
    assert_eq!(error(&summary, "reads_by_every_kind_of_path", "webkit"), "");
    assert!(error(&summary, "threads", "webkit").contains("SharedArrayBuffer"));

    let stuck =
        "run theirs --bench threads --on chromium --filter deadlocks|joins --test --timeout 3s --format json";
    let summary = desk.run(stuck).exits(1).json();
    assert!(error(&summary, "deadlocks", "chromium").contains("no answer within"));
    assert_eq!(error(&summary, "joins_nested_threads", "chromium"), "");

    a_link_carries_what_it_lists(&desk);
    too_much_data_is_refused(&desk);
}

fn each_case_runs_or_fails_alone(summary: &Value, target: &str) {
    let sound = [
        ("needs_nothing", "wasm32-unknown-unknown"),
        ("reads_by_every_kind_of_path", "wasm32-wasip1"),
        ("lists_a_folder", "wasm32-wasip1"),
        ("writes", "wasm32-wasip1"),
        ("reuses_descriptors", "wasm32-wasip1"),
        ("shortens_a_file", "wasm32-wasip1"),
        ("has_the_flags_for_wasm", "wasm32-wasip1"),
        ("sleeps", "wasm32-wasip1"),
        ("sees_no_secret", "wasm32-wasip1"),
        ("joins_nested_threads", "wasm32-wasip1-threads"),
        ("waits_in_a_scope_and_on_a_channel", "wasm32-wasip1-threads"),
        ("comes_after_panics", "wasm32-wasip1-threads"),
        ("leaves_one_spinning", "wasm32-wasip1-threads"),
    ];
    for (name, built_for) in sound {
        assert_eq!(error(summary, name, target), "", "{name} on {target}");
        assert_eq!(result(summary, name, target)["wasm_target"], built_for);
    }
    let failing = [
        ("lacks_a_file", "No such file"),
        ("panics_in_a_thread", "in its own thread"),
        ("broken_setup", "in a setup's thread"),
        ("ends_its_fork", "on the way"),
    ];
    for (name, cause) in failing {
        assert!(error(summary, name, target).contains(cause), "{}", result(summary, name, target));
    }
}

fn a_link_carries_what_it_lists(desk: &Desk) {
    let made = finish(desk.command("link theirs --bench files").env("SECRET", "hunter2")).exits(0);
    for listed in [
        "theirs/data/words.txt (14 B)",
        "beside.txt (6 B)",
        "unread.txt (only its name",
        "CARGO_PKG_NAME=with-wasi",
    ] {
        assert!(made.stderr.contains(listed), "{listed} is not in {}", made.stderr);
    }
    assert!(!made.stderr.contains("CARGO_PKG_VERSION"), "{}", made.stderr);
    let (user, home) = (desk.path().file_name().unwrap(), std::env::home_dir().unwrap().join(""));
    let mut export = desk.command("export theirs --bench files --out site");
    finish(export.env("SECRET", "hunter2").env("USER", user)).exits(0);
    let module =
        String::from_utf8_lossy(&std::fs::read(desk.path().join("site/suite.wasm")).unwrap()).into_owned();
    assert!(module.contains("one two three\n"), "what it carries is in plain sight");
    for private in ["No benchmark opens this", "hunter2", user.to_str().unwrap(), home.to_str().unwrap()] {
        assert!(!module.contains(private), "{private}");
    }
    desk.run("run site/suite.wasm --on node --filter reads --test").exits(0);

    // The link runs where the files are not.
    std::fs::remove_file(desk.path().join("beside.txt")).unwrap();
    desk.write("sent.link", made.stdout);
    desk.run("run sent.link --on chromium --filter reads --test").exits(0);
}

fn too_much_data_is_refused(desk: &Desk) {
    std::fs::File::create(desk.path().join("beside.txt")).unwrap().set_len(1 << 30).unwrap();
    desk.run("run theirs --bench files --on chromium --test").refuses("that a module can carry");
}

#[test]
fn an_old_side_gets_the_new_sides_target_and_none_of_its_files() {
    let desk = Desk::default();
    let write_bench = |body: &str| {
        desk.write("benches/a.rs", format!("#![feature(test)]\nextern crate test;\n#[bench] fn a(b: &mut test::Bencher) {{ b.iter(|| {body}) }}"))
    };
    desk.write("Cargo.toml", "[package]\nname = 'probe'\nversion = '0.1.0'\n[workspace]");
    desk.write("src/lib.rs", "");
    write_bench("1");
    desk.commit_all(".");
    write_bench(&format!("std::fs::read({:?}).unwrap()", desk.write("data", "1").canonicalize().unwrap()));
    let summary = desk.run("run . --against HEAD --on node --test --format json").exits(0).json();
    assert_eq!(result(&summary, "a [HEAD]", "node")["error"], Value::Null);
    assert_eq!(result(&summary, "a [now]", "node")["wasm_target"], "wasm32-wasip1");

    desk.commit_all(".");
    desk.run("run . --against HEAD --on node --test").refuses("data from the working tree");
}
