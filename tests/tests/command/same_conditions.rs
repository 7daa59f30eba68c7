//! The harness gives rivals the same input, and leaves the timed code as it is.

use crate::BRIEF;
use serde_json::Value;
use tickbench_tests::command::{Desk, result};

/// For each round, each case's answer.
fn answers(desk: &Desk) -> Vec<Vec<String>> {
    let record: Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    let of_round = |round: &Value| {
        let forks = round["forks"].as_array().unwrap().iter();
        forks.filter_map(|fork| fork["answer"]["preview"].as_str().map(str::to_owned)).collect()
    };
    record["rounds"].as_array().unwrap().iter().map(of_round).collect()
}

#[track_caller]
fn assert_alike_within_rounds_only(rounds: &[Vec<String>]) {
    assert!(rounds.iter().all(|answers| answers.len() == 2 && answers[0] == answers[1]), "{rounds:?}");
    assert_ne!(rounds.first(), rounds.last());
}

#[test]
fn javascript_setups_draw_the_same_numbers_and_timed_code_has_the_engines_own() {
    let desk = Desk::default();
    // Node's own `getRandomValues` is written in JavaScript, but unlike a wrapper it declares its parameter.
    let code = "if (!`${Math.random}`.includes(\"random() { [native code] }\")) throw 1; \
                if (crypto.getRandomValues.length !== 1) throw 2; return drawn;";
    desk.write(
        "s.toml",
        format!(
            "setup = 'const drawn = [Math.random(), crypto.getRandomValues(new Uint32Array(1))[0]];'\n\
             case = [{{ name = 'a', code = '{code}' }}, {{ name = 'b', code = '{code}' }}]"
        ),
    );
    desk.run(&format!("run s.toml --on node,chromium --out r.json {BRIEF}")).exits(0);
    assert_alike_within_rounds_only(&answers(&desk));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn native_setups_draw_the_same_numbers_on_a_settled_heap_and_no_timed_fork_counts_allocations() {
    let desk = Desk::default();
    // A heap that gives its memory back has to fault these pages in again for every call.
    let code = "black_box([0; 8].map(|_| vec![1_u8; 100_000])); drawn";
    desk.write(
        "s.toml",
        format!(
            "language = 'rust'\nsetup = 'let drawn = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 1);'\n\
             case = [{{ name = 'a', code = '{code}' }}, {{ name = 'b', code = '{code}' }}]"
        ),
    );
    let counted =
        desk.run(&format!("run s.toml --counters --allocations --out r.json {BRIEF}")).exits(0).json();
    assert_alike_within_rounds_only(&answers(&desk));
    let line = result(&counted, "a", "native");
    assert!(line["events"]["page-faults"]["estimate"].as_f64().unwrap() < 1.0, "{line}");
    assert_eq!(line["allocated_bytes_per_op"], 800_000.0);

    // A link made without the setting has only the build that is timed.
    let link = desk.run("link s.toml").exits(0).stdout;
    let uncounted = desk.run(&format!("run {} --allocations {BRIEF}", link.trim())).exits(0).json();
    assert!(result(&uncounted, "a", "chromium")["allocations_per_op"].is_null());
}

#[test]
fn the_course_counts_allocations_in_its_second_build() {
    let line = format!("run --filter ^join/copying -p count=10 --on native,node,chromium {BRIEF}");
    let summary = Desk::default().run(&line).exits(0).json();
    for target in ["native", "node", "chromium"] {
        assert!(result(&summary, "join/copying", target)["allocations_per_op"].as_f64().unwrap() >= 10.0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_timed_call_starts_has_every_core() {
    let (desk, cores) = (Desk::default(), std::thread::available_parallelism().unwrap());
    let code = format!("if (execFileSync(\"nproc\") < {cores}) throw \"pinned\";");
    desk.write(
        "s.toml",
        format!(
            "setup = 'import {{ execFileSync }} from \"node:child_process\";'\n\
             case = [{{ name = 'a', code = '{code}' }}, {{ name = 'b', code = '{code}' }}]"
        ),
    );
    desk.run("run s.toml --on node,deno,bun -f 1 -wi 1 -i 5 -bs 1").exits(0);
}

#[test]
fn a_slow_benchmark_is_still_run_on_the_way_to_one_that_needs_it() {
    let desk = Desk::default();
    desk.write(
        "a.bench.mjs",
        "import { bench, run } from 'mitata';
         let isFilled = false;
         bench('fills', async () => { await new Promise((done) => setTimeout(done, 400)); isFilled = true; });
         bench('reads', () => { if (!isFilled) throw 'empty'; });
         await run();",
    );
    let summary =
        desk.run("run a.bench.mjs --on node --filter reads -f 3 -wi 1 -i 2 --format json").exits(0).json();
    assert_eq!(result(&summary, "reads", "node")["forks"], 3);
}

#[test]
fn setups_whose_children_write_one_file_do_not_run_side_by_side() {
    let desk = Desk::default();
    let case = |name: &str| {
        format!(
            "[[case]]\nname = '{name}'\ncode = 'return 1;'\nsetup = \'\'\'
             import {{ execSync }} from 'node:child_process';
             if (String(execSync('echo {name} > shared; sleep 0.1; cat shared')).trim() !== '{name}') execSync('touch mixed');\'\'\'\n"
        )
    };
    desk.write("s.toml", case("one") + &case("other"));
    desk.run("run s.toml --on node -f 3 -wi 1 -i 1").exits(0);
    assert!(!desk.path().join("mixed").exists());
}
