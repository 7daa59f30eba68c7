//! The same chain under other tools, each from its registry with its default settings.

use crate::verdicts::{DIFFERENT, count, pair, ratios, snippet_pair};
use crate::{Options, header, records, seconds};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use tickbench_core::analysis::Verdict;
use tickbench_core::stats::median;
use tickbench_tests::command::{Desk, Running, finish};
use tickbench_tests::in_workspace;
use tickbench_tests::page::wait_until;
use tickbench_tests::static_host::StaticHost;

/// What one tool made of one pair.
struct Judgement {
    ratio: f64,
    is_different: bool,
    seconds: f64,
}

/// For the tools that give no verdict: their figures are more than 1% apart.
fn by_threshold(ratio: f64, seconds: f64) -> Judgement {
    Judgement { ratio, is_different: (ratio - 1.0).abs() > 0.01, seconds }
}

fn row(tool: &str, alarms: String, found: String, ratios: Vec<f64>, seconds: f64) {
    println!(
        "| {tool} | {alarms} | {found} | {:.2}% | {seconds:.2} s |",
        100.0 * median(ratios.iter().map(|ratio| (ratio / 1.02 - 1.0).abs()))
    );
}

fn peer_row(tool: &str, repeats: usize, mut judge: impl FnMut(u32) -> Judgement) {
    let (same, apart): (Vec<Judgement>, Vec<Judgement>) =
        (0..repeats).map(|_| (judge(100), judge(102))).unzip();
    let alarms = same.iter().filter(|judged| judged.is_different).count();
    let found = apart.iter().filter(|judged| judged.is_different && judged.ratio > 1.0).count();
    let (ratios, seconds) = (
        apart.iter().map(|judged| judged.ratio).collect(),
        median(apart.iter().map(|judged| judged.seconds)),
    );
    row(tool, format!("{alarms} of {repeats}"), format!("{found} of {repeats}"), ratios, seconds);
}

pub fn peers(options: &Options) {
    let (peers, desk, repeats) = (in_workspace("peers"), Desk::default(), options.repeats.unwrap_or(20));
    let target_dir = in_workspace("target/peers");
    finish(
        Command::new("cargo")
            .current_dir(&peers)
            .args(["build", "--release", "--target-dir"])
            .arg(&target_dir),
    )
    .exits(0);
    finish(
        Command::new("npm")
            .args(["install", "--no-save", "--no-package-lock", "tinybench@6", "mitata@1", "--prefix"])
            .arg(desk.path()),
    )
    .exits(0);
    desk.write("peers.js", std::fs::read(peers.join("peers.js")).expect("it is committed"));
    desk.write("index.html", "<script type=module src=peers.js></script>");

    header("Tool | Identical called different | 2% found | Median error of the ratio | Time for a pair");
    let ours = |tool: &str, arguments: &dyn Fn(u32) -> String| {
        let [same, apart] = [100, 102].map(|rounds| records(&desk, &arguments(rounds), repeats));
        row(
            tool,
            count(&same, &DIFFERENT),
            count(&apart, &[Verdict::Slower]),
            ratios(&apart),
            median(apart.iter().map(seconds)),
        );
    };
    let run = |tool: &str, rounds: u32| {
        let mut command = Command::new(target_dir.join(format!("release/with_{tool}")));
        finish(
            command
                .current_dir(desk.path())
                .env("CRITERION_HOME", desk.path())
                .env("ROUNDS", rounds.to_string())
                .arg("--bench"),
        )
        .exits(0)
        .stdout
    };
    // criterion judges a run against the one before.
    let with_criterion = |rounds| {
        let started = Instant::now();
        run("criterion", 100);
        let said = run("criterion", rounds);
        let change: Value =
            serde_json::from_str(&desk.read("chain/change/estimates.json")).expect("criterion wrote it");
        let ratio = 1.0 + change["mean"]["point_estimate"].as_f64().expect("it holds the change");
        Judgement {
            ratio,
            is_different: said.contains("Performance has"),
            seconds: started.elapsed().as_secs_f64(),
        }
    };
    let with_divan = |rounds| {
        let started = Instant::now();
        let said = run("divan", rounds);
        let median_ns = |line: &str| line.split('│').nth(2)?.trim().strip_suffix(" ns")?.parse::<f64>().ok();
        let medians: Vec<f64> = said.lines().filter_map(median_ns).collect();
        by_threshold(medians[1] / medians[0], started.elapsed().as_secs_f64())
    };
    for tool in options.targets(&["native", "criterion", "divan", "chromium", "tinybench", "mitata"]) {
        match tool {
            "native" => ours("tickbench, native", &|rounds| pair(tool, rounds)),
            "chromium" => ours("tickbench, Chromium", &|rounds| snippet_pair(tool, rounds)),
            "criterion" => peer_row(tool, repeats, with_criterion),
            "divan" => peer_row(tool, repeats, with_divan),
            _ => peer_row(tool, repeats, |rounds| in_chromium(desk.path(), tool, rounds)),
        }
    }
}

/// Without a driver, as tickbench runs. The page reports by asking for a path that holds its result.
fn in_chromium(site: &Path, tool: &str, rounds: u32) -> Judgement {
    let (host, profile) =
        (StaticHost::start_isolated(site), tempfile::tempdir().expect("there is a temporary folder"));
    let mut command = Command::new("chromium");
    command
        .args(tickbench_tests::page::chromium_flags())
        .arg(format!("--user-data-dir={}", profile.path().display()));
    let _browser = Running(
        command
            .arg(format!("{}?{tool},{rounds}", host.url))
            .stderr(std::process::Stdio::null())
            .spawn()
            .expect("chromium is installed"),
    );
    let reported = || {
        host.requests().iter().find_map(|path| {
            Some(
                path.strip_prefix("result/")?
                    .split('/')
                    .filter_map(|number| number.parse().ok())
                    .collect::<Vec<f64>>(),
            )
        })
    };
    wait_until(tool, || reported().is_some());
    match reported().unwrap_or_default()[..] {
        [ratio, seconds, apart] => Judgement { ratio, is_different: apart == 1.0, seconds },
        [ratio, seconds] => by_threshold(ratio, seconds),
        _ => panic!("{tool} reported nonsense"),
    }
}
