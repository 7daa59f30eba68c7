//! The everyday bodies under other tools, each from its registry with its default settings, on an idle machine.

use crate::everyday::{JAVASCRIPT_BODIES, javascript};
use crate::{Options, header};
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_suites::everyday::NAMES as RUST_BODIES;
use tickbench_tests::command::{Desk, Running, finish};
use tickbench_tests::in_workspace;
use tickbench_tests::page::wait_until;
use tickbench_tests::static_host::StaticHost;

/// For the tools that give no verdict, figures this far apart count as one.
const THRESHOLD: f64 = 0.01;

/// What one tool made of one body.
struct Judgement {
    is_false_alarm: bool,
    is_found: bool,
    pair_seconds: f64,
}

impl Judgement {
    /// From the figures for 20 units, 20 again, and 21, which took `seconds` in all.
    fn by_threshold([first, again, longer]: [f64; 3], seconds: f64) -> Judgement {
        Judgement {
            is_false_alarm: (again / first - 1.0).abs() > THRESHOLD,
            is_found: longer / first > 1.0 + THRESHOLD,
            pair_seconds: seconds * 2.0 / 3.0,
        }
    }
}

pub fn peers(options: &Options) {
    let tools = options.named(&["criterion", "divan", "tinybench", "mitata"]);
    if tools.is_empty() {
        return;
    }
    let desk = Desk::default();
    install(&desk);
    header("Tool | Identical called different | 5% found | Median time");
    for tool in tools {
        let bodies: &[&str] =
            if matches!(tool, "criterion" | "divan") { &RUST_BODIES } else { &JAVASCRIPT_BODIES };
        let judge = |body: &&str| match tool {
            "criterion" => with_criterion(&desk, body),
            "divan" => with_divan(&desk, body),
            _ => in_chromium(desk.path(), tool, body),
        };
        // They take several times as long as we do.
        let repeats = options.repeats.unwrap_or(5).div_ceil(3);
        let judged: Vec<Judgement> = bodies.repeat(repeats).iter().map(judge).collect();
        let alarms = judged.iter().filter(|judged| judged.is_false_alarm).count();
        let found = judged.iter().filter(|judged| judged.is_found).count();
        let seconds = median(judged.iter().map(|judged| judged.pair_seconds));
        println!("| {tool} | {alarms} of {0} | {found} of {0} | {seconds:.2} s |", judged.len());
    }
}

fn install(desk: &Desk) {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(in_workspace("peers")).args(["build", "--release", "--target-dir"]);
    finish(cargo.arg(in_workspace("target/peers"))).exits(0);
    let mut npm = Command::new("npm");
    npm.args(["install", "--no-save", "--no-package-lock", "tinybench@6", "mitata@1", "--prefix"]);
    finish(npm.arg(desk.path())).exits(0);
    desk.write("everyday.js", javascript() + "export { workOf };");
    desk.write("peers.js", std::fs::read(in_workspace("peers/peers.js")).expect("it is committed"));
    desk.write("index.html", "<script type=module src=peers.js></script>");
}

fn run_native(desk: &Desk, tool: &str, body: &str, units: u32, flags: &[&str]) -> String {
    let mut command = Command::new(in_workspace(&format!("target/peers/release/with_{tool}")));
    command.current_dir(desk.path()).env("CRITERION_HOME", desk.path()).arg("--bench").args(flags);
    finish(command.env("BODY", body).env("UNITS", units.to_string())).exits(0).stdout
}

/// criterion judges a run against the one before.
fn with_criterion(desk: &Desk, body: &str) -> Judgement {
    let started = Instant::now();
    let [_, again, longer] =
        [20, 20, 21].map(|units| run_native(desk, "criterion", body, units, &["--noplot"]));
    Judgement {
        is_false_alarm: again.contains("Performance has"),
        is_found: longer.contains("Performance has regressed"),
        pair_seconds: started.elapsed().as_secs_f64() * 2.0 / 3.0,
    }
}

fn with_divan(desk: &Desk, body: &str) -> Judgement {
    let started = Instant::now();
    let said = run_native(desk, "divan", body, 21, &[]);
    let median_ns = |line: &str| {
        let (number, unit) = line.split('│').nth(2)?.trim().split_once(' ')?;
        Some(number.parse::<f64>().ok()? * tickbench_model::units::unit_ns(unit)?)
    };
    let medians: Vec<f64> = said.lines().filter_map(median_ns).collect();
    Judgement::by_threshold(medians.try_into().expect("it has three cases"), started.elapsed().as_secs_f64())
}

/// Without a driver, as tickbench runs. The page reports by asking for a path that holds its result.
fn in_chromium(site: &Path, tool: &str, body: &str) -> Judgement {
    let (host, profile) =
        (StaticHost::start_isolated(site), tempfile::tempdir().expect("there is a temporary folder"));
    let mut command = Command::new("chromium");
    command
        .args(tickbench_tests::page::chromium_flags())
        .arg(format!("--user-data-dir={}", profile.path().display()));
    command.arg(format!("{}?{tool},{body}", host.url)).stderr(std::process::Stdio::null());
    let _browser = Running(command.spawn().expect("chromium is installed"));
    let reported = || host.requests().iter().find_map(|path| path.strip_prefix("result/").map(str::to_owned));
    wait_until(tool, || reported().is_some());
    let numbers: Vec<f64> =
        reported().unwrap_or_default().split('/').filter_map(|number| number.parse().ok()).collect();
    match numbers[..] {
        [seconds, first, again, longer] => Judgement::by_threshold([first, again, longer], seconds),
        // tinybench gives margins, and two cases differ if their intervals are apart.
        [seconds, first, again, longer, first_margin, again_margin, longer_margin] => Judgement {
            is_false_alarm: (again - first).abs() > first_margin + again_margin,
            is_found: longer - first > first_margin + longer_margin,
            pair_seconds: seconds * 2.0 / 3.0,
        },
        _ => panic!("{tool} reported nonsense"),
    }
}
