use crate::BRIEF;
use serde_json::json;
use tickbench_tests::command::{Desk, finish, result};
use tickbench_tests::page::wait_until;

#[test]
fn the_same_cases_run_on_every_target_and_report_as_they_ran() {
    let desk = Desk::default();
    let summary = desk
        .run(&format!("run --filter ^dead/ --on native,chromium,firefox --out r.json {BRIEF}"))
        .exits(0)
        .json();
    for target in ["native", "chromium", "firefox"] {
        let line = result(&summary, "dead/returned", target);
        let [low, estimate, high] =
            ["low", "estimate", "high"].map(|part| line["ns_per_op"][part].as_f64().unwrap());
        assert!(0.0 < low && low <= estimate && estimate <= high);
        assert_eq!(
            (&line["mode"], &line["params"], &line["error"]),
            (&json!("avgt"), &json!({}), &json!(null))
        );
    }
    assert_eq!(
        [&summary["comparisons"], &summary["target_ratios"]].map(|list| list.as_array().unwrap().len()),
        [9, 8]
    );
    assert_eq!(desk.run("report r.json --format json").exits(0).json(), summary);
    assert!(desk.run("report r.json").stdout.contains("chromium against native"));
}

#[test]
fn each_fault_fails_alone_with_its_message() {
    let summary = Desk::default()
        .run(&format!("run @tests/suites --bench faults --on native,chromium,firefox -to 3s {BRIEF}"))
        .exits(1)
        .json();
    for target in ["native", "chromium", "firefox"] {
        let either = |native, wasm| if target == "native" { native } else { wasm };
        let causes = [
            ("panics", "on purpose"),
            ("hangs", "time-out of 3 s"),
            ("aborts", either("SIGABRT", "trapped")),
            ("overflows", either("overflow", "trapped")),
            ("hoards", either("memory allocation", "out of memory")),
        ];
        for (name, cause) in causes {
            assert!(
                result(&summary, name, target)["error"].as_str().unwrap().contains(cause),
                "{}",
                result(&summary, name, target)
            );
        }
        assert!(
            ["sound", "prints"]
                .iter()
                .all(|name| result(&summary, name, target)["ns_per_op"]["low"].is_number())
        );
        assert_eq!(result(&summary, "native only", target)["error"].is_null(), target == "native");
    }
}

#[test]
fn snippets_run_await_mix_languages_and_point_at_the_users_line() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        r#"setup = """
const { one } = (await WebAssembly.instantiate(wat`(module (func (export "one") (result i32) i32.const 1))`)).instance.exports;
let pending = 0;
const later = () => { if (pending++) throw new Error("overlap"); return new Promise(done => setTimeout(() => done(pending--), 1)); };"""
params = { n = [1], word = ["007"] }
case = [
  { name = "js", code = "return word === '007' ? one() * n : 0; // await" },
  { name = "awaits", code = "return await (later());" },
  { name = "promise", code = "return later();" },
  { name = "wat", language = "wat", code = '(module (import "params" "n" (global i32)) (func (export "bench") (result i32) global.get 0))' },
  { name = "differs", code = "return 2;" },
  { name = "syntax", code = "1;\nlet = = 2;" },
  { name = "throws", code = "1;\n2;\nnull.x;" },
  { name = "bad wat", language = "wat", code = "(module\n(oops))" },
]"#,
    );
    let summary = desk.run(&format!("run s.toml --on chromium,firefox {BRIEF}")).exits(1).json();
    for target in ["chromium", "firefox"] {
        for name in ["js", "awaits", "promise", "wat", "differs"] {
            let line = result(&summary, name, target);
            assert_eq!(
                (&line["error"], line["warnings"].to_string().contains("results-differ")),
                (&json!(null), name == "differs"),
                "{line}"
            );
        }
        for (name, start) in [
            ("syntax", "line 2: SyntaxError"),
            ("throws", "line 3: TypeError"),
            ("bad wat", "line 2, column 2"),
        ] {
            assert!(
                result(&summary, name, target)["error"].as_str().unwrap().starts_with(start),
                "{}",
                result(&summary, name, target)
            );
        }
    }
}

#[test]
fn an_endless_setup_is_blamed_on_the_setup() {
    let desk = Desk::default();
    desk.write("s.toml", "setup = 'for (;;);'\ncase = [{ name = 'a', code = '' }]");
    let summary = desk.run("run s.toml --on firefox -to 1s --format json").exits(1).json();
    assert!(result(&summary, "a", "firefox")["error"].as_str().unwrap().starts_with("setup gave no answer"));
}

#[test]
fn a_snippet_is_compiled_in_the_global_scope_and_nan_is_an_answer() {
    let desk = Desk::default();
    // Under a direct `eval`, the glue's own names would be in sight, and every global would be slow.
    desk.write(
        "s.toml",
        r#"case = [
  { name = "a", code = "if (typeof wasm_bindgen !== 'undefined') throw new Error('in the glue'); return 1.5;" },
  { name = "b", code = "return NaN;" },
]"#,
    );
    let summary = desk.run(&format!("run s.toml --on chromium,firefox {BRIEF}")).exits(0).json();
    assert!(result(&summary, "b", "firefox")["warnings"].to_string().contains("results-differ"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_fork_has_no_thread_of_ours_and_is_stopped_while_its_rival_runs() {
    let summary = Desk::default().run(&format!("run @tests/suites --bench rivals {BRIEF}")).exits(0).json();
    assert_eq!(summary["comparisons"][0]["forks"], 2);
}

#[test]
fn jmh_flags_shape_the_run_on_both_targets() {
    let desk = Desk::default();
    let flags = "-bm all -f 2 -wf 1 -wi 1 -w 1ms -i 3 -r 1ms -tu us -opi 2 -t 2 -p count=10 -e copying -to 30s -prof gc -rf json -rff out.json";
    let summary =
        desk.run(&format!("run --filter ^join/ --on native,chromium --format json {flags}")).exits(0).json();
    let results = summary["results"].as_array().unwrap();
    assert_eq!(
        results.iter().map(|line| line["mode"].as_str().unwrap()).collect::<Vec<_>>(),
        ["avgt", "avgt", "thrpt", "thrpt", "sample", "sample", "ss", "ss"]
    );
    // A string that grows to 20 bytes allocates 8, 16 and 32, and a call is two operations.
    assert!(
        results
            .iter()
            .all(|line| line["threads"] == 2 && line["forks"] == 2 && line["allocated_bytes_per_op"] == 28.0),
        "{summary:#}"
    );
    assert!(results[1]["memory_growth_bytes"].is_number() && results[0]["memory_growth_bytes"].is_null());
    assert!(desk.read("out.json").contains("\"scoreUnit\": \"ops/us\""));
}

#[test]
fn jmh_lists_add_up_and_its_csv_reads_back() {
    let desk = Desk::default();
    let flags = "--filter ^(dead|join)/ -e dead/[b,d],returned,copying -p count=1 -p count=1k -rf csv";
    let summary = desk.run(&format!("run {flags} {BRIEF}")).exits(0).json();
    let counts: Vec<_> =
        summary["results"].as_array().unwrap().iter().map(|line| line["params"]["count"].clone()).collect();
    assert_eq!(counts, ["1", "1000"]);
    assert_eq!(
        desk.run("report jmh-result.csv --format json").exits(0).json()["results"][1]["params"]["count"],
        "1000"
    );
}

#[test]
fn the_generated_code_shows_that_the_square_root_is_gone() {
    let code = Desk::default().run("code --filter ^dead/(discarded|returned)").exits(0).stdout;
    let (left, right): (String, String) = code.lines().filter_map(|line| line.split_once(" |")).unzip();
    assert!(
        left.contains("loop")
            && !left.contains("f64.sqrt")
            && right.contains("f64.sqrt")
            && right.contains("timed_loop"),
        "{code}"
    );
}

#[test]
fn state_is_checked_unless_setting_up_again_would_compile_wasm_again() {
    let desk = Desk::default();
    let wasm = "await WebAssembly.instantiate(wat`(module)`);";
    for (setup, is_checked) in [("const list = [2, 1];", true), (wasm, false)] {
        desk.write("s.toml", format!("setup = '{setup}'\ncase = [{{ name = 'a', code = 'return 1;' }}]"));
        desk.run(&format!("run s.toml --on chromium --out r.json {BRIEF}")).exits(0);
        let record = tickbench_exchange::formats::read_record(&desk.read("r.json")).unwrap();
        assert_eq!(record.rounds[0].forks.iter().any(|fork| !fork.fresh_calls_ns.is_empty()), is_checked);
    }
}

#[test]
fn isolation_refines_the_clock() {
    let desk = Desk::default();
    for (flag, is_isolated, step_ns) in [("", true, 5e3), (" --no-isolation", false, 100e3)] {
        let clock = desk.run(&format!("clock --on chromium --format json{flag}")).exits(0).json()["clocks"]
            [0]
        .clone();
        assert_eq!(
            (&clock["isolated"], (clock["clock"]["step_ns"].as_f64().unwrap() / step_ns).round()),
            (&json!(is_isolated), 1.0)
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_keeps_the_record_and_leaves_nothing_running() {
    let desk = Desk::default();
    let ours = || {
        let is_ours = |entry: &std::fs::DirEntry| {
            std::fs::read_link(entry.path().join("cwd")).is_ok_and(|dir| dir == desk.path())
        };
        std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter(is_ours)
            .map(|entry| std::fs::read(entry.path().join("environ")).unwrap_or_default())
            .collect::<Vec<_>>()
    };
    let mut command = desk.command("run --filter ^dead/ --on firefox,chromium,native -f 1000 --out r.json");
    let mut child = command.env("TMPDIR", desk.path()).stdout(std::process::Stdio::null()).spawn().unwrap();
    // Several native forks at once mean that each browser has had its first round.
    wait_until("a native round", || {
        ours()
            .iter()
            .filter(|variables| String::from_utf8_lossy(variables).contains("TICKBENCH_FORK"))
            .count()
            > 2
    });
    finish(std::process::Command::new("kill").args(["-INT", &child.id().to_string()])).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    wait_until("every process to end", || ours().is_empty());
    assert_eq!(desk.path().read_dir().unwrap().count(), 1, "a profile was left behind");
    let summary = desk.run("report r.json --format json").exits(0).json();
    assert!(
        result(&summary, "dead/returned", "firefox")["ns_per_op"]["estimate"].is_number()
            && summary["notes"][0] == "The run is not complete."
    );
}

#[test]
fn bad_usage_exits_2_and_names_the_cause() {
    let desk = Desk::default();
    desk.write("empty.toml", "title = 'x'");
    let refusals = [
        ("run --filter (", "not a regular expression"),
        ("run --filter nothing-matches", "no case is left"),
        ("run --mode=", "needs a value"),
        ("run -foe true", "JMH's -foe has no counterpart"),
        ("run --out newdir/", "names a folder"),
        ("run -f many", "forks takes a whole number"),
        ("run -p nope=1", "no case has a param"),
        ("run --out no/such/r.json", "cannot write"),
        ("run missing.toml", "cannot read missing.toml"),
        ("run empty.toml", "needs from 1 to"),
        ("run --baseline none", "there is no baseline"),
        ("run @tests/suites/chain.toml --on native", "cannot run natively"),
        ("report https://example.org/#tb1.500.abc", "cut short"),
        ("new .", "not an empty folder"),
    ];
    refusals.into_iter().for_each(|(line, cause)| desk.run(line).refuses(cause));
    finish(desk.command("run --on firefox").env("TICKBENCH_FIREFOX", "no-such-browser"))
        .refuses("TICKBENCH_FIREFOX names");
}
