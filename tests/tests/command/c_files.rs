//! People's own headers and sources, and files for Google Benchmark.

use crate::BRIEF;
use serde_json::Value;
use std::collections::BTreeSet;
use std::process::Command;
use tickbench_tests::command::{Desk, error, finish, result};
use tickbench_tests::in_workspace;

/// As the real library names a case, without the names of its arguments and without its options.
fn bare_name(name: &str) -> String {
    let is_option = |part: &&str| part.ends_with("_time") || part.starts_with("iterations:");
    let parts = name.split('/').filter(|part| !is_option(part)).map(|part| part.rsplit(':').next().unwrap());
    parts.collect::<Vec<_>>().join("/")
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_sees_the_same_as_under_the_real_library() {
    let (desk, file) = (Desk::default(), "tests/fixtures/conformance/google/traced.cc");
    let real_program = desk.path().join("real");
    finish(Command::new("c++").arg(in_workspace(file)).arg("-lbenchmark").arg("-o").arg(&real_program))
        .exits(0);
    let real =
        finish(Command::new(real_program).args(["--benchmark_format=json", "--benchmark_min_time=0.001"]))
            .json();
    let real = real["benchmarks"].as_array().unwrap();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let seen = |case: &Value| {
        (bare_name(&text(&case["name"])), text(&case["label"]) + &text(&case["error_message"]))
    };
    let expected: BTreeSet<(String, String)> = real.iter().map(seen).collect();
    assert!(expected.len() > 35);

    let summary =
        desk.run(&format!("run @{file} --on native,node -f 1 -i 2 -wi 1 --format json")).exits(1).json();
    for target in ["native", "node"] {
        let ours = |line: &Value| {
            let arguments: String = line["params"]
                .as_object()
                .unwrap()
                .values()
                .map(|value| format!("/{}", text(value)))
                .collect();
            let remark = text(&line["remarks"][0]);
            let label = remark.strip_prefix("its label is ").and_then(|rest| rest.strip_suffix('.'));
            (text(&line["name"]) + &arguments, label.map_or(text(&line["error"]), String::from))
        };
        let lines = summary["results"].as_array().unwrap().iter().filter(|line| line["target"] == target);
        assert_eq!(lines.map(ours).collect::<BTreeSet<_>>(), expected, "{target}");

        let (manual, theirs) =
            (result(&summary, "Manual", target), real.iter().find(|case| case["label"] == "manual").unwrap());
        for (ours, name) in [
            (&manual["ns_per_op"]["estimate"], "real_time"),
            (&manual["bytes_per_s"], "bytes_per_second"),
            (&manual["elements_per_s"], "items_per_second"),
            (&manual["counters"]["plain"], "plain"),
            (&manual["counters"]["each"], "each"),
            (&manual["counters"]["rate/s"], "rate"),
        ] {
            assert!(
                (ours.as_f64().unwrap() / theirs[name].as_f64().unwrap() - 1.0).abs() < 1e-3,
                "{name}: {manual}"
            );
        }
    }
}

const BENCH: &str = r#"#include "../src/twice.h"
#include <stdexcept>
static void Calls(benchmark::State &state) {
  thread_local std::string has_destructor = "kept";
  std::vector<int> not_counted(5);
  if (twice(state.range(0)) != SCALE * state.range(0)) state.SkipWithError("wrong");
  for (auto _ : state) benchmark::DoNotOptimize(std::vector<char>(state.range(0)).data());
}
BENCHMARK(Calls)->Arg(100);
static void Throws(benchmark::State &) { throw std::runtime_error("thrown"); }
BENCHMARK(Throws);
BENCHMARK(Calls)->Name("Threaded")->Arg(1)->Threads(2);
"#;

fn project() -> Desk {
    let desk = Desk::default();
    desk.write("bench/b.cc", BENCH);
    desk.write("src/twice.h", "#pragma once\n#ifdef __cplusplus\nextern \"C\"\n#endif\nint twice(int);\n#if 0\n#include \"secret.h\"\n#endif");
    desk.write(
        "src/twice.c",
        b"// Gr\xF6\xDFe\r\n#include <twice.h>\r\nint twice(int class) { return 2 * class; }\r\n",
    );
    desk.write("src/secret.h", "CANARY");
    desk
}

#[test]
fn a_file_runs_with_its_sources_counts_its_loops_allocations_and_travels_with_what_was_read() {
    let (desk, suite) = (project(), "bench/b.cc src/twice.c -I src -D SCALE=2");
    let summary = desk.run(&format!("run {suite} --on native,node --allocations {BRIEF}")).exits(1).json();
    for (target, cause) in [("native", "thrown"), ("node", "threw an exception")] {
        let calls = result(&summary, "Calls", target);
        assert_eq!(
            [&calls["allocations_per_op"], &calls["allocated_bytes_per_op"]].map(Value::as_f64),
            [Some(1.0), Some(100.0)],
            "{calls}"
        );
        assert!(error(&summary, "Throws", target).contains(cause), "{summary}");
        assert!(error(&summary, "Threaded", target).contains("Threads(2)"));
    }

    let (link, elsewhere) = (desk.run(&format!("link {suite}")).exits(0), Desk::default());
    assert!(
        link.stderr.contains("src/twice.h")
            && link.stderr.contains("src/twice.c")
            && !link.stderr.contains("secret"),
        "{}",
        link.stderr
    );
    elsewhere.write("b.link", link.stdout);
    elsewhere.run("run b.link --filter Calls -p arg=7 --test --on chromium").exits(0);
    elsewhere.run("run b.link --filter Calls --test --on native --trust").exits(0);
}

#[test]
fn a_fault_is_shown_in_the_users_file_and_no_header_from_outside_is_carried() {
    let desk = project();
    desk.run("run bench/b.cc -D SCALE=2").refuses("add it to the sources\nb.cc, line 6:");
    desk.run("run bench/b.cc src/twice.c -D SCALE=2").refuses("../src/twice.c, line 2:");
    desk.run("run src/twice.c").refuses("it has no benchmarks");
    desk.run("run bench/b.cc -I none").refuses("there is no folder");
    desk.write(
        "bench/s.toml",
        "language = 'c'\nsetup = '#include \"../src/secret.h\"'\ncase = [{ code = 'return N;' }]",
    );
    desk.write("src/secret.h", "enum { N = FROM_FLAGS };");
    finish(desk.command("run bench/s.toml --test").env("CFLAGS", "-DFROM_FLAGS=1")).exits(0);
    desk.run("link bench/s.toml -D FROM_FLAGS").refuses("../src/secret.h, which lies outside");
    desk.run("link bench/s.toml -D FROM_FLAGS -I src").exits(0);
}

#[test]
fn each_revision_gets_its_own_headers_and_code_layouts() {
    let desk = Desk::default();
    desk.write("b.cc", "#include <n.h>\nvoid F(benchmark::State &s) { for (auto _ : s) s.SetIterationTime(N * 1e-4); }\nBENCHMARK(F)->UseManualTime();");
    desk.write("include/n.h", "#define N 1");
    desk.commit_all(".");
    desk.write("include/n.h", "#define N 3");
    let ran = desk.run(&format!("run b.cc -I include --against HEAD {BRIEF}")).exits(0);
    assert!(!cfg!(target_os = "linux") || !ran.stderr.contains("only one code layout"), "{}", ran.stderr);
    assert_eq!(ran.json()["comparisons"][0]["ratio"]["estimate"].as_f64().map(f64::round), Some(3.0));
    finish(desk.command("run b.cc --against HEAD").env("CXXFLAGS", "-Iinclude"))
        .refuses("from the working tree");
}

#[test]
fn a_main_gets_its_arguments_and_no_case_is_dropped_or_left_untimed() {
    let desk = Desk::default();
    desk.write(
        "b.cc",
        r#"void F(benchmark::State &state) { for (auto _ : state) {} }
        BENCHMARK(F)->Name("Manual")->UseManualTime();
        BENCHMARK(F)->Name("Pairs")->Args({1, 2})->Args({3, 4});
        int main(int count, char **words) {
          if (count != 3) exit(1);
          benchmark::RegisterBenchmark(words[2], F);
          benchmark::RunSpecifiedBenchmarks();
        }"#,
    );
    desk.run("list b.cc").refuses("TICKBENCH_ARGUMENTS");
    let run = |flags: &str| {
        finish(desk.command(&format!("run b.cc --test {flags}")).arg("-DTICKBENCH_ARGUMENTS=one two"))
    };
    let summary = run("--format json").exits(1).json();
    assert!(result(&summary, "two", "native")["error"].is_null());
    assert!(error(&summary, "Manual", "native").contains("never calls SetIterationTime"));
    run("-p arg0=5").refuses("no case has those values");
}

#[test]
fn a_stored_link_of_a_benchmark_file_still_runs() {
    let summary = Desk::default()
        .run(&format!("run @tests/fixtures/registered-1.link --on node --trust {BRIEF}"))
        .exits(0)
        .json();
    assert!(result(&summary, "Sum", "node")["elements_per_s"].is_number(), "{summary}");
}
