//! Verdicts on code as people write it, and how long the whole command takes to give one.

use crate::{Options, header, neighbours, peers, records};
use std::time::Instant;
use tickbench_analysis::stats::{Sorted, median};
use tickbench_analysis::{Verdict, analyse};
use tickbench_suites::everyday::{NAMES as RUST_BODIES, baseline_units};
use tickbench_suites::unseen::NAMES as UNSEEN_RUST_BODIES;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;

pub const JAVASCRIPT_BODIES: [&str; 12] = [
    "map-get",
    "spread",
    "template",
    "regexp",
    "promises",
    "filter-map",
    "set-dedupe",
    "json-parse",
    "split-csv",
    "word-count",
    "tree",
    "sort",
];

const UNSEEN_JAVASCRIPT_BODIES: [&str; 5] =
    ["json-stringify", "query-string", "group-by", "slugify", "moving-average"];

/// Each difference, and the units of work that give it.
const DIFFERENCES: [(&str, u32); 4] = [("0%", 20), ("2%", 51), ("5%", 21), ("20%", 24)];

/// What `tickbench run` takes to run a body against so many units: Rust natively, and JavaScript elsewhere.
pub fn arguments(desk: &Desk, target: &str, body: &str, units: u32) -> String {
    if target == "native" {
        return format!("@tests/suites --bench everyday --on native -p body={body} -p units={units}");
    }
    // The counts are read from memory, so that neither case is compiled with a constant one. Identical code
    // must be the same text: Firefox runs one body 2% faster after `counts[0]` than after `counts[1]`.
    let usual = baseline_units(units);
    let setup = javascript()
        + &format!("const work = workOf('{body}'), counts = Int32Array.of(0, {usual}, {units});");
    let index = if units == usual { 1 } else { 2 };
    let cases = format!(
        "[{{ name = 'a', code = 'return work(counts[1]);' }}, {{ name = 'b', code = 'return work(counts[{index}]);' }}]"
    );
    desk.write("everyday.toml", format!("setup = '''{setup}'''\ncase = {cases}"));
    format!("everyday.toml --on {target}")
}

pub fn javascript() -> String {
    let read = |name: &str| std::fs::read_to_string(in_workspace(name)).expect("it is committed");
    read("tests/suites/everyday.js") + &read("tests/suites/unseen.js")
}

fn bodies(target: &str, is_unseen: bool) -> &'static [&'static str] {
    match (target == "native", is_unseen) {
        (true, false) => &RUST_BODIES,
        (true, true) => &UNSEEN_RUST_BODIES,
        (false, false) => &JAVASCRIPT_BODIES,
        (false, true) => &UNSEEN_JAVASCRIPT_BODIES,
    }
}

/// How often one difference was found, or identical code called different.
pub struct Tally {
    is_identical: bool,
    hits: usize,
    seconds: Vec<f64>,
}

impl Tally {
    pub fn new(units: u32) -> Tally {
        Tally { is_identical: units == baseline_units(units), hits: 0, seconds: Vec::new() }
    }

    pub fn add(&mut self, verdict: Verdict, seconds: f64) {
        self.hits +=
            usize::from(verdict == Verdict::Slower || self.is_identical && verdict == Verdict::Faster);
        self.seconds.push(seconds);
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} of {}, {:.2} s", self.hits, self.seconds.len(), median(self.seconds.iter().copied()))
    }
}

fn tally(desk: &Desk, target: &str, bodies: &[&str], units: u32) -> Tally {
    let mut tally = Tally::new(units);
    for body in bodies {
        let (arguments, started) = (arguments(desk, target, body, units), Instant::now());
        let summary = desk.run(&format!("run {arguments} --format json")).exits(0).json();
        let (seconds, comparison) = (started.elapsed().as_secs_f64(), &summary["comparisons"][0]);
        let (verdict, forks) = (&comparison["verdict"], &comparison["forks"]);
        eprintln!(
            "  {target} {body} {units}: {verdict} in {seconds:.2} s, {forks} forks, {}",
            comparison["ratio"]
        );
        tally.add(serde_json::from_value(verdict.clone()).expect("it is a verdict"), seconds);
    }
    tally
}

/// The word `unseen` takes the bodies that the method was not tuned on.
pub fn everyday(options: &Options) {
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(5));
    let is_unseen = options.words.iter().any(|word| word == "unseen");
    let chosen = options.chosen(&DIFFERENCES.map(|(name, _)| name));
    header(&format!("Target | {}", chosen.join(" | ")));
    for target in options.named(&["native", "chromium", "firefox", "node"]) {
        let bodies = bodies(target, is_unseen).repeat(repeats);
        desk.run(&format!("run {} --test", arguments(&desk, target, bodies[0], 20))).exits(0);
        for machine in options.chosen(&["idle", "busy"]) {
            let _neighbours = neighbours(machine == "busy");
            let differences = DIFFERENCES.iter().filter(|(name, _)| chosen.contains(name));
            let cells: Vec<String> =
                differences.map(|&(_, units)| tally(&desk, target, &bodies, units).to_string()).collect();
            println!("| {target}, {machine} | {} |", cells.join(" | "));
        }
    }
    println!();
    peers::peers(options);
}

/// Default runs against one long fork, which times 0.5 s in one batch after as long a warm-up. The
/// machine's own speed wanders, so the two ways alternate and each run is held against its neighbour.
pub fn solo(options: &Options) {
    const ALONE: &str = "--filter a$ -f 1 -wi 5 -w 100ms -i 1 -r 500ms --no-interleave --no-check-state";
    header("Target | Median of default ÷ solo | Within 15% | Solo within 15% of its own last run");
    let desk = Desk::default();
    for target in options.chosen(&["native", "chromium", "firefox"]) {
        let (mut ratios, mut controls) = (Vec::new(), Vec::new());
        for body in bodies(target, false) {
            let arguments = arguments(&desk, target, body, 20);
            let time_ns = |way: &str| {
                let analysis = analyse(&records(&desk, format!("{arguments} {way}").trim(), 1)[0]);
                analysis.set_results[0].rows[0].time_ns.expect("it was measured").estimate
            };
            let mut solo_ns = time_ns(ALONE);
            for _ in 0..options.repeats.unwrap_or(3) {
                let (default_ns, next_solo_ns) = (time_ns(""), time_ns(ALONE));
                ratios.push(default_ns / f64::midpoint(solo_ns, next_solo_ns));
                controls.push(next_solo_ns / solo_ns);
                solo_ns = next_solo_ns;
            }
            eprintln!("  {body}: {:.3}", ratios[ratios.len() - 1]);
        }
        let close = |ratios: &[f64]| {
            format!(
                "{} of {}",
                ratios.iter().filter(|ratio| (0.85..=1.15).contains(*ratio)).count(),
                ratios.len()
            )
        };
        let middle = ratios.iter().copied().collect::<Sorted>().median();
        println!("| {target} | {middle:.3} | {} | {} |", close(&ratios), close(&controls));
    }
}
