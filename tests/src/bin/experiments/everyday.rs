//! Verdicts on code as people write it: 20 units of work against 20, 21 and 24.

use crate::{Options, header, neighbours, peers, records};
use tickbench_analysis::stats::{Sorted, median};
use tickbench_analysis::{Basis, Comparison, SetResult, Verdict, analyse};
use tickbench_model::record::{Record, Role};
use tickbench_report::numbers;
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

/// What `tickbench run` takes to run every body against so many units: Rust natively, and JavaScript in a browser.
fn arguments(desk: &Desk, target: &str, units: &str) -> String {
    if target == "native" {
        return format!("@tests/suites --bench everyday --on native -p units={units}");
    }
    // The counts are read from memory, so that neither case is compiled with a constant one. Identical code
    // must be the same text: Firefox runs one body 2% faster after `counts[0]` than after `counts[1]`.
    let setup = javascript() + "const work = workOf(body), counts = Int32Array.of(0, 20, units);";
    let index = if units == "20" { 1 } else { 2 };
    let cases = format!(
        "[{{ name = 'a', code = 'return work(counts[1]);' }}, {{ name = 'b', code = 'return work(counts[{index}]);' }}]"
    );
    let params = format!("{{ body = {JAVASCRIPT_BODIES:?}, units = [{units}] }}");
    desk.write("everyday.toml", format!("setup = '''{setup}'''\nparams = {params}\ncase = {cases}"));
    format!("everyday.toml --on {target}")
}

pub fn javascript() -> String {
    std::fs::read_to_string(in_workspace("tests/suites/everyday.js")).expect("it is committed")
}

/// One body against so many units of itself, in one run.
pub struct Pair {
    pub body: String,
    pub units: u32,
    pub result: SetResult,
    seconds: f64,
    timed_seconds: f64,
}

impl Pair {
    pub fn all_in(record: &Record) -> Vec<Pair> {
        let pair = |result: SetResult| {
            let params = &record.cases[result.rows[0].case].key.params;
            let rounds = || record.rounds.iter().filter(|round| round.set == result.set);
            let forks = rounds()
                .flat_map(|round| &round.forks)
                .filter(|fork| record.cases[fork.case].role == Role::Case);
            Pair {
                body: params["body"].clone(),
                units: params["units"].parse().expect("it is a number"),
                seconds: rounds().map(|round| round.duration_ns() / 1e9).sum(),
                timed_seconds: forks.map(|fork| fork.timed_ns() / 1e9).sum(),
                result,
            }
        };
        analyse(record).set_results.into_iter().map(pair).collect()
    }

    fn comparison(&self) -> &Comparison {
        &self.result.comparisons[0]
    }

    pub fn baseline_ns(&self) -> f64 {
        self.result.rows[0].time_ns.expect("it was measured").estimate
    }
}

/// Of the pairs with so many units, those that pass a test, as "3 of 40".
fn tally(pairs: &[Pair], units: &[u32], test: impl Fn(&Comparison) -> bool) -> String {
    let chosen: Vec<&Pair> = pairs.iter().filter(|pair| units.contains(&pair.units)).collect();
    format!("{} of {}", chosen.iter().filter(|pair| test(pair.comparison())).count(), chosen.len())
}

fn print_row(name: &str, pairs: &[Pair]) {
    let is_slower = |comparison: &Comparison| comparison.verdict == Verdict::Slower;
    let holds_one = |comparison: &Comparison| {
        comparison.ratio.and_then(|ratio| ratio.bounds).is_some_and(|(low, high)| (low..=high).contains(&1.0))
    };
    let rows = pairs.iter().flat_map(|pair| &pair.result.rows);
    let warned = rows.filter(|row| !row.diagnoses.is_empty()).count();
    let by_mean = pairs.iter().filter(|pair| {
        pair.units == 21 && is_slower(pair.comparison()) && pair.comparison().basis == Basis::Mean
    });
    let cells = [
        tally(pairs, &[20], |comparison| comparison.verdict.is_different()),
        tally(pairs, &[20], holds_one),
        format!("{} ({})", tally(pairs, &[21], is_slower), by_mean.count()),
        tally(pairs, &[24], is_slower),
        tally(pairs, &[21, 24], |comparison| comparison.verdict == Verdict::Same),
        format!("{:.2} s", median(pairs.iter().map(|pair| pair.seconds))),
        format!("{:.0}%", 100.0 * median(pairs.iter().map(|pair| pair.timed_seconds / pair.seconds))),
        format!("{warned} of {}", 2 * pairs.len()),
    ];
    println!("| {name} | {} |", cells.join(" | "));
}

/// For finding out which body a miss comes from.
fn log_bodies(pairs: &[Pair]) {
    let mut bodies: Vec<&str> = pairs.iter().map(|pair| pair.body.as_str()).collect();
    bodies.sort_unstable();
    bodies.dedup();
    for body in bodies {
        let own: Vec<&Pair> = pairs.iter().filter(|pair| pair.body == body).collect();
        let verdicts = [20, 21, 24].map(|units| {
            let codes =
                own.iter().filter(|pair| pair.units == units).map(|pair| pair.comparison().verdict.code());
            codes.collect::<Vec<_>>().join(" ")
        });
        let diagnoses = own.iter().flat_map(|pair| &pair.result.rows).flat_map(|row| &row.diagnoses);
        let mut warnings: Vec<&str> = diagnoses.map(|&diagnosis| diagnosis.code()).collect();
        warnings.dedup();
        let time = numbers::time(median(own.iter().map(|pair| pair.baseline_ns())));
        eprintln!("  {body}, {time}: {}. {}", verdicts.join("; "), warnings.join(" "));
    }
}

pub fn everyday(options: &Options) {
    header(
        "Target | Identical called different | Its interval holds 1 | 5% found (by the mean) | 20% found \
         | Either called `same` | Median time | Timed | Cases with a warning",
    );
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(5));
    for target in options.chosen(&["native", "chromium", "firefox", "node"]) {
        // A page cannot pin its workers.
        for machine in options.chosen(&["idle", "busy", "page"]) {
            if machine == "page" && ["native", "node"].contains(&target) {
                continue;
            }
            let pinning = if machine == "page" { " --no-pinning" } else { "" };
            desk.run(&format!("run {} --test", arguments(&desk, target, "20"))).exits(0);
            let _neighbours = neighbours(machine == "busy");
            let runs = |units: &str, repeats: usize| {
                records(&desk, &(arguments(&desk, target, units) + pinning), repeats)
            };
            let pairs: Vec<Pair> = [runs("20", repeats), runs("21,24", repeats)]
                .iter()
                .flatten()
                .flat_map(Pair::all_in)
                .collect();
            print_row(&format!("{target}, {machine}"), &pairs);
            log_bodies(&pairs);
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
        let bodies: &[&str] =
            if target == "native" { &tickbench_suites::everyday::NAMES } else { &JAVASCRIPT_BODIES };
        let (mut ratios, mut controls) = (Vec::new(), Vec::new());
        for body in bodies {
            let arguments = format!("{} -p body={body}", arguments(&desk, target, "20"));
            let time_ns = |way: &str| {
                Pair::all_in(&records(&desk, format!("{arguments} {way}").trim(), 1)[0])[0].baseline_ns()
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
