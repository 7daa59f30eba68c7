//! Whether planted crossings and planted loads lie inside their intervals.

use crate::{Options, header};
use serde_json::Value;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_tests::command::{Desk, result};

/// Each step needs the last, so time follows their number.
const WORK: &str = "function work(steps) { let hash = 1; for (let i = 0; i < steps; i++) hash = Math.imul(hash >>> 7 ^ i, 1540483477); return hash & 0; }";
const WAIT: &str =
    "function wait(ms) { const end = performance.now() + ms; while (performance.now() < end); return 0; }";

fn holds(figure: &Value, truth: f64) -> bool {
    figure["low"].as_f64().is_some_and(|low| low <= truth)
        && figure["high"].as_f64().is_some_and(|high| truth <= high)
}

/// The crossings that a run of two numbers of steps claims, and its seconds.
fn sweep(desk: &Desk, target: &str, steps: [&str; 2]) -> (Vec<Value>, f64) {
    let [a, b] = steps;
    desk.write("sweep.toml", format!("setup = '{WORK}'\nparams = {{ len = '1..64k' }}\ncase = [{{ name = 'a', code = 'work({a})' }}, {{ name = 'b', code = 'work({b})' }}]"));
    let started = Instant::now();
    let summary = desk.run(&format!("run sweep.toml --on {target} --format json")).exits(0).json();
    (summary["crossovers"].as_array().cloned().unwrap_or_default(), started.elapsed().as_secs_f64())
}

pub fn crossings(options: &Options) {
    header(
        "Target | Crossings inside their intervals | Median high ÷ low | Median s | Slowest s | Claimed for rivals that never cross | Their median s",
    );
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
    for target in options.chosen(&["chromium", "node"]) {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut inside, mut claimed) = (0, 0);
        let (mut widths, mut seconds, mut idle_seconds) = (Vec::new(), Vec::new(), Vec::new());
        for run in 0..repeats {
            // From 10 to 10,000. Both make the same number of steps there.
            let truth = 10_f64.powf(1.0 + 3.0 * random.f64()).round();
            let (found, took) = sweep(&desk, target, ["4 * len", &format!("{} + len", 3.0 * truth)]);
            inside += usize::from(found.len() == 1 && holds(&found[0]["at"], truth));
            widths.extend(
                found.iter().filter_map(|one| Some(one["at"]["high"].as_f64()? / one["at"]["low"].as_f64()?)),
            );
            seconds.push(took);
            // Equal rivals, and two that draw ever closer, give chance the most tries.
            let (found, took) = sweep(&desk, target, ["100 + len", ["len + 100", "300 + len"][run % 2]]);
            claimed += usize::from(!found.is_empty());
            idle_seconds.push(took);
        }
        let slowest = seconds.iter().copied().fold(0.0, f64::max);
        println!(
            "| {target} | {inside} of {repeats} | {:.2} | {:.1} | {slowest:.1} | {claimed} of {repeats} | {:.1} |",
            median(widths),
            median(seconds),
            median(idle_seconds)
        );
    }
}

pub fn loads(options: &Options) {
    const CALLS_MS: [f64; 2] = [0.4, 0.1];
    header(
        "Target | Loads inside their intervals | Paybacks inside theirs | Median high ÷ low | Claimed for a rival that never overtakes",
    );
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
    for target in options.chosen(&["chromium", "node"]) {
        let run = |load_ms: u32, [a_ms, b_ms]: [f64; 2]| {
            // Both wait long enough for the wait to be optimised, which costs 0.1 ms.
            let case = |name: &str, load_ms: u32, call_ms: f64| {
                format!(
                    "[[case]]\nname = '{name}'\nsetup = '{WAIT} wait({});'\ncode = 'wait({call_ms})'\n",
                    load_ms + 20
                )
            };
            desk.write("load.toml", case("a", 0, a_ms) + &case("b", load_ms, b_ms));
            desk.run(&format!("run load.toml --mode cold --on {target} --format json")).exits(0).json()
        };
        let mut random = fastrand::Rng::with_seed(1);
        let (mut loads_inside, mut paybacks_inside, mut claimed, mut widths) = (0, 0, 0, Vec::new());
        for _ in 0..repeats {
            let load_ms = random.u32(5..50);
            let summary = run(load_ms, CALLS_MS);
            let bound = |name, end: &str| {
                result(&summary, name, target)["cold"]["load_ns"][end].as_f64().unwrap_or(f64::NAN)
            };
            let extra_ns = bound("b", "low") - bound("a", "high")..=bound("b", "high") - bound("a", "low");
            loads_inside += usize::from(extra_ns.contains(&(f64::from(load_ms) * 1e6)));
            let payback = &summary["comparisons"][0]["pays_back_after_calls"];
            paybacks_inside += usize::from(holds(payback, f64::from(load_ms) / (CALLS_MS[0] - CALLS_MS[1])));
            widths
                .extend(payback["high"].as_f64().zip(payback["low"].as_f64()).map(|(high, low)| high / low));
            claimed += usize::from(
                !run(load_ms, [CALLS_MS[1]; 2])["comparisons"][0]["pays_back_after_calls"].is_null(),
            );
        }
        println!(
            "| {target} | {loads_inside} of {repeats} | {paybacks_inside} of {repeats} | {:.2} | {claimed} of {repeats} |",
            median(widths)
        );
    }
}
