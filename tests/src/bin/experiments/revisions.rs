//! What `--against` finds: in a suite of ours with a known edit, and in other people's projects with a planted one.

use crate::{Options, header};
use serde_json::Value;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_suites::everyday::NAMES;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;

const CASES: usize = 20;
const COMMITS: usize = 30;
const MANIFEST: &str = "[package]\nname = 'sample'\nversion = '1.0.0'\nedition = '2024'";

/// The everyday Rust bodies as a library, after a comment and a function that no benchmark calls.
/// Those grow with `edit`, and so move all that follows. One case may do 5% more work.
fn library(edit: usize, slower_case: Option<usize>) -> String {
    let bodies =
        std::fs::read_to_string(in_workspace("tests/suites/src/everyday.rs")).expect("it is committed");
    let (comment, steps) = ("// A remark.\n".repeat(edit), "std::hint::black_box(7);".repeat(edit));
    let units: Vec<u32> = (0..CASES).map(|case| if Some(case) == slower_case { 21 } else { 20 }).collect();
    format!(
        "{comment}#[inline(never)] pub fn unrelated() {{ {steps} }}\npub static UNITS: [u32; {CASES}] = {units:?};\npub mod bodies {{\n{bodies}}}"
    )
}

fn case_name(case: usize) -> String {
    format!("{}_{case}", NAMES[case % NAMES.len()].replace('-', "_"))
}

fn benchmarks(cases: impl IntoIterator<Item = usize>) -> String {
    let benchmark = |case: usize| {
        format!(
            "#[bench] fn {}(b: &mut test::Bencher) {{ test::black_box(sample::unrelated as fn()); \
             let (mut work, units) = (sample::bodies::work_of({:?}), test::black_box(&sample::UNITS)[{case}]); b.iter(|| work(units)); }}\n",
            case_name(case),
            NAMES[case % NAMES.len()]
        )
    };
    format!("#![feature(test)]\nextern crate test;\n{}", cases.into_iter().map(benchmark).collect::<String>())
}

/// The names of the cases that the gate judged so.
fn judged<'a>(summary: &'a Value, judgement: &str) -> Vec<&'a str> {
    let lines =
        summary["comparisons"].as_array().into_iter().flatten().filter(|line| line["gate"] == judgement);
    lines.filter_map(|line| line["candidate"].as_str()?.strip_suffix(" [now]")).collect()
}

pub fn against(options: &Options) {
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
    desk.write("Cargo.toml", MANIFEST);
    desk.write("src/lib.rs", library(0, None));
    desk.write("benches/bodies.rs", benchmarks(0..CASES));
    desk.commit_all(".");
    header(
        "Edit | Passed | Could not tell | Named the edited case | Named another | Median time, with the build",
    );
    for kind in options.chosen(&["harmless", "slower"]) {
        let (mut counts, mut seconds) = ([0; 4], Vec::new());
        for edit in 1..=repeats {
            let slower_case = (kind == "slower").then_some(edit % CASES);
            desk.write("src/lib.rs", library(edit, slower_case));
            let started = Instant::now();
            let ran = desk.run("run . --against HEAD --fail-if-slower 2 --format json");
            seconds.push(started.elapsed().as_secs_f64());
            let (summary, edited) = (ran.json(), slower_case.map(case_name).unwrap_or_default());
            let (slower, undecided) = (judged(&summary, "slower"), judged(&summary, "could-not-tell"));
            eprintln!(
                "  {edited} {:.0} s: slower {slower:?}, could not tell {undecided:?}",
                seconds[edit - 1]
            );
            let outcomes = [
                ran.status == Some(0),
                ran.status == Some(3),
                slower.contains(&edited.as_str()),
                slower.iter().any(|name| *name != edited),
            ];
            counts.iter_mut().zip(outcomes).for_each(|(count, happened)| *count += usize::from(happened));
        }
        let cells = counts.map(|count| format!("{count} of {repeats}")).join(" | ");
        println!("| {kind} | {cells} | {:.0} s |", median(seconds));
    }
}

/// Adds a commit with one case, and thirty that each alter the build. Returns the hash of the one that is `slower_from`.
fn add_range(desk: &Desk, case: usize, slower_from: Option<usize>) -> Option<String> {
    desk.write("benches/bodies.rs", benchmarks([case]));
    for edit in 0..=COMMITS {
        desk.write("src/lib.rs", library(edit, slower_from.filter(|&from| edit >= from).map(|_| case)));
        desk.commit_all(".");
    }
    slower_from.map(|from| desk.git(&format!("rev-parse HEAD~{}", COMMITS - from)).trim().to_owned())
}

pub fn range(options: &Options) {
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
    desk.write("Cargo.toml", MANIFEST);
    let mut random = fastrand::Rng::with_seed(1);
    header("Range | Named the planted commit | Named another | Median time, with the builds");
    for kind in options.chosen(&["slower", "harmless"]) {
        let (mut right, mut wrong, mut seconds) = (0, 0, Vec::new());
        for run in 0..repeats {
            let case = run % NAMES.len();
            let planted = add_range(&desk, case, (kind == "slower").then(|| random.usize(1..=COMMITS)));
            let started = Instant::now();
            let summary =
                desk.run(&format!("run . --against HEAD~{COMMITS}..HEAD --format json")).exits(0).json();
            seconds.push(started.elapsed().as_secs_f64());
            let changes = summary["changes"].as_array().cloned().unwrap_or_default();
            let (found, others): (Vec<_>, Vec<_>) =
                changes.iter().partition(|change| change["commit"].as_str() == planted.as_deref());
            (right, wrong) = (right + found.len(), wrong + usize::from(!others.is_empty()));
            let ratios = |changes: &[&Value]| {
                changes.iter().map(|change| change["ratio"].to_string()).collect::<String>()
            };
            eprintln!(
                "  {} {:.0} s: planted {}, others {}",
                case_name(case),
                seconds[run],
                ratios(&found),
                ratios(&others)
            );
        }
        println!("| {kind} | {right} of {repeats} | {wrong} of {repeats} | {:.0} s |", median(seconds));
    }
}
