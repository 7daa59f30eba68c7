//! The everyday bodies under other tools, each from its registry with its default settings, on an idle machine.

use crate::everyday::{JAVASCRIPT_BODIES, Tally, javascript};
use crate::{Options, header};
use std::process::Command;
use std::time::Instant;
use tickbench_analysis::Verdict;
use tickbench_suites::everyday::NAMES as RUST_BODIES;
use tickbench_tests::command::{Desk, finish};
use tickbench_tests::in_workspace;

const RUST_TOOLS: [&str; 3] = ["criterion", "divan", "zenbench"];
const JAVASCRIPT_TOOLS: [&str; 3] = ["tinybench", "mitata", "labs"];
/// For the tools that give no verdict, figures this far apart count as one.
const THRESHOLD: f64 = 0.01;

pub fn peers(options: &Options) {
    let (tools, desk) = (options.named(&[RUST_TOOLS, JAVASCRIPT_TOOLS].concat()), Desk::default());
    if tools.is_empty() {
        return;
    }
    install(&desk, &tools);
    header("Tool | Identical called different | 5% found");
    for tool in tools {
        let bodies: &[&str] = if RUST_TOOLS.contains(&tool) { &RUST_BODIES } else { &JAVASCRIPT_BODIES };
        let cells = [20, 21].map(|units| {
            let mut tally = Tally::new(units);
            // Their time hardly depends on the pair, and most take several times as long as we do.
            for body in options.chosen(bodies) {
                let started = Instant::now();
                tally.add(verdict_of(&desk, tool, body, units), started.elapsed().as_secs_f64());
            }
            tally.to_string()
        });
        println!("| {tool} | {} |", cells.join(" | "));
    }
}

fn install(desk: &Desk, tools: &[&str]) {
    if tools.iter().any(|tool| RUST_TOOLS.contains(tool)) {
        let mut cargo = Command::new("cargo");
        cargo.current_dir(in_workspace("peers")).args(["build", "--release", "--target-dir"]);
        finish(cargo.arg(in_workspace("target/peers"))).exits(0);
    }
    // labs needs Node 22. The others get the Node that we run in.
    let packages = ["tinybench@6", "mitata@1", "@pmndrs/labs@0.9", "node@22"];
    let mut npm = Command::new("npm");
    npm.args(["install", "--no-save", "--no-package-lock"]).args(packages).arg("--prefix");
    finish(npm.arg(desk.path())).exits(0);
    desk.write("everyday.mjs", javascript() + "export { workOf };");
    let committed =
        |name: &str| std::fs::read(in_workspace(&format!("peers/{name}"))).expect("it is committed");
    desk.write("pair.mjs", committed("pair.mjs"));
    desk.write("labs.bench.ts", committed("labs.bench.mjs"));
    desk.write(
        "labs.config.ts",
        "import { defineConfig } from '@pmndrs/labs'; export default defineConfig({ benchDir: '.' });",
    );
    desk.write("package.json", r#"{ "type": "module" }"#);
}

/// What a tool makes of so many units against 20.
fn verdict_of(desk: &Desk, tool: &str, body: &str, units: u32) -> Verdict {
    let output = |mut command: Command, units: u32| {
        command.current_dir(desk.path()).env("CRITERION_HOME", desk.path());
        finish(command.env("BODY", body).env("UNITS", units.to_string())).exits(0).stdout
    };
    let native = |units: u32, flags: &[&str]| {
        let mut command = Command::new(in_workspace(&format!("target/peers/release/with_{tool}")));
        command.args(flags);
        output(command, units)
    };
    let node = |program: &str, units: u32, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments);
        output(command, units)
    };
    match tool {
        // It judges a run against the one before, as labs does against a saved one.
        "criterion" => {
            let [_, said] = [20, units].map(|units| native(units, &["--bench", "--noplot"]));
            by_words(&said, "Performance has regressed", "Performance has improved")
        }
        "labs" => {
            let node_22 = desk.path().join("node_modules/.bin/node");
            let labs = |units: u32, flag: &str| {
                let arguments =
                    ["node_modules/.bin/labs", "--force", "-n", flag.trim_start_matches('-'), flag];
                node(&node_22.to_string_lossy(), units, &arguments)
            };
            labs(20, "--baseline");
            let said = labs(units, "--compare");
            let row = said.lines().rfind(|line| line.contains("everyday")).unwrap_or_default();
            by_words(row, "▼", "▲")
        }
        "divan" => {
            let medians_ns: Vec<f64> =
                native(units, &["--bench"]).lines().filter_map(divan_median_ns).collect();
            by_difference(medians_ns[1] - medians_ns[0], THRESHOLD * medians_ns[0])
        }
        "zenbench" => by_difference(native(units, &[]).trim().parse().expect("it prints a number"), 0.0),
        _ => {
            let said = node("node", units, &["pair.mjs", tool, body, "20", &units.to_string()]);
            let [[a, a_margin], [b, b_margin]]: [[f64; 2]; 2] =
                serde_json::from_str(&said).expect("it prints JSON");
            // tinybench gives margins, and two cases differ if their intervals are apart.
            by_difference(b - a, if tool == "tinybench" { a_margin + b_margin } else { THRESHOLD * a })
        }
    }
}

fn by_words(said: &str, slower: &str, faster: &str) -> Verdict {
    by_difference(f64::from(said.contains(slower)) - f64::from(said.contains(faster)), 0.0)
}

fn by_difference(difference: f64, margin: f64) -> Verdict {
    if difference > margin {
        Verdict::Slower
    } else if difference < -margin {
        Verdict::Faster
    } else {
        Verdict::Unsure
    }
}

fn divan_median_ns(line: &str) -> Option<f64> {
    let (number, unit) = line.split('│').nth(2)?.trim().split_once(' ')?;
    Some(number.parse::<f64>().ok()? * tickbench_model::units::unit_ns(unit)?)
}
