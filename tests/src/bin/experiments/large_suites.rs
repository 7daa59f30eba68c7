//! How long a suite of many cases takes, once it is built.

use crate::everyday::{JAVASCRIPT_BODIES, javascript};
use crate::{Options, header};
use std::process::Command;
use std::time::Instant;
use tickbench_suites::everyday::NAMES;
use tickbench_tests::command::{Desk, finish};
use tickbench_tests::in_workspace;

const NATIVE_CASES: usize = 100;
const TESTED_CASES: usize = 2_000;

fn seconds_of(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64()
}

/// The everyday bodies under criterion, each case with its own amount of work, in groups of the given size.
fn criterion_suite(desk: &Desk, group_size: usize) {
    let bodies =
        std::fs::read_to_string(in_workspace("tests/suites/src/everyday.rs")).expect("it is committed");
    desk.write("src/lib.rs", bodies);
    desk.write(
        "Cargo.toml",
        "[package]\nname = 'sample'\nversion = '1.0.0'\nedition = '2024'\n[dev-dependencies]\ncriterion = '0.8'\n\
         [[bench]]\nname = 'all'\nharness = false",
    );
    let group = |group: usize| {
        let case = |case: usize| {
            let (body, units) = (NAMES[group % NAMES.len()], 10 + 5 * case + group / NAMES.len());
            format!(
                "g.bench_function(\"{case}\", |b| {{ let mut w = sample::work_of({body:?}); b.iter(|| w({units})) }});"
            )
        };
        format!(
            "let mut g = c.benchmark_group(\"{group}\"); {} g.finish();\n",
            (0..group_size).map(case).collect::<String>()
        )
    };
    let groups: String = (0..NATIVE_CASES / group_size).map(group).collect();
    desk.write(
        "benches/all.rs",
        format!("fn all(c: &mut criterion::Criterion) {{ {groups} }}\ncriterion::criterion_group!(b, all);\ncriterion::criterion_main!(b);"),
    );
}

pub fn large_suites(options: &Options) {
    header("Suite | Time");
    let desk = Desk::default();
    for (name, group_size) in
        [("alone", 1), ("in groups of 4", 4)].into_iter().filter(|_| !options.named(&["native"]).is_empty())
    {
        criterion_suite(&desk, group_size);
        desk.run("run . --on native --test").exits(0);
        let seconds = seconds_of(|| drop(desk.run("run . --on native").exits(0)));
        println!("| {NATIVE_CASES} native cases, {name} | {seconds:.1} s |");
    }
    if !options.named(&["criterion"]).is_empty() {
        criterion_suite(&desk, 4);
        let bench = |arguments: &[&str]| {
            drop(
                finish(
                    Command::new("cargo")
                        .current_dir(desk.path())
                        .args(["bench", "--bench", "all"])
                        .args(arguments),
                )
                .exits(0),
            )
        };
        bench(&["--no-run"]);
        println!("| The same under criterion | {:.0} s |", seconds_of(|| bench(&[])));
    }
    if !options.named(&["vitest"]).is_empty() {
        finish(Command::new("npm").args(["install", "vitest@4", "--prefix"]).arg(desk.path())).exits(0);
        let pair = |body: &&str| {
            format!(
                "describe('{body}', () => {{ const work = workOf('{body}');
                bench('a', () => work(counts[0])); bench('b', () => work(counts[1])); }});\n"
            )
        };
        let pairs: String = JAVASCRIPT_BODIES[..10].iter().map(pair).collect();
        let imports = "import { bench, describe } from 'vitest';";
        desk.write(
            "pairs.bench.js",
            format!("{imports}{}const counts = Int32Array.of(20, 24);{pairs}", javascript()),
        );
        println!(
            "| A vitest file of 10 pairs | {:.0} s |",
            seconds_of(|| drop(desk.run("run pairs.bench.js").exits(0)))
        );
    }
    if !options.named(&["sweep"]).is_empty() {
        let seconds =
            seconds_of(|| drop(desk.run("run @tests/suites/sweep.toml --on node,chromium,firefox").exits(0)));
        println!("| A pair at five sizes, on three engines | {seconds:.0} s |");
    }
    if !options.named(&["node"]).is_empty() {
        finish(
            Command::new("npm").args(["install", "--no-save", "tinybench@6", "--prefix"]).arg(desk.path()),
        )
        .exits(0);
        let file = format!(
            "import {{ Bench }} from 'tinybench'; const bench = new Bench();
            for (let i = 0; i < {TESTED_CASES}; i++) bench.add(`case ${{i}}`, () => JSON.stringify({{ i }}));
            await bench.run();"
        );
        desk.write("many.bench.mjs", file);
        let seconds = seconds_of(|| drop(desk.run("run many.bench.mjs --on node --test").exits(0)));
        println!("| `--test` on {TESTED_CASES} cases in Node | {seconds:.1} s |");
    }
}
