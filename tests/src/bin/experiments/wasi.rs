//! What building for WASI costs code that needs nothing of it, and what threads gain.

use crate::{Options, header};
use serde_json::Value;
use tickbench_analysis::stats::Sorted;
use tickbench_suites::everyday::NAMES;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;

/// Each benchmark file, and a statement that makes it need its target.
const FILES: [(&str, &str); 3] = [
    ("plain", ""),
    ("wasi", "std::time::Instant::now();"),
    ("threads", "std::thread::spawn(|| ()).join().unwrap();"),
];

const WITH_RAYON: &str = r#"
use rayon::prelude::*;

fn all(c: &mut criterion::Criterion) {
    let mut group = c.benchmark_group("collatz");
    for threads in [1, 2] {
        group.bench_function(format!("{threads}"), |b| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let steps = |n: u64| std::iter::successors(Some(n), |&n| (n > 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 })).count();
            b.iter(|| pool.install(|| (1..50_000_u64).into_par_iter().map(steps).max()));
        });
    }
}
criterion::criterion_group!(benches, all);
criterion::criterion_main!(benches);
"#;

pub fn wasi(options: &Options) {
    let (desk, forks) = (Desk::default(), options.repeats.unwrap_or(12));
    write_crate(&desk);
    for target in options.chosen(&["chromium", "firefox"]) {
        header(&format!("Body, in {target} | wasm32-wasip1 ÷ plain | With threads ÷ plain"));
        let summary = desk
            .run(&format!("run . --on {target} -f {forks} --exclude needs|collatz --format json"))
            .exits(0)
            .json();
        for body in NAMES.map(|name| name.replace('-', "_")) {
            let [plain, wasi, threads] =
                FILES.map(|(file, _)| faster_forks_ns(&summary, &format!("{file}_{body}")));
            println!("| {body} | {:.2} | {:.2} |", wasi / plain, threads / plain);
        }
        let summary = desk
            .run(&format!("run . --bench with_rayon --on {target} -f {forks} --format json"))
            .exits(0)
            .json();
        println!("\nrayon's time on two threads ÷ one: {}\n", summary["comparisons"][0]["ratio"]);
    }
}

/// Two builds are never rivals, so they take turns only by rounds. The lower quartile leaves out the machine's slow spells.
fn faster_forks_ns(summary: &Value, name: &str) -> f64 {
    let results = summary["results"].as_array().into_iter().flatten();
    let forks =
        results.filter(|result| result["name"] == name).flat_map(|result| result["forks_ns"].as_array());
    forks.flatten().filter_map(Value::as_f64).collect::<Sorted>().quantile(0.25)
}

fn write_crate(desk: &Desk) {
    desk.write(
        "src/lib.rs",
        std::fs::read(in_workspace("tests/suites/src/everyday.rs")).expect("it is committed"),
    );
    desk.write(
        "Cargo.toml",
        "[package]\nname = 'sample'\nedition = '2024'\n[dev-dependencies]\ncriterion = '0.8'\nrayon = '1'\n\
         [[bench]]\nname = 'with_rayon'\nharness = false",
    );
    desk.write("benches/with_rayon.rs", WITH_RAYON);
    for (file, need) in FILES {
        let benchmark = |body: &str| {
            let name = body.replace('-', "_");
            format!(
                "#[bench] fn {file}_{name}(b: &mut Bencher) {{ let mut work = sample::work_of({body:?}); b.iter(|| work(20)) }}\n"
            )
        };
        let needs = format!("#[bench] fn {file}_needs(b: &mut Bencher) {{ b.iter(|| {{ {need} }}) }}");
        let benchmarks = NAMES.map(benchmark).concat();
        desk.write(
            &format!("benches/{file}.rs"),
            format!("#![feature(test)] extern crate test; use test::Bencher;\n{benchmarks}{needs}"),
        );
    }
}
