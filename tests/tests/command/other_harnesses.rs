use crate::BRIEF;
use serde_json::Value;
use tickbench_tests::command::{Desk, error, files_below, result};

/// One test, since the workspace takes a minute to build.
#[test]
fn whatever_cargo_bench_runs_runs_unchanged() {
    let desk = Desk::default();
    desk.copy_fixture("their-workspace", "theirs");
    let before = files_below(&desk.path().join("theirs"));
    let ran = desk.run(&format!("run theirs --on native,chromium {BRIEF}")).exits(1);
    assert!(
        ran.stderr.contains("gated is left out, as by cargo: it needs --features extra"),
        "{}",
        ran.stderr
    );
    let summary = ran.json();
    assert_eq!(summary["title"], "their-crate");
    for target in ["native", "chromium"] {
        each_harness_runs(&summary, target);
        each_failure_is_alone(&summary, target);
    }
    assert_eq!(["array", "random"].map(|name| error(&summary, name, "chromium")), ["", ""]);
    // A lower bound holds on any machine.
    assert!(result(&summary, "waits", "chromium")["ns_per_op"]["estimate"].as_f64().unwrap() > 4e6);
    assert!(desk.path().join("dropped").exists() && !desk.path().join("was-run").exists());
    assert_eq!(files_below(&desk.path().join("theirs")), before);

    let again =
        desk.run("run theirs --bench all -p input=100,77 --filter sort --test --format json").exits(0);
    assert!(!again.stderr.contains("Compiling"), "{}", again.stderr);
    let names: Vec<Value> =
        again.json()["results"].as_array().unwrap().iter().map(|result| result["name"].clone()).collect();
    assert_eq!(names, ["sort/by value", "sort/by reference", "sort/large drop"]);
    let printed = "sort/by value (input=10)";
    let listed =
        tickbench_tests::command::finish(desk.command("list theirs --bench all --filter").arg(printed));
    assert_eq!(listed.exits(0).stdout.trim(), printed);

    desk.run("run theirs --bench with_javascript --on chromium,node --test --save-baseline old").exits(0);
    desk.run("run theirs --bench with_javascript --on firefox --test --baseline old").exits(0);
    assert_eq!(desk.run("list theirs --bench gated").exits(0).stdout, "gated\n");
}

#[test]
fn a_crate_may_have_lto_and_an_allocator_of_its_own() {
    let desk = Desk::default();
    let profile = "[profile.bench]\nlto = true\ncodegen-units = 1";
    desk.write("Cargo.toml", format!("[package]\nname = 'whole'\nedition = '2024'\n{profile}"));
    desk.write(
        "src/lib.rs",
        "#![cfg(test)] #![feature(test)] extern crate test;\n\
         #[global_allocator] static OWN: std::alloc::System = std::alloc::System;\n\
         #[bench] fn fills(b: &mut test::Bencher) { b.iter(|| vec![1_u8; 100]) }",
    );
    let summary = desk.run(&format!("run . --allocations {BRIEF}")).exits(0).json();
    assert_eq!(result(&summary, "fills", "native")["allocated_bytes_per_op"], 100.0);
}

fn each_harness_runs(summary: &Value, target: &str) {
    let sound = [
        "all/borrows",
        "by_hand/borrows",
        "from a helper",
        "sort/by value",
        "sort/by reference",
        "sort/large drop",
        "insert",
        "lookup",
        "inside::doubles",
        "sums",
        "collect/VecDeque<usize>",
        "collect/BTreeSet<usize>",
        "zeros",
        "text::shared",
    ];
    for name in sound {
        assert!(
            result(summary, name, target)["ns_per_op"]["low"].is_number(),
            "{}",
            result(summary, name, target)
        );
    }
    for (name, own_ns) in [("custom", 5e3), ("twin", 1e3), ("twin #2", 2e3)] {
        let ns = result(summary, name, target)["ns_per_op"]["estimate"].as_f64().unwrap();
        assert!((ns - own_ns).abs() < 1.0, "{name}: {ns}");
    }
    for (name, rate) in [
        ("sort/by value", "elements_per_s"),
        ("text::upper", "elements_per_s"),
        ("text::upper", "bytes_per_s"),
        ("counts_bytes_afterwards", "bytes_per_s"),
    ] {
        assert!(result(summary, name, target)[rate].is_number(), "{}", result(summary, name, target));
    }
    assert!(!summary.to_string().contains("ignored"));
}

fn each_failure_is_alone(summary: &Value, target: &str) {
    let failures = [
        ("panics", "in its body"),
        ("checks afterwards", "after iter"),
        ("broken", "cannot find function `missing` in this scope (benches/broken.rs:2)"),
        ("other_harness", "none of the harnesses"),
    ];
    for (name, cause) in failures {
        assert!(error(summary, name, target).contains(cause), "{}", result(summary, name, target));
    }
    assert_eq!(error(summary, "reads a file", target), "");
    assert_eq!(error(summary, "needs the lock", target).contains("with the lock held"), target != "native");
}
