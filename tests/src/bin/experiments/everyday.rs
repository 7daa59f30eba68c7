//! Verdicts on code as people write it, and how long the whole command takes to give one.

use crate::costs::TIME_A_RUN;
use crate::{Options, header, neighbours, peers, records};
use std::time::{Instant, SystemTime};
use tickbench_analysis::stats::{Sorted, median};
use tickbench_analysis::{Verdict, analyse};
use tickbench_exchange::formats::read_record;
use tickbench_suites::everyday::{NAMES as RUST_BODIES, baseline_units};
use tickbench_suites::unseen::NAMES as UNSEEN_RUST_BODIES;
use tickbench_tests::command::Desk;
use tickbench_tests::in_workspace;
use tickbench_tests::page::{Engine, Page};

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

/// The verdict and the seconds of the whole command. Natively, those begin once cargo is done and the cases are listed.
fn by_command(desk: &Desk, target: &str, body: &str, units: u32) -> (Verdict, f64) {
    let (arguments, started) = (arguments(desk, target, body, units), Instant::now());
    let keeping = if target == "native" { " --out record" } else { "" };
    let summary = desk.run(&format!("run {arguments} --format json{keeping}")).exits(0).json();
    let (whole_s, comparison) = (started.elapsed().as_secs_f64(), &summary["comparisons"][0]);
    let now_s = SystemTime::UNIX_EPOCH.elapsed().expect("it is after 1970").as_secs_f64();
    let since_listing_s =
        || now_s - read_record(&desk.read("record")).expect("we wrote it").started_unix_ms as f64 / 1e3;
    eprintln!("  {} forks, {}", comparison["forks"], comparison["ratio"]);
    let verdict = serde_json::from_value(comparison["verdict"].clone()).expect("it is a verdict");
    (verdict, if target == "native" { since_listing_s() } else { whole_s })
}

/// The same from pressing Run, in a page that is open already and that nobody pins.
fn by_page(desk: &Desk, page: &Page, body: &str, units: u32) -> (Verdict, f64) {
    arguments(desk, "page", body, units);
    let link = desk.run("link everyday.toml").exits(0).stdout;
    page.go("/editor");
    page.go(link.trim().split_once('#').expect("it is a link").1);
    let times = page.eval(TIME_A_RUN);
    eprintln!("  first figure after {} s", times[0]);
    let seconds = times[1].as_f64().expect("it ended");
    let verdict = match page.text(".headline") {
        text if text.starts_with("a is") => Verdict::Slower,
        text if text.starts_with("b is") => Verdict::Faster,
        _ => Verdict::Unsure,
    };
    (verdict, seconds)
}

/// REPEATS is the pairs in a cell. The word `unseen` takes other bodies.
pub fn everyday(options: &Options) {
    let (desk, pairs) = (Desk::default(), options.repeats.unwrap_or(24));
    let is_unseen = options.words.iter().any(|word| word == "unseen");
    let chosen = options.chosen(&DIFFERENCES.map(|(name, _)| name));
    header(&format!("Target | {}", chosen.join(" | ")));
    let targets = ["native", "node", "deno", "bun", "chromium", "firefox", "chromium-page", "firefox-page"];
    for target in options.named(&targets) {
        let bodies = bodies(target, is_unseen);
        let served = target.ends_with("-page").then(|| desk.serve(""));
        let engine = if target.starts_with("firefox") { Engine::Firefox } else { Engine::Chromium };
        let page = served.as_ref().map(|served| Page::open(engine, 1280, &served.url));
        let run = |body: &str, units: u32| match &page {
            Some(page) => by_page(&desk, page, body, units),
            None => by_command(&desk, target, body, units),
        };
        // It may have to be built or fetched first.
        run(bodies[0], 24);
        for machine in options.chosen(&["idle", "busy"]) {
            let _neighbours = neighbours(machine == "busy");
            let cell = |&(_, units): &(&str, u32)| {
                let mut tally = Tally::new(units);
                for body in bodies.iter().cycle().take(pairs) {
                    let (verdict, seconds) = run(body, units);
                    eprintln!("  {target} {body} {units}: {} in {seconds:.2} s", verdict.code());
                    tally.add(verdict, seconds);
                }
                tally.to_string()
            };
            let cells: Vec<String> =
                DIFFERENCES.iter().filter(|(name, _)| chosen.contains(name)).map(cell).collect();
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
