//! What tickbench itself costs: waiting, bytes and memory.

use crate::{Options, header, records};
use std::collections::BTreeSet;
use std::process::Command;
use std::time::Instant;
use tickbench_analysis::analyse;
use tickbench_analysis::stats::median;
use tickbench_model::history::{CaseId, Commit, History, Point, Step, Track};
use tickbench_model::record::{RECORD_FORMAT, RECORD_VERSION, Record};
use tickbench_tests::command::{Desk, finish, program};
use tickbench_tests::page::{Engine, Page};
use tickbench_tests::simulation::{Body, CHROMIUM_ISOLATED, Machine, simulate};

/// Presses Run, and resolves to the seconds until the first figure and until the end.
pub const TIME_A_RUN: &str = "new Promise(done => {
    const start = performance.now(), since = () => (performance.now() - start) / 1000; let first;
    new MutationObserver((_, observer) => {
        if (document.querySelector('#results .estimate')) first ??= since();
        if (document.querySelector('#run').textContent === 'Run') { observer.disconnect(); done([first, since()]); }
    }).observe(document.body, { subtree: true, childList: true });
    document.querySelector('#run').click();
})";

fn time_runs(page: &Page, before_each: impl Fn(usize)) -> [f64; 2] {
    let runs: Vec<_> = (0..7).map(before_each).map(|()| page.eval(TIME_A_RUN)).collect();
    [0, 1].map(|which| median(runs.iter().filter_map(|run| run[which].as_f64())))
}

pub fn browsers(options: &Options) -> impl Iterator<Item = (Engine, &'static str)> {
    let all = [(Engine::Chromium, "chromium"), (Engine::Firefox, "firefox")];
    all.into_iter().filter(|(_, target)| !options.chosen(&[target]).is_empty())
}

pub fn page(options: &Options) {
    let desk = Desk::default();
    let served = desk.serve("");
    crate::everyday::arguments(&desk, "chromium", "json-parse", 24);
    let pair = desk.run("link everyday.toml").exits(0).stdout;
    header(
        "Browser | First figure of the demo | Of a pair | Its 20% verdict | Rust edit to first figure | C edit | C++ edit | Empty loop",
    );
    for (engine, target) in browsers(options) {
        let page = Page::open(engine, 1280, &served.url);
        page.wait_for_text("moves in steps of");
        let [first_figure, _] = time_runs(&page, |_| {});
        page.go(pair.trim().split_once('#').expect("it is a link").1);
        let [of_pair, verdict] = time_runs(&page, |_| {});
        page.go("/editor");
        page.wait_for("document.querySelector('option[value=rust]')");
        let time_edits = |example: &str, code: fn(usize) -> String| {
            page.fill("example", example);
            if example == "6" {
                page.fill("setup", "#include <algorithm>\n#include <string>\n#include <vector>");
                page.fill("case-code 0", "return 0;");
                while page.count("#cases > .pane") > 1 {
                    page.click("[data-do='remove-case 1']");
                }
            }
            page.fill("setting forks", "1");
            if page.count("[data-do=fetch-compiler]") > 0 {
                page.click("[data-do=fetch-compiler]");
                page.wait_for("!document.querySelector('#compiler .panel')");
            }
            page.run();
            time_runs(&page, |turn| page.fill("case-code 0", &code(turn)))[0]
        };
        let rust_edit = time_edits("4", |turn| format!("sorted.iter().position(|&x| x == wanted + {turn})"));
        let c_edit = time_edits("5", |turn| {
            format!(
                "int count = 0;\nfor (int i = 0; i < 1000; i++) count += words[i] > {turn};\nreturn count;"
            )
        });
        let cpp_edit = time_edits("6", |turn| {
            format!(
                "std::vector<std::string> words(9, \"{turn}\");\nstd::sort(words.begin(), words.end());\nreturn words[0].size();"
            )
        });
        drop(page);
        let empty_loop = analyse(&records(&desk, &format!("--filter ^dead/baseline --on {target}"), 1)[0])
            .set_results
            .remove(0)
            .empty_loop;
        let empty_loop_ns =
            empty_loop.and_then(|empty_loop| empty_loop.time_ns).map_or(0.0, |time| time.estimate);
        println!(
            "| {target} | {first_figure:.2} s | {of_pair:.2} s | {verdict:.2} s | {rust_edit:.2} s | {c_edit:.2} s | {cpp_edit:.2} s | {empty_loop_ns:.2} ns |"
        );
    }
}

/// The memory and the threads of all our descendants, which takes in the browser's workers.
fn megabytes_and_threads() -> (u64, u64) {
    let listed =
        finish(Command::new("ps").args(["-eo", "pid=,ppid=,rss=,nlwp=", "--sort=start_time"])).stdout;
    let (mut ours, mut kilobytes, mut threads) = (BTreeSet::from([u64::from(std::process::id())]), 0, 0);
    for line in listed.lines() {
        let numbers: Vec<u64> = line.split_whitespace().filter_map(|number| number.parse().ok()).collect();
        if ours.contains(&numbers[1]) {
            ours.insert(numbers[0]);
            (kilobytes, threads) = (kilobytes + numbers[2], threads + numbers[3]);
        }
    }
    (kilobytes / 1_000, threads)
}

pub fn leaks(options: &Options) {
    let (desk, runs) = (Desk::default(), options.repeats.unwrap_or(200));
    let served = desk.serve("");
    let chain = desk.run("link @tests/suites/chain.toml").exits(0).stdout;
    header("Browser | Runs so far | Memory of all its processes | Their threads | Frames left");
    for (engine, target) in browsers(options) {
        let page = Page::open(engine, 1280, &served.url);
        page.go(chain.trim().split_once('#').expect("it is a link").1);
        page.fill("setting forks", "2");
        page.fill("setting iterations", "2");
        for quarter in 1..=4 {
            (0..runs / 4).for_each(|_| drop(page.eval(TIME_A_RUN)));
            // Ended workers and frames are cleared away in the background.
            std::thread::sleep(std::time::Duration::from_secs(10));
            let ((megabytes, threads), frames) = (megabytes_and_threads(), page.count("iframe"));
            println!("| {target} | {} | {megabytes} MB | {threads} | {frames} |", quarter * (runs / 4));
        }
    }
}

pub fn scale(_: &Options) {
    header("Record | Format | Time | Peak memory");
    let desk = Desk::default();
    let shapes = [
        ("1,000 cases", 1_000, "8", "24"),
        ("20,000 cases", 20_000, "6", "8"),
        ("a million samples", 2, "50", "10000"),
    ];
    for (name, cases, forks, iterations) in shapes {
        let run = simulate(
            Machine::quiet(CHROMIUM_ISOLATED),
            &vec![Body::of(300.0); cases],
            &[("forks", forks), ("iterations", iterations)],
            1,
        );
        let path = desk.write("record.json", tickbench_exchange::formats::write_record(&run.record));
        for format in ["text", "json", "html"] {
            let started = Instant::now();
            let mut command = Command::new("/usr/bin/time");
            let ran = finish(
                command.args(["-f", "%M"]).arg(program()).args(["report", "--format", format]).arg(&path),
            )
            .exits(0);
            println!(
                "| {name} | {format} | {:.2} s | {:.0} MB |",
                started.elapsed().as_secs_f64(),
                ran.stderr.trim().parse::<f64>().unwrap_or(0.0) / 1e3
            );
        }
        let served = desk.serve("");
        let page = Page::open(Engine::Chromium, 1280, &format!("{}#/open", served.url));
        page.eval("(window.longest = 0, new PerformanceObserver(list => list.getEntries().forEach(task => longest = Math.max(longest, task.duration))).observe({ type: 'longtask' }))");
        page.send_keys("input[type=file]", &path.to_string_lossy());
        page.wait_for("document.querySelector('#results .bar')");
        println!(
            "| {name} | the page's longest pause | {:.2} s | |",
            page.eval("new Promise(done => setTimeout(() => done(longest / 1000), 500))")
                .as_f64()
                .unwrap_or(0.0)
        );
    }
}

/// A folder as `--history` leaves it after 1,000 commits of 100 cases. The ratios are made up.
pub fn long_history(_: &Options) {
    let (desk, mut random) = (Desk::default(), fastrand::Rng::with_seed(1));
    let hash = |number: u64| format!("{number:07x}{:033}", 0);
    let commit = |number: u64| Commit {
        hash: hash(number),
        parent: number.checked_sub(1).map(hash),
        subject: format!("Commit {number}"),
        unix_ms: 3_600_000 * number,
        unbuilt: None,
    };
    for number in 2..1_002 {
        let track = |case: u32| {
            let ratio = [1.0, 0.99, 1.01].map(|it| f64::from(random.u32(9_950..10_050)) * it / 1e4);
            Track {
                case: CaseId { name: format!("case {case}"), target: "native".into(), ..CaseId::default() },
                reference: 0,
                points: vec![Point(2, ratio)],
                steps: vec![Step { from: 1, to: 2, ratio, is_change: random.u32(..1_000) == 0 }],
            }
        };
        let (commits, cases) = ([0, number - 1, number].map(commit).into(), (0..100).map(track).collect());
        let history = Some(History { commits, cases, ..History::default() });
        let record =
            Record { format: RECORD_FORMAT.into(), version: RECORD_VERSION, history, ..Record::default() };
        desk.write(&format!("history/{number}.json"), tickbench_exchange::formats::write_record(&record));
    }
    header("Step | Time");
    for line in ["report history", "export history --out site"] {
        let started = Instant::now();
        desk.run(line).exits(0);
        println!("| {line} | {:.1?} |", started.elapsed());
    }
    let host = tickbench_tests::static_host::StaticHost::start(&desk.path().join("site"));
    let page = Page::open(Engine::Chromium, 1280, &desk.serve("").url);
    page.eval(&format!("void (location.href = {:?})", host.url));
    page.wait_for(&format!("location.href === {:?} && document.readyState === 'complete'", host.url));
    let megabytes = desk.read("site/index.html").len() as f64 / 1e6;
    println!("| Chromium opens its {megabytes:.0} MB | {} ms |", page.eval("Math.round(performance.now())"));
}
