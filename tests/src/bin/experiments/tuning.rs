//! Whether `tickbench tune` finds the best build of published crates, and whether it claims gains that are not there.

use crate::crates::published;
use crate::{Options, header};
use serde_json::Value;
use std::time::Instant;
use tickbench_analysis::stats::mean;
use tickbench_tests::command::Desk;

/// They were chosen before any was tuned, for needing neither threads nor large dependencies.
const CRATES: [&str; 10] = [
    "unicode-width",
    "hex",
    "md-5",
    "semver",
    "strsim",
    "httparse",
    "fastrand",
    "arrayvec",
    "bytecount",
    "ryu",
];
/// Every combination of these is tried against the winner.
const SWITCHES: [&str; 4] = ["simd128", "lto=fat+codegen-units=1", "allocator=talc", "wasm-opt=3"];
/// Sixteen builds of all its cases would take too long, so both searches get so many, evenly spread.
const CASES: usize = 3;

/// Each step waits for the one before, so no switch can help.
const ONE_CHAIN: &str = "language = 'rust'\n[[case]]\nname = 'chain'\n\
    code = '(0..black_box(2000)).fold(black_box(1_u64), |x, _| (x ^ x >> 7).wrapping_mul(0x2545F4914F6CDD1D))'";

fn combinations() -> Vec<String> {
    let of_bits = |bits: usize| (0..SWITCHES.len()).filter(move |switch| bits >> switch & 1 == 1);
    (1..1 << SWITCHES.len())
        .map(|bits| of_bits(bits).map(|switch| SWITCHES[switch]).collect::<Vec<_>>().join("+"))
        .collect()
}

/// Each build's speed-up over the default, by typical batches.
fn speedups(desk: &Desk, suite: &[&str], builds: &[String], forks: usize) -> Vec<f64> {
    let mut command =
        desk.command(&format!("run --on chromium --format json -f {forks} --build {}", builds.join(",")));
    let summary = tickbench_tests::command::finish(command.args(suite)).json();
    let speedup = |build: &String| {
        let lines = summary["comparisons"].as_array().into_iter().flatten();
        let own = lines.filter(|line| {
            line["candidate"].as_str().is_some_and(|name| name.ends_with(&format!("[{build}]")))
        });
        let ratios = own
            .filter_map(|line| line["typical"]["estimate"].as_f64().or(line["ratio"]["estimate"].as_f64()));
        (-mean(&ratios.map(f64::ln).collect::<Vec<_>>())).exp()
    };
    builds.iter().map(speedup).collect()
}

fn filter_for(desk: &Desk, dir: &str) -> String {
    let listed = tickbench_tests::command::finish(desk.command("list --format json").arg(dir)).json();
    let cases = listed["cases"].as_array().cloned().unwrap_or_default();
    let pattern = |case: &Value| {
        let values = case["params"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
        let path: Vec<&str> = case["name"].as_str().into_iter().chain(values).collect();
        format!("^{}$", regex_lite::escape(&path.join("/")))
    };
    let spread = (0..CASES).map(|number| pattern(&cases[(2 * number + 1) * cases.len() / (2 * CASES)]));
    spread.collect::<Vec<_>>().join("|")
}

fn tuned(desk: &Desk, suite: &[&str]) -> (Value, f64) {
    let started = Instant::now();
    let ran = tickbench_tests::command::finish(desk.command("tune --on chromium --format json").args(suite));
    (ran.json()["tuning"].take(), started.elapsed().as_secs_f64())
}

fn tune_crate(name: &str, tries_every_combination: bool) {
    let (desk, dir) = (Desk::default(), published(name).display().to_string());
    let suite = [dir.as_str(), "--filter", &filter_for(&desk, &dir)];
    let (tuning, seconds) = tuned(&desk, &suite);
    eprintln!("  {name}: {tuning}");
    let (winner, speedup) =
        (tuning["winner"].as_str(), tuning["speedup"]["estimate"].as_f64().unwrap_or(1.0));
    let rest = if tries_every_combination { best_combination(&desk, &suite, winner) } else { "|".into() };
    println!("| {name} | {} | {speedup:.2} | {seconds:.0} s | {rest} |", winner.unwrap_or("none"));
}

/// Two cells: its switches, and its speed over the winner's.
fn best_combination(desk: &Desk, suite: &[&str], winner: Option<&str>) -> String {
    let all = combinations();
    let (_, best) = speedups(desk, suite, &all, 4)
        .into_iter()
        .zip(all)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are some");
    // The best of many tries is overrated too, so the two meet on fresh forks.
    let shortfall = match winner {
        Some(winner) if winner == best => 1.0,
        Some(winner) => {
            let both = speedups(desk, suite, &[best.clone(), winner.into()], 10);
            both[0] / both[1]
        }
        None => speedups(desk, suite, std::slice::from_ref(&best), 10)[0],
    };
    format!("{best} | {shortfall:.3}")
}

/// The word `useless` runs only the second part, and a crate's name only that crate. `combinations` adds those.
pub fn tuning(options: &Options) {
    header("Crate | Winner | Speed-up | Time | Best combination | Its speed over the winner's");
    let tries_every_combination = options.words.iter().any(|word| word == "combinations");
    for name in if options.words == ["combinations"] { CRATES.into() } else { options.named(&CRATES) } {
        tune_crate(name, tries_every_combination);
    }
    if !options.named(&["useless"]).is_empty() {
        let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
        desk.write("chain.toml", ONE_CHAIN);
        let claims = (0..repeats).filter(|_| !tuned(&desk, &["chain.toml"]).0["winner"].is_null()).count();
        println!("\nOn code that no switch helps, a gain was claimed in {claims} of {repeats} runs.");
    }
}
