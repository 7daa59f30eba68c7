mod bundles;
mod projects;

use crate::BRIEF;
use tickbench_tests::command::{Desk, error, result};

fn snippet(head: &str, cases: &[(&str, &str)]) -> String {
    cases.iter().fold(head.to_owned(), |text, (name, code)| {
        format!("{text}\n[[case]]\nname = '{name}'\ncode = '''{code}'''")
    })
}

#[test]
fn a_snippet_imports_files_packages_and_wasm_and_its_link_needs_none_of_them() {
    let desk = Desk::default();
    desk.write(
        "node_modules/old/index.js",
        "module.exports = globalThis.coverage ? require('./not-shipped') : { twice: (x) => 2 * x };",
    );
    desk.write(
        "lib.ts",
        "export interface Shape { a: 1 }\nexport const fail = (): never => {\n  throw new Error('here');\n};",
    );
    let module = r#"(module (import "./sum_bg.js" "one" (func (result i32))) (func (export "next") (param i32) (result i32) local.get 0 call 0 i32.add))"#;
    desk.write("pkg/sum_bg.wasm", tickbench_wasmtext::assemble(module).unwrap());
    desk.write("pkg/sum_bg.js", "export const one = () => 1;");
    desk.write("pkg/sum.js", "import * as wasm from './sum_bg.wasm'; export const next = wasm.next;");
    desk.write("pkg/package.json", r#"{ "main": "sum.js" }"#);
    let head = "language = 'ts'\nsetup = '''\nimport { twice } from 'old';\nimport { fail, Shape } from './lib.ts';\nimport * as pkg from './pkg';\nconst n: number = 1;'''";
    let cases = [
        ("package", "return twice(n as number);"),
        ("wasm", "return pkg.next(n);"),
        ("fails", "type A = Shape;\nfail()"),
    ];
    desk.write("s.toml", snippet(head, &cases));
    let summary =
        desk.run(&format!("run s.toml --on node,deno,bun,chromium,firefox {BRIEF}")).exits(1).json();
    for target in ["node", "deno", "bun", "chromium", "firefox"] {
        assert!(
            error(&summary, "wasm", target).is_empty()
                && !result(&summary, "wasm", target)["warnings"].to_string().contains("differ"),
            "{}",
            result(&summary, "wasm", target)
        );
        assert!(
            error(&summary, "fails", target).ends_with("Error: here"),
            "{}",
            error(&summary, "fails", target)
        );
    }
    assert_eq!(error(&summary, "fails", "node"), "line 2: lib.ts:3: Error: here");

    let (link, elsewhere) = (desk.run("link s.toml").exits(0).stdout, Desk::default());
    elsewhere.run(&format!("run {} --test --exclude fails", link.trim())).exits(0);
    elsewhere.run(&format!("run {} --on node", link.trim())).refuses("runs with your rights");
    elsewhere.run(&format!("run {} --on node --trust --test --exclude fails", link.trim())).exits(0);

    desk.write("s.toml", snippet(&head.replace("'old'", "'absent'"), &cases));
    desk.run("run s.toml").refuses("setup line 1: Could not resolve \"absent\"");
}

#[test]
fn built_ins_rust_and_wat_run_in_runtimes() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        snippet("setup = 'import { join } from \"node:path\";'", &[("a", "join('a', 'b')")]),
    );
    let summary = desk.run("run s.toml --on node,deno,bun,chromium --test --format json").exits(1).json();
    assert_eq!(["node", "deno", "bun"].map(|target| error(&summary, "a", target)), [""; 3]);
    assert!(error(&summary, "a", "chromium").contains("--on node"));
    desk.run("run --filter ^dead/ --on node,deno,bun --test").exits(0);
    desk.run("run @crates/course/lessons/snippets/4-javascript-or-wat.toml --on node,deno,bun --test")
        .exits(0);
}

#[test]
fn each_call_gets_its_own_input_and_changed_state_is_named() {
    let desk = Desk::default();
    let head = "setup = 'const sorted = [3, 1, 2], jobs = [1, 2, 3], holder = { log: [] }, ring = [1, 2, 3], out = [0, 0];'";
    let cases = [
        ("sorts", "sorted.sort()"),
        ("drains", "jobs.pop()"),
        ("grows", "holder.log.push(0)"),
        ("rotates", "ring.push(ring.shift())"),
        ("fills", "out[0] = out[1] = jobs.length"),
        ("fresh", "if (input[0] !== 3) throw 'used'; input.sort()"),
    ];
    desk.write("s.toml", snippet(head, &cases) + "\neach = 'sorted.slice()'");
    let summary = desk.run("run s.toml --on node -f 2 -i 3 -wi 1 -bs 100 --format json").exits(0).json();
    let is_warned = cases
        .map(|(name, _)| result(&summary, name, "node")["warnings"].to_string().contains("state-changes"));
    assert_eq!(is_warned, [true, true, true, false, false, false]);
}

#[test]
fn dropped_promises_and_output_are_reported() {
    let desk = Desk::default();
    let head = "setup = 'console.log(\"ready\"); const later = async (text) => JSON.parse(await text);'";
    let cases = [
        ("awaits", "await later('1')"),
        ("drops", "later('1');"),
        ("rejects", "later('{'); return 1;"),
        ("prints", "console.log('called', [1])"),
    ];
    desk.write("s.toml", snippet(head, &cases));
    let summary = desk.run(&format!("run s.toml --on node,chromium --out r.json {BRIEF}")).exits(1).json();
    for target in ["node", "chromium"] {
        assert_eq!(
            ["awaits", "drops"].map(|name| result(&summary, name, target)["warnings"]
                .to_string()
                .contains("unfinished-work")),
            [false, true]
        );
        assert!(error(&summary, "rejects", target).contains("in a promise that nothing waits for"));
    }
    let text = desk.run("run s.toml --on node --exclude rejects -f 2 -i 2 -wi 1").exits(0).stdout;
    assert_eq!(["“ready”", "“called [1]”"].map(|printed| text.matches(printed).count()), [1, 1], "{text}");
}

#[test]
fn an_error_points_at_the_users_own_line() {
    let desk = Desk::default();
    let cases = [
        ("twice", "let a = 1;\n{\nlet b;\nlet b;\n}\nreturn a;"),
        ("pattern", "let a = 1;\n\n\n/(/.test(a);\na"),
        ("stray", "let a = 1;\n\n\nbreak;\na"),
        ("text", "let a = 1;\n\n\nif (a) throw `no ${a}`;\na"),
    ];
    desk.write("s.toml", snippet("", &cases));
    let summary = desk.run("run s.toml --on node,bun --test --format json").exits(1).json();
    for (target, (name, _)) in ["node", "bun"].into_iter().flat_map(|target| cases.map(|case| (target, case)))
    {
        assert!(error(&summary, name, target).starts_with("line 4: "), "{}", result(&summary, name, target));
    }
    desk.write("s.toml", snippet("params = { new = 1 }", &cases));
    desk.run("run s.toml").refuses("a keyword of JavaScript");
}

#[test]
fn a_kept_math_random_is_seeded_in_the_setup_and_the_engines_own_where_that_can_be_seeded() {
    let desk = Desk::default();
    let head = "setup = 'const kept = Math.random, drawn = [kept(), Math.random()];'";
    let code =
        "if (!globalThis.Deno && !`${kept}`.includes('native code')) throw 'it is a wrapper'; return drawn;";
    desk.write("s.toml", snippet(head, &[("a", code), ("b", code)]));
    desk.run(&format!("run s.toml --on node,deno,bun --out r.json {BRIEF}")).exits(0);
    let record: serde_json::Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    let mut draws = std::collections::BTreeMap::<String, Vec<&str>>::new();
    for round in record["rounds"].as_array().unwrap() {
        let forks = round["forks"].as_array().unwrap().iter();
        let answers: Vec<&str> = forks.filter_map(|fork| fork["answer"]["preview"].as_str()).collect();
        assert_eq!(answers, [answers[0]; 2]);
        draws.entry(round["target"].to_string()).or_default().push(answers[0]);
    }
    assert!(draws.len() == 3 && draws.values().all(|rounds| rounds.first() != rounds.last()), "{draws:?}");
}

#[test]
fn node_counts_allocated_bytes() {
    let desk = Desk::default();
    desk.write("s.toml", snippet("", &[("none", "return 1"), ("some", "return new Array(1000).fill(0)")]));
    let summary =
        desk.run("run s.toml --on node --allocations -f 1 -i 1 -wi 20 -bs 300 --format json").exits(0).json();
    let [none, some] = ["none", "some"]
        .map(|name| result(&summary, name, "node")["allocated_bytes_per_op"].as_f64().unwrap());
    assert!(none < 100.0 && (4000.0..9000.0).contains(&some), "{none} {some}");
}

#[test]
fn the_dom_is_there_when_asked_for() {
    let desk = Desk::default();
    let cases = [("width", "if (document.querySelector('p').offsetWidth !== 70) throw 'no style'")];
    desk.write("s.toml", snippet("", &cases));
    assert!(
        error(&desk.run("run s.toml --test --format json").exits(1).json(), "width", "chromium")
            .contains("dom = true")
    );
    desk.write("s.toml", snippet("dom = true\nlayout = true\nhtml = '<p style=\"width: 70px\">'", &cases));
    let engines = if cfg!(target_os = "linux") { "chromium,firefox,webkit" } else { "chromium,firefox" };
    desk.run(&format!("run s.toml --on {engines} {BRIEF}")).exits(0);
    desk.run(&format!("run {}", desk.run("link s.toml").exits(0).stdout.trim())).refuses("uses the DOM");
}
