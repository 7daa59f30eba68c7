//! Whether the harness times the work that was meant: warm code, and no part of the untimed setup.

use crate::{Options, header, neighbours, seconds};
use std::collections::BTreeMap;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_report::numbers;
use tickbench_tests::command::Desk;
use tickbench_tests::page::{Engine, Page};

const FIRST_EXAMPLE: &str = "@crates/course/lessons/snippets/1-two-ways-to-sum.toml";

/// The editor's first example on a busy machine. Its `reduce` reaches its last tier late.
pub fn first_example(options: &Options) {
    header("Browser | From | Headlines | Median time");
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(30));
    let (served, _neighbours) = (desk.serve(""), neighbours(true));
    for target in options.chosen(&["chromium", "firefox"]) {
        for source in options.chosen(&["page", "command"]) {
            let engine = if target == "chromium" { Engine::Chromium } else { Engine::Firefox };
            let page = (source == "page").then(|| Page::open(engine, 1280, &served.url));
            page.iter().for_each(|page| page.go("/editor"));
            let (mut counts, mut times) = (BTreeMap::<String, usize>::new(), Vec::new());
            for _ in 0..repeats {
                let started = Instant::now();
                let text = match &page {
                    Some(page) => {
                        page.run();
                        page.text(".headline")
                    }
                    None => desk
                        .run(&format!("run {FIRST_EXAMPLE} --on {target}"))
                        .exits(0)
                        .stdout
                        .lines()
                        .skip(2)
                        .take(1)
                        .collect(),
                };
                times.push(started.elapsed().as_secs_f64());
                eprintln!("  {text}");
                let opening = text.replace(['‘', '’'], "").split(' ').take(2).collect::<Vec<_>>().join(" ");
                *counts.entry(opening).or_default() += 1;
            }
            let tally: Vec<String> =
                counts.iter().map(|(opening, count)| format!("{count} \"{opening} …\"")).collect();
            println!("| {target} | {source} | {} | {:.1} s |", tally.join(", "), median(times));
        }
    }
}

/// One short routine, after setups that take ever longer.
pub fn setups(options: &Options) {
    const NAMES: [&str; 4] = ["1 µs", "30 µs", "1 ms", "1 MiB"];
    header(&format!("Target | No setup | {} | Time", NAMES.join(" | ")));
    let desk = Desk::default();
    let rust = "@tests/suites --bench truths --filter ^setups/";
    let each = |steps: u32| {
        format!("let x = 1; for (let i = 0; i < {steps}; i++) x = Math.imul(x, 31) ^ i; return x & 255;")
    };
    let eaches = [
        each(1),
        each(1_000),
        each(30_000),
        each(1_000_000),
        "return new Uint8Array(1 << 20).fill(1)[5];".into(),
    ];
    let cases = ["none"].into_iter().chain(NAMES).zip(eaches).map(|(name, each)| {
        format!("[[case]]\nname = '{name}'\neach = '{each}'\ncode = 'let x = input; for (let i = 0; i < 10; i++) x = Math.imul(x, 31) ^ i; return x;'\n")
    });
    desk.write("each.toml", cases.collect::<String>());
    for (name, arguments) in [("native", rust), ("chromium", rust), ("node", "each.toml")] {
        if options.named(&[name]).is_empty() {
            continue;
        }
        desk.run(&format!("run {arguments} --on {name} -f 6 --out record")).exits(0);
        let record = tickbench_exchange::formats::read_record(&desk.read("record")).expect("we wrote it");
        let result = tickbench_analysis::analyse(&record).set_results.remove(0);
        let ratios = result.rows[1..].iter().map(|row| {
            let comparison = result.comparison(row.case).expect("it was measured");
            let time = numbers::time_with_bounds(row.time_ns.expect("it was measured"));
            format!("{time}, {}", comparison.verdict.code())
        });
        let time = numbers::time(result.rows[0].time_ns.expect("it was measured").estimate);
        println!(
            "| {name} | {time} | {} | {:.0} s |",
            ratios.collect::<Vec<_>>().join(" | "),
            seconds(&record)
        );
    }
}
