//! Ten pairs that the engine was not tuned on. In five, the second case does 5% more of the same work. The others are
//! unlike code, whose truth is not known, so their runs are held against each other.

use crate::{Options, header};
use serde_json::Value;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_tests::command::{Desk, files_below};
use tickbench_tests::in_workspace;

pub fn new_pairs(options: &Options) {
    header("Pair | Target | Middle ratio | Intervals that hold it | Slower | Faster | Median time");
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(10));
    for (name, text) in files_below(&in_workspace("tests/suites/pairs")) {
        let is_rust = String::from_utf8_lossy(&text).contains("\"rust\"");
        let targets = if is_rust { vec!["native"] } else { options.chosen(&["node", "chromium"]) };
        for target in targets {
            let line = format!("run @tests/suites/pairs/{name} --on {target}");
            desk.run(&format!("{line} --test")).exits(0);
            let run = |_| {
                let started = Instant::now();
                let summary = desk.run(&format!("{line} --format json")).exits(0).json();
                (summary["comparisons"][0].clone(), started.elapsed().as_secs_f64())
            };
            let (runs, seconds): (Vec<Value>, Vec<f64>) = (0..repeats).map(run).unzip();
            let ratio = |run: &Value, part: &str| run["ratio"][part].as_f64().expect("it has an interval");
            let middle = median(runs.iter().map(|run| ratio(run, "estimate")));
            let holding =
                runs.iter().filter(|run| (ratio(run, "low")..=ratio(run, "high")).contains(&middle)).count();
            let [slower, faster] = ["slower", "faster"]
                .map(|verdict| runs.iter().filter(|run| run["verdict"] == verdict).count());
            println!(
                "| {} | {target} | {middle:.3} | {holding} of {repeats} | {slower} | {faster} | {:.1} s |",
                name.trim_end_matches(".toml"),
                median(seconds)
            );
        }
    }
}
