//! How often `--against` trips the gate on an edit that costs nothing, and on one that costs 5%.

use crate::{Options, header};
use std::process::Command;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_suites::everyday::NAMES;
use tickbench_tests::command::{Desk, finish};
use tickbench_tests::in_workspace;

/// The everyday Rust bodies as a library, after a comment and a function that no benchmark calls.
/// Those grow with `edit`, and so move all that follows.
fn library(edit: usize, units: u32) -> String {
    let bodies =
        std::fs::read_to_string(in_workspace("tests/suites/src/everyday.rs")).expect("it is committed");
    let (comment, steps) = ("// A remark.\n".repeat(edit), "std::hint::black_box(7);".repeat(edit));
    format!(
        "{comment}#[inline(never)] pub fn unrelated() {{ {steps} }}\npub const UNITS: u32 = {units};\npub mod bodies {{\n{bodies}}}"
    )
}

fn benchmarks() -> String {
    let benchmark = |name: &str| {
        format!(
            "#[bench] fn {}(b: &mut test::Bencher) {{ test::black_box(sample::unrelated as fn()); \
             let mut work = sample::bodies::work_of({name:?}); b.iter(|| work(sample::UNITS)); }}\n",
            name.replace('-', "_")
        )
    };
    format!("#![feature(test)]\nextern crate test;\n{}", NAMES.map(benchmark).concat())
}

pub fn against(options: &Options) {
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
    desk.write("Cargo.toml", "[package]\nname = 'sample'\nversion = '1.0.0'\nedition = '2024'");
    desk.write("src/lib.rs", library(0, 20));
    desk.write("benches/bodies.rs", benchmarks());
    for line in ["init -q", "add -A", "-c user.name=test -c user.email=test@example.org commit -qm old"] {
        finish(Command::new("git").current_dir(desk.path()).args(line.split(' '))).exits(0);
    }
    header("Preset | Edit | Trips `--fail-if-slower 2` | Median time, with the build");
    let edits = [("A comment and an unrelated function", 20), ("Those, and 5% more work", 21)];
    let presets = options.chosen(&["default", "thorough"]);
    for (preset, (name, units)) in presets.iter().flat_map(|preset| edits.map(|edit| (preset, edit))) {
        let (mut tripped, mut seconds) = (0, Vec::new());
        for (edit, body) in (1..=repeats).zip(NAMES.iter().cycle()) {
            desk.write("src/lib.rs", library(edit, units));
            let (filter, started) = (body.replace('-', "_"), Instant::now());
            let ran = desk
                .run(&format!("run . --against HEAD --fail-if-slower 2 --preset {preset} --filter {filter}"));
            assert!(matches!(ran.status, Some(0 | 1)), "{}", ran.stderr);
            eprintln!(
                "  {:?}: {}",
                ran.status,
                ran.stdout.lines().find(|line| line.contains(&filter)).unwrap_or_default()
            );
            tripped += usize::from(ran.status == Some(1));
            seconds.push(started.elapsed().as_secs_f64());
        }
        println!("| {preset} | {name} | {tripped} of {repeats} | {:.1} s |", median(seconds));
    }
}
