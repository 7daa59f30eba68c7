//! An answer with no manual: `eval`, a plain module, standard input, `new`, `cargo tickbench`, help and wrong guesses.

use crate::BRIEF;
use serde_json::{Value, json};
use std::process::Command;
use tickbench_tests::command::{Desk, Ran, error, finish, program, result};

const ONE_CALL: &str = "--test --format json";

fn eval(desk: &Desk, flags: &str, typed: &[&str]) -> Ran {
    finish(desk.command(&format!("eval {flags}")).args(typed))
}

fn field_of_each(summary: &Value, field: &str) -> Value {
    summary["results"].as_array().unwrap().iter().map(|result| result[field].clone()).collect()
}

#[test]
fn eval_names_cases_by_their_text_and_its_record_runs_again_from_a_link() {
    let desk = Desk::default();
    let cases = ["{ ...o }", "/a/.test(s)", "-o.n", "-o.n"];
    let typed =
        [&["--setup", "const o = { n };", "--setup", "const s = 'a'.repeat(n);", "--"], &cases[..]].concat();
    let summary = eval(&desk, &format!("-p n=10,100 --out r.json {BRIEF}"), &typed).exits(0).json();
    let names = ["{ ...o }", "/a/.test(s)", "-o.n", "-o.n #4"];
    assert_eq!(field_of_each(&summary, "name"), json!([names, names].concat()));
    assert_eq!(result(&summary, "-o.n", "node")["params"], json!({ "n": "10" }));
    assert_eq!(summary["comparisons"][0]["baseline"], "{ ...o }");
    assert!(desk.run("report r.json --format details").stdout.contains("\n  /a/.test(s) (n=100)"));

    desk.write("r.link", desk.run("link r.json").exits(0).stdout);
    let again =
        Desk::default().run(&format!("run {} --on node --trust {ONE_CALL}", desk.read("r.link").trim()));
    assert_eq!(field_of_each(&again.exits(0).json(), "name"), field_of_each(&summary, "name"));
}

#[test]
fn eval_awaits_and_compares_results_and_no_setup_hides_a_param() {
    let desk = Desk::default();
    let cases = ["--setup", "const f = async (x) => { await 0; return x; }", "f(1)", "f(2)"];
    let text = eval(&desk, &BRIEF.replace("json", "text"), &cases).exits(0).stdout;
    assert!(text.contains("It returned 2, not 1.") && !text.contains("promise"), "{text}");
    let hidden = eval(&desk, "-p n=1,2", &["--setup", "const n = 3", "n + 1"]);
    assert!((hidden.stdout + &hidden.stderr).contains("would hide the param"));
}

#[test]
fn a_test_counts_the_baseline_of_a_split_group_once() {
    let desk = Desk::default();
    desk.write(
        "many.mjs",
        String::from_iter((0..44).map(|number| format!("export const f{number} = () => 1;\n"))),
    );
    let text = desk.run("run many.mjs --test").exits(0).stdout;
    assert!(text.contains("44 passed"), "{text}");
}

#[test]
fn the_headline_opens_with_what_failed() {
    let cases = ["'a'.repeat(n)", "n > 1 ? missing() : 'a'.repeat(n)"];
    let text = eval(&Desk::default(), &format!("-p n=1,2,3 {}", BRIEF.replace("json", "text")), &cases)
        .exits(1)
        .stdout;
    assert!(text.starts_with(&format!("‘{}’ failed at n=2 and n=3.", cases[1])), "{text}");
}

#[test]
fn eval_takes_other_languages_and_falls_back_on_a_browser() {
    let desk = Desk::default();
    let differing = ["--setup", "int a = 6;", "a * 7", "int b = a; b * 8"];
    let summary = eval(&desk, &format!("--language c {BRIEF}"), &differing).exits(0).json();
    assert!(
        result(&summary, "int b = a; b * 8", "native")["warnings"].to_string().contains("results-differ")
    );
    let typescript = ["--each", "[2, 1] as number[]", "if (input[0] !== 2) throw 1; input.sort()"];
    eval(&desk, &format!("--language ts {BRIEF}"), &typescript).exits(0);

    let without = |variables: &[&str], line: &str| {
        let ran = finish(desk.command(line).envs(variables.iter().map(|name| (name, "missing"))));
        field_of_each(&ran.exits(0).json(), "target")[0].clone()
    };
    assert_eq!(without(&["TICKBENCH_NODE"], &format!("eval 1 {ONE_CALL}")), "chromium");
    desk.run("new s.toml").exits(0);
    let browsers = ["TICKBENCH_CHROMIUM", "TICKBENCH_FIREFOX", "TICKBENCH_WEBKIT"];
    assert_eq!(without(&browsers, &format!("run s.toml {ONE_CALL}")), "node");
}

#[test]
fn a_plain_modules_exported_functions_are_rivals_in_the_order_of_its_text() {
    let desk = Desk::default();
    desk.write(
        "two.ts",
        "const wrapped = (f: () => number) => () => f();
         export const size: number = Math.max(1, 2);
         export class Helper {}
         export const made = wrapped(() => size);
         export async function later(n = 3) { await null; return n; }
         export default function () { throw new Error('no'); }",
    );
    let summary = desk.run(&format!("run two.ts {BRIEF}")).exits(1).json();
    assert_eq!(field_of_each(&summary, "name"), json!(["made", "later", "default"]));
    assert!(result(&summary, "later", "node")["warnings"].to_string().contains("results-differ"));
    assert!(error(&summary, "default", "node").contains("two.ts:6"));

    desk.write("old.cjs", "module.exports = { b: () => 1, a: () => 2 };");
    desk.write(
        "page.mjs",
        "export const b = () => canvas, a = 1, c = () => 1; const canvas = new OffscreenCanvas(1, 1);",
    );
    assert_eq!(
        ["old.cjs", "page.mjs"].map(|file| desk.run(&format!("list {file}")).stdout),
        ["b\na\n", "b\nc\n"]
    );

    desk.write("needy.mjs", "export const fine = () => 1; export const parse = (text) => +text;");
    desk.run("run needy.mjs").refuses("\"parse\" needs arguments");
    desk.write("a.bench.mjs", "import { bench, run } from 'mitata'; export const f = (x) => x; bench('own', () => f(1)); await run();");
    assert_eq!(desk.run("list a.bench.mjs").exits(0).stdout, "own\n");
}

#[test]
fn a_new_snippet_runs_from_standard_input_and_replaces_nothing() {
    let desk = Desk::default();
    let piped = |file: &str, line: &str| {
        finish(desk.command(line).stdin(std::fs::File::open(desk.path().join(file)).unwrap()))
    };
    for (language, target) in
        [("ts", "node"), ("wat", "node"), ("rust", "native"), ("c", "native"), ("cpp", "native")]
    {
        desk.run(&format!("new {language}.toml --language {language}")).exits(0);
        let summary =
            piped(&format!("{language}.toml"), &format!("run - --on {target} {ONE_CALL}")).exits(0).json();
        assert_eq!(field_of_each(&summary, "target"), json!(vec![target; 4]));
    }
    desk.write("mine.toml", "1 + 1");
    desk.run("new mine.toml").refuses("already exists");
    piped("mine.toml", "run -").refuses("Bare code goes after tickbench eval");
}

#[test]
fn a_wrong_guess_is_told_what_is_right() {
    let desk = Desk::default();
    desk.write("a.py", "print(1)");
    desk.write("package.json", "{}");
    desk.write("a.mjs", "export const size = 1;");
    for (line, cause) in [
        ("run a.py", "cannot run this kind of file. It runs:"),
        ("run package.json", "cannot run this kind of file"),
        ("run a.mjs", "exports no function"),
        ("run f(1)", "tickbench eval 'f(1)'"),
        ("run -e f(1)", "tickbench eval 'f(1)'"),
        ("f(1) g(1)", "tickbench eval 'f(1)' 'g(1)'"),
        ("a.mjs", "tickbench run a.mjs"),
        ("eval a.mjs", "tickbench run a.mjs"),
        ("eval n+1 -p n=1,000", "commas separate values"),
        ("new b.js", "name it b.toml"),
        ("eval ()=>f()", "only a function or a name"),
        ("eval f", "only a function or a name"),
        ("eval f() --prepare g()", "Here, --each"),
        ("eval f() --language rust --each g()", "b.iter_batched"),
        ("eval -", "tickbench run -"),
    ] {
        desk.run(line).refuses(cause);
    }
    assert!(desk.run("eval Vec::new() --test").exits(1).stderr.contains("--language"));
}

#[test]
fn short_help_fits_one_screen_and_opens_with_examples() {
    let desk = Desk::default();
    let help = |line: &str| finish(desk.command(line).env("COLUMNS", "80")).exits(0).stdout;
    for line in ["-h", "eval -h", "run -h", "profile -h"] {
        let text = help(line);
        let fits = text.lines().count() <= 40 && text.lines().all(|line| line.chars().count() <= 80);
        assert!(fits && text.starts_with("Examples:") && !text.contains("--warmup-forks"), "{text}");
    }
    assert!(["run --help", "eval --help"].iter().all(|line| help(line).contains("[JMH: -wf]")));
}

#[test]
fn text_fits_the_width_loses_no_figure_and_has_colour_only_where_it_is_wanted() {
    let desk = Desk::default();
    let report = |variables: &[(&str, &str)]| {
        let mut command = desk.command("report @tests/fixtures/v1/record.json --format details");
        command.env_remove("COLUMNS").env_remove("CLICOLOR_FORCE").envs(variables.iter().copied());
        finish(&mut command).exits(0).stdout
    };
    let figures = |text: &str| {
        let words = text.split_whitespace().filter(|word| word.starts_with(char::is_numeric));
        words.map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    let piped = report(&[]);
    assert!(!piped.contains(['\x1b', '`']) && piped.contains('━'), "{piped}");
    assert_eq!(piped.matches("It returns something else").count(), 1, "{piped}");
    for columns in [50, 80, 120] {
        let text = report(&[("COLUMNS", &columns.to_string())]);
        assert!(text.lines().all(|line| line.chars().count() <= columns), "{text}");
        assert_eq!(figures(&text), figures(&piped));
    }
    assert!(report(&[("CLICOLOR_FORCE", "1")]).contains("\x1b[1mconstant\x1b[0m is faster"));
}

#[test]
fn a_long_run_tells_a_pipe_how_far_it_is() {
    // Each fork waits in its setup, so the run outlasts the first silence on any machine.
    let typed = ["--setup", "await new Promise((done) => setTimeout(done, 1100));", "Date.now()"];
    let said = eval(&Desk::default(), "-f 4 -i 2 -wi 1 --no-check-state", &typed).exits(0).stderr;
    assert!(said.contains(" s left on node; Date.now(): ") && !said.contains('\x1b'), "{said}");
}

#[test]
fn cargo_tickbench_hands_this_crate_to_the_command_beside_it() {
    let desk = Desk::default();
    let cargo_tickbench = |dir: &str| {
        let mut command = Command::new(program().with_file_name("cargo-tickbench"));
        finish(command.current_dir(desk.path().join(dir)).args(["tickbench", "--baseline", "none"]))
    };
    cargo_tickbench("").refuses("there is no Cargo.toml");
    desk.run("new mine").exits(0);
    cargo_tickbench("mine/src").refuses("mine/.tickbench-baselines");
}
