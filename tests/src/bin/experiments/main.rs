//! `cargo xtask bench [NAME] [REPEATS] [TARGET|MACHINE|TOOL...]`: the timing experiments. They print Markdown.

mod costs;
mod crates;
mod crossings;
mod everyday;
mod explaining;
mod first_visit;
mod large_suites;
mod lessons;
mod new_pairs;
mod packages;
mod peers;
mod plain;
mod revisions;
mod room;
mod same_work;
mod simulated;
mod truths;
mod tuning;
mod verdicts;
mod wasi;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use tickbench_model::record::Record;
use tickbench_tests::command::{Desk, Running};

const CERTIFICATES: &str = "NODE_EXTRA_CA_CERTS";

type Experiment = fn(&Options);

const EXPERIMENTS: [(&str, Experiment); 36] = [
    ("truths", truths::truths),
    ("large-suites", large_suites::large_suites),
    ("first-example", same_work::first_example),
    ("setups", same_work::setups),
    ("first-visit", first_visit::first_visit),
    ("page", costs::page),
    ("leaks", costs::leaks),
    ("scale", costs::scale),
    ("verdicts", verdicts::verdicts),
    ("coarse", verdicts::coarse),
    ("accuracy", verdicts::accuracy),
    ("everyday", everyday::everyday),
    ("new-pairs", new_pairs::new_pairs),
    ("solo", everyday::solo),
    ("simulated", simulated::simulated),
    ("plain", plain::plain),
    ("probe", plain::probe),
    ("snippets", verdicts::snippets),
    ("bodies", verdicts::bodies),
    ("against", revisions::against),
    ("range", revisions::range),
    ("long-history", costs::long_history),
    ("crates", crates::crates),
    ("wasi", wasi::wasi),
    ("crossings", crossings::crossings),
    ("loads", crossings::loads),
    ("packages", packages::packages),
    ("cold-page", packages::cold_page),
    ("tuning", tuning::tuning),
    ("each", explaining::each),
    ("profiles", explaining::profiles),
    ("room", room::room),
    ("lessons", lessons::lessons),
    ("route", lessons::route),
    ("fixes", lessons::fixes),
    ("sliders", lessons::sliders),
];

pub struct Options {
    repeats: Option<usize>,
    words: Vec<String>,
}

impl Options {
    /// Those of `all` that were named. With no word at all, that is every one.
    pub fn named<'a>(&self, all: &[&'a str]) -> Vec<&'a str> {
        all.iter()
            .copied()
            .filter(|choice| self.words.is_empty() || self.words.iter().any(|word| word == choice))
            .collect()
    }

    /// Those of `all` that were named, or every one if the words are about something else.
    pub fn chosen<'a>(&self, all: &[&'a str]) -> Vec<&'a str> {
        Some(self.named(all)).filter(|named| !named.is_empty()).unwrap_or(all.to_vec())
    }
}

fn main() -> ExitCode {
    // It adds 48 ms to each start of Node, which few users' machines do.
    // SAFETY: there is no other thread yet.
    let certificates =
        std::env::var_os(CERTIFICATES).inspect(|_| unsafe { std::env::remove_var(CERTIFICATES) });
    // SAFETY: as above. npm may still need them.
    certificates.inspect(|path| unsafe { std::env::set_var("npm_config_cafile", path) });
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, seed] = &args[..]
        && flag == "--neighbour"
    {
        be_a_neighbour(seed.parse().unwrap_or(0));
        return ExitCode::SUCCESS;
    }
    let (numbers, words): (Vec<_>, Vec<_>) =
        args.iter().skip(1).cloned().partition(|word| word.parse::<usize>().is_ok());
    let options = Options { repeats: numbers.first().and_then(|number| number.parse().ok()), words };
    let chosen: Vec<_> =
        EXPERIMENTS.iter().filter(|(name, _)| args.first().is_none_or(|wanted| wanted == name)).collect();
    if chosen.is_empty() {
        eprintln!("the experiments are {}", EXPERIMENTS.map(|experiment| experiment.0).join(", "));
        return ExitCode::from(2);
    }
    for (name, experiment) in chosen {
        println!("\n## {name}\n");
        experiment(&options);
    }
    ExitCode::SUCCESS
}

/// Spins and sleeps for 0.1 to 1.5 s at random, until its parent closes its input.
fn be_a_neighbour(seed: u64) {
    std::thread::spawn(move || {
        let mut random = fastrand::Rng::with_seed(seed);
        loop {
            let until = Instant::now() + Duration::from_millis(random.u64(100..1_500));
            while Instant::now() < until {}
            std::thread::sleep(Duration::from_millis(random.u64(100..1_500)));
        }
    });
    let _ = std::io::stdin().read_line(&mut String::new());
}

/// Three busy neighbours for as long as the result lives, or none.
pub fn neighbours(is_busy: bool) -> Vec<Running> {
    let start = |seed: u32| {
        let mut command = Command::new(std::env::current_exe().expect("we are running"));
        Running(
            command
                .args(["--neighbour", &seed.to_string()])
                .stdin(std::process::Stdio::piped())
                .spawn()
                .expect("we can start ourselves"),
        )
    };
    (0..if is_busy { 3 } else { 0 }).map(start).collect()
}

/// The records of so many runs of the command.
pub fn records(desk: &Desk, arguments: &str, repeats: usize) -> Vec<Record> {
    let run = |_| {
        desk.run(&format!("run {arguments} --out record")).exits(0);
        tickbench_exchange::formats::read_record(&desk.read("record")).expect("we wrote it")
    };
    (0..repeats).map(run).collect()
}

/// From starting the first fork to ending the last.
pub fn seconds(record: &Record) -> f64 {
    record.rounds.iter().map(|round| round.duration_us as f64 / 1e6).sum()
}

pub fn header(columns: &str) {
    println!("| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}
