//! Published criterion benchmarks, each case under criterion itself and then under tickbench.

use crate::{Options, header};
use std::process::Command;
use tickbench_analysis::stats::median;
use tickbench_tests::command::{Desk, Ran, finish};
use tickbench_tests::in_workspace;

/// Name, version and benchmark file.
const CRATES: [(&str, &str, &str); 4] = [
    ("hex", "0.4.3", "hex"),
    ("httpdate", "1.0.4", "benchmarks"),
    ("itoa", "1.0.19", "bench"),
    ("semver", "1.0.28", "parse"),
];

/// Short, so that the machine drifts little between the two tools.
const BRIEFLY: [&str; 4] = ["--noplot", "--warm-up-time=1", "--measurement-time=1", "--nresamples=2000"];

fn cargo(desk: &Desk, folder: &str, arguments: &[&str]) -> String {
    let mut command = Command::new("cargo");
    command.current_dir(desk.path().join(folder)).args(arguments);
    command.env("CARGO_TARGET_DIR", in_workspace("target/peers"));
    finish(command.env("CRITERION_HOME", desk.path().join("criterion"))).exits(0).stdout
}

fn estimate_ns(ran: Ran) -> f64 {
    ran.exits(0).json()["results"][0]["ns_per_op"]["estimate"].as_f64().expect("it was measured")
}

pub fn agreement(options: &Options) {
    let desk = Desk::default();
    let dependencies = CRATES.map(|(name, version, _)| format!("{name} = '={version}'\n")).concat();
    desk.write("fetch/Cargo.toml", format!("[package]\nname = 'fetch'\n[dependencies]\n{dependencies}"));
    desk.write("fetch/src/lib.rs", "");
    cargo(&desk, "fetch", &["vendor", "--respect-source-config", "../crates"]);

    header("Crate | Case | criterion | tickbench ÷ criterion");
    let wanted = options.chosen(&CRATES.map(|(name, ..)| name));
    let repeats = options.repeats.unwrap_or(3);
    let (mut best, mut single, mut control) = (Vec::new(), Vec::new(), Vec::new());
    for (name, _, file) in CRATES.into_iter().filter(|(name, ..)| wanted.contains(name)) {
        let folder = format!("crates/{name}");
        let criterion = |arguments: &[&str]| {
            cargo(&desk, &folder, &[&["bench", "--bench", file, "--"], arguments].concat())
        };
        let ours = format!("run {folder} --bench {file} --format json");
        desk.run(&format!("{ours} --test")).exits(0);
        for (case, _) in criterion(&["--list"]).lines().filter_map(|line| line.rsplit_once(": bench")) {
            let filter = format!("^{}$", regex_lite::escape(case));
            let both = |_| {
                let _ = std::fs::remove_dir_all(desk.path().join("criterion"));
                criterion(&[&BRIEFLY[..], &[&filter]].concat());
                let theirs_ns = estimate_ns(desk.run("report criterion --format json"));
                (theirs_ns, estimate_ns(finish(desk.command(&ours).args(["--filter", &filter]))))
            };
            let (theirs_ns, ours_ns): (Vec<f64>, Vec<f64>) = (0..repeats).map(both).unzip();
            single.extend(theirs_ns.iter().zip(&ours_ns).map(|(theirs, ours)| ours / theirs));
            control.extend(theirs_ns.windows(2).map(|pair| pair[1] / pair[0]));
            // Other tenants of a virtual machine only ever add time, so the best run is the idlest.
            let [theirs_ns, ours_ns] =
                [theirs_ns, ours_ns].map(|runs| runs.into_iter().fold(f64::MAX, f64::min));
            println!("| {name} | {case} | {theirs_ns:.1} ns | {:.3} |", ours_ns / theirs_ns);
            best.push(ours_ns / theirs_ns);
        }
    }
    println!();
    header("Compared | Within 10% | Median ratio");
    for (compared, ratios) in [
        ("Each tool's best run", best),
        ("Single runs", single),
        ("criterion against its previous run", control),
    ] {
        let close = ratios.iter().filter(|ratio| (0.9..=1.1).contains(*ratio)).count();
        println!("| {compared} | {close} of {} | {:.3} |", ratios.len(), median(ratios));
    }
}
