//! How often verdicts on known truths are right, in real engines.

use crate::{Options, header, neighbours, records, seconds};
use tickbench_analysis::stats::median;
use tickbench_analysis::{Verdict, analyse};
use tickbench_model::record::Record;
use tickbench_report::numbers;
use tickbench_tests::command::Desk;

const TRUTHS: &str = "@tests/suites --bench truths";
const ENGINES: [&str; 3] = ["native", "chromium", "firefox"];

pub fn pair(target: &str, rounds: u32) -> String {
    format!("{TRUTHS} --filter ^pair/ -p rounds={rounds} --on {target}")
}

pub fn snippet_pair(target: &str, rounds: u32) -> String {
    format!("@tests/suites/chain.toml -p rounds={rounds} --on {target}")
}

pub fn count(records: &[Record], wanted: &[Verdict]) -> String {
    let set_results = records.iter().flat_map(|record| analyse(record).set_results);
    let verdicts: Vec<Verdict> =
        set_results.flat_map(|result| result.comparisons).map(|comparison| comparison.verdict).collect();
    format!("{} of {}", verdicts.iter().filter(|verdict| wanted.contains(verdict)).count(), verdicts.len())
}

pub fn ratios(records: &[Record]) -> Vec<f64> {
    records
        .iter()
        .filter_map(|record| Some(analyse(record).set_results[0].comparisons[0].ratio?.estimate))
        .collect()
}

pub const DIFFERENT: [Verdict; 2] = [Verdict::Faster, Verdict::Slower];

fn pairs_table(options: &Options, targets: &[&str], percent: u32, arguments: impl Fn(&str, u32) -> String) {
    header(&format!(
        "Target | Machine | Identical called different | {percent}% found | Median ratio | Median time"
    ));
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(100));
    for target in options.chosen(targets) {
        for is_busy in [false, true] {
            let _neighbours = neighbours(is_busy);
            let [same, apart] =
                [100, 100 + percent].map(|rounds| records(&desk, &arguments(target, rounds), repeats));
            let (ratio, time) = (median(ratios(&apart)), median(apart.iter().map(seconds)));
            let machine = if is_busy { "busy" } else { "idle" };
            println!(
                "| {target} | {machine} | {} | {} | {ratio:.4} | {time:.2} s |",
                count(&same, &DIFFERENT),
                count(&apart, &[Verdict::Slower])
            );
        }
    }
}

pub fn verdicts(options: &Options) {
    pairs_table(options, &ENGINES, 2, pair);
}

/// Without isolation, Firefox's clock has a jittered step of 1 ms.
pub fn coarse(options: &Options) {
    header("Machine | 5% found | Median time | Longest");
    for is_busy in [false, true] {
        let _neighbours = neighbours(is_busy);
        let runs = records(
            &Desk::default(),
            &(pair("firefox", 105) + " --no-isolation"),
            options.repeats.unwrap_or(100),
        );
        let (typical, longest) =
            (median(runs.iter().map(seconds)), runs.iter().map(seconds).fold(0.0, f64::max));
        println!(
            "| {} | {} | {typical:.1} s | {longest:.1} s |",
            if is_busy { "busy" } else { "idle" },
            count(&runs, &[Verdict::Slower])
        );
    }
}

pub fn snippets(options: &Options) {
    pairs_table(options, &ENGINES[1..], 2, snippet_pair);
}

/// JavaScript bodies of a known length: 1, 10 and 100 dependent steps, and waits of 50 and 100 ms.
pub fn bodies(options: &Options) {
    header("Target | 1 step | 10 steps | 100 steps | Wait 50 ms | Wait 100 ms | Called slower");
    for target in options.chosen(&ENGINES[1..]) {
        let run = |file: &str| records(&Desk::default(), &format!("@tests/suites/{file} --on {target}"), 1);
        let runs = [run("steps.toml"), run("waits.toml")].concat();
        let rows = runs.iter().flat_map(|record| analyse(record).set_results.remove(0).rows);
        let times: Vec<String> = rows.filter_map(|row| Some(numbers::time(row.time_ns?.estimate))).collect();
        println!("| {target} | {} | {} |", times.join(" | "), count(&runs, &[Verdict::Slower]));
    }
}

pub fn accuracy(options: &Options) {
    header(
        "Target | Triplets called different | Triplets called the same | Rare cost, true ratio 1.5 | Rare cost called the same",
    );
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(5));
    for target in options.chosen(&ENGINES) {
        let run = |arguments: &str, repeats: usize| {
            records(&desk, &format!("{TRUTHS} --on {target} --filter {arguments}"), repeats)
        };
        let triplets = run("^triplets", repeats);
        let rare = [100, 2_000].map(|rounds| run(&format!("^rare/ -p rounds={rounds}"), repeats));
        let (quick, slow) = (median(ratios(&rare[0])), median(ratios(&rare[1])));
        let (different, same) = (count(&triplets, &DIFFERENT), count(&rare.concat(), &[Verdict::Same]));
        let alike = count(&triplets, &[Verdict::Same]);
        println!(
            "| {target} | {different} | {alike} | {quick:.2} (0.3 µs body), {slow:.2} (6 µs) | {same} |"
        );
    }
}
