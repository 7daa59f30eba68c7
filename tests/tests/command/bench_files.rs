//! A JavaScript bench file's whole life, and what becomes of one that is unusual or broken.

use crate::BRIEF;
use serde_json::Value;
use tickbench_tests::command::{Desk, error, finish, result};
use tickbench_tests::page::wait_until;

const TINYBENCH: &str = "import { Bench } from 'tinybench'; import fs from 'node:fs';";

fn names<'a>(summary: &'a Value, target: &str) -> Vec<&'a str> {
    let results = summary["results"].as_array().unwrap().iter().filter(|result| result["target"] == target);
    results.map(|result| result["name"].as_str().unwrap()).filter(|name| *name != "empty loop").collect()
}

#[test]
fn each_harness_runs_in_a_browser_without_being_installed() {
    let desk = Desk::default();
    desk.copy_fixture("bench-files", ".");
    let files = [
        ("vitest.bench.ts", "kind 1/set up, kind 1/waits, kind 1/fails, newer/a, newer/b"),
        ("tinybench.mjs", "size 1/pops, size 2/pops"),
        ("mitata.mjs", "loops, fresh, loops, fresh"),
        ("benchmark.cjs", "text/splits, text/deferred"),
        ("deno_bench.ts", "alone, pair/first, pair/marked"),
    ];
    for (file, expected) in files {
        let summary = desk.run(&format!("run {file} --on chromium -f 1 -i 2 -wi 1 --format json")).json();
        assert_eq!(names(&summary, "chromium").join(", "), expected);
        for name in names(&summary, "chromium") {
            let cause = if name.ends_with("fails") { "lib.ts:4: Error: unsound" } else { "" };
            assert_eq!(error(&summary, name, "chromium"), cause, "{name}");
        }
    }
}

#[test]
fn what_is_not_understood_or_not_installed_fails_its_case_by_name() {
    let desk = Desk::default();
    desk.write(
        "a.bench.mjs",
        "import { bench, expect } from 'vitest'; bench('plain', () => 1); bench('asserts', () => expect(1).toBe(1));",
    );
    desk.write(
        "b.bench.mjs",
        format!("{TINYBENCH} await new Bench().add('odd', () => 1, {{ twice: true }}).run();"),
    );
    let summary = desk.run("run . --on node --test --format json").exits(1).json();
    assert_eq!(error(&summary, "plain", "node"), "");
    assert!(error(&summary, "asserts", "node").contains("npm install --save-dev vitest"));
    assert!(error(&summary, "odd", "node").contains("\"twice\""));
}

#[test]
fn a_file_that_cannot_be_read_fails_alone_and_unusual_ones_run() {
    let (desk, file) = (Desk::default(), |name: &str| {
        format!("import {{ bench, run }} from 'mitata';\nbench('{name}', () => 1);\nawait run();\n")
    });
    desk.write("UP.BENCH.TS", file("upper"));
    desk.write("marked.bench.mjs", format!("\u{feff}#!/usr/bin/env node\r\n{}", file("marked")));
    desk.write("tags.bench.jsx", format!("const React = {{ createElement() {{}} }}; <p />;{}", file("tags")));
    desk.write("syntax.bench.ts", format!("{}const a: = 1;", file("never")));
    desk.write("latin.bench.js", [file("never").as_bytes(), b"// caf\xe9"].concat());
    let summary = desk.run("run . --on node --test --format json").exits(1).json();
    assert_eq!(["upper", "marked", "tags"].map(|name| error(&summary, name, "node")), [""; 3]);
    for cause in ["syntax.bench.ts:4: Unexpected", "latin.bench.js:4: this is not UTF-8"] {
        assert!(summary.to_string().contains(cause), "{summary:#}");
    }
}

#[test]
fn a_case_may_load_a_module_afresh_or_give_its_own_time() {
    let desk = Desk::default();
    desk.write("counted.cjs", "globalThis.loads += 1;");
    desk.write(
        "s.cjs",
        "globalThis.loads = 0; const [{ Bench }, path] = [require('tinybench'), require.resolve('./counted.cjs')];
         const cold = () => { const before = loads; delete require.cache[path]; require(path); if (loads === before) throw 'cached'; };
         new Bench().add('cold', cold).add('own', () => ({ overriddenDuration: 3 })).run();",
    );
    let summary = desk.run(&format!("run s.cjs {BRIEF}")).exits(0).json();
    assert!((result(&summary, "own", "node")["ns_per_op"]["estimate"].as_f64().unwrap() - 3e6).abs() < 1.0);
}

#[test]
fn rivals_that_need_one_port_or_file_take_turns() {
    let desk = Desk::default();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let listening = format!(
        "import net from 'node:net'; const server = net.createServer();
         await new Promise((resolve) => server.listen({port}, '127.0.0.1', resolve));
         await new Bench().add('a', () => 1).add('b', () => 2).run(); server.close();"
    );
    let writing = "const bench = new Bench();
        for (const name of ['a', 'b']) {
          const check = () => { if (fs.readFileSync('data', 'utf8') !== name) throw 'it is the rival\\'s'; };
          bench.add(name, check, { beforeAll: () => fs.writeFileSync('data', name) });
        }
        await bench.run();";
    for program in [&listening, writing] {
        desk.write("s.mjs", format!("{TINYBENCH} {program}"));
        let summary = desk.run(&format!("run s.mjs {BRIEF}")).exits(0).json();
        assert!(summary["comparisons"][0]["ratio"]["low"].is_number(), "{summary:#}");
    }
}

#[test]
#[cfg(unix)]
fn teardown_runs_after_ctrl_c() {
    let desk = Desk::default();
    let program = "const own = fs.mkdtempSync('store-'); let calls = 0;
        await new Bench().add('a', () => ++calls === 1000 && fs.writeFileSync('is-running', '')).run();
        fs.rmSync(own, { recursive: true });";
    desk.write("s.mjs", format!("{TINYBENCH} {program}"));
    let mut child =
        desk.command("run s.mjs -f 1 -i 100000").stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_until("the case to run", || desk.path().join("is-running").exists());
    finish(std::process::Command::new("kill").args(["-INT", &child.id().to_string()])).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(desk.path().read_dir().unwrap().count(), 2, "a folder was left behind");
}

#[test]
fn a_call_that_takes_too_long_names_the_setting() {
    let desk = Desk::default();
    desk.write("s.mjs", format!("{TINYBENCH} await new Bench().add('a', () => {{ for (;;); }}).run();"));
    let summary = desk.run("run s.mjs --timeout 3s --format json").exits(1).json();
    assert!(error(&summary, "a", "node").contains("--timeout"), "{summary:#}");
}
