//! Published crates' benchmarks, under their own harness and under tickbench. A word that is a folder
//! adds that crate or workspace. `list`, `check` or `time` does only that part.

use crate::{Options, header};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_tests::command::{Desk, Ran, finish};
use tickbench_tests::in_workspace;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Harness {
    Criterion,
    Libtest,
    Bencher,
    Divan,
}

use Harness::*;

/// They were chosen by their harness alone, before any was tried. Then come the features to turn on.
const CRATES: [(&str, &str, Harness, &str); 31] = [
    ("arc-swap", "1.9.5", Criterion, ""),
    ("base64", "0.23.1", Criterion, ""),
    ("bytecount", "0.6.9", Criterion, ""),
    ("hex", "0.4.3", Criterion, ""),
    ("httparse", "1.10.1", Criterion, ""),
    ("semver", "1.0.28", Criterion, ""),
    // These two are async.
    ("async-map", "0.2.3", Criterion, ""),
    ("deadpool", "0.13.1", Criterion, ""),
    ("byteorder", "1.5.1", Libtest, ""),
    ("fastrand", "2.5.0", Libtest, ""),
    ("md-5", "0.11.0", Libtest, ""),
    ("num-integer", "0.1.47", Libtest, ""),
    ("strsim", "0.11.1", Libtest, ""),
    ("unicode-width", "0.2.3", Libtest, ""),
    ("arrayvec", "0.7.9", Bencher, ""),
    ("batch-channel", "0.4.8", Divan, ""),
    ("futures-buffered", "0.2.14", Divan, ""),
    // These two use wasm-bindgen.
    ("getrandom", "0.4.4", Libtest, "wasm_js"),
    ("ulid", "3.0.0", Bencher, ""),
    // These two were known to need files and threads. The first is published without its texts.
    ("unicode-segmentation", "1.14.0", Criterion, ""),
    ("async-executor", "1.14.1", Criterion, "static"),
    // These ten were chosen once WASI worked, half of them for their threads.
    ("concurrent-queue", "2.5.0", Criterion, ""),
    ("event-listener", "5.4.2", Criterion, ""),
    ("sharded-slab", "0.1.7", Criterion, ""),
    ("crossbeam-utils", "0.8.23", Libtest, ""),
    ("flume", "0.12.0", Criterion, ""),
    ("unicode-normalization", "0.1.26", Libtest, ""),
    ("async-task", "4.8.0", Libtest, ""),
    ("adler2", "2.0.1", Criterion, ""),
    ("ryu", "1.0.23", Criterion, ""),
    ("unicode-xid", "0.2.6", Criterion, ""),
];
const TIMED_CASES: usize = 2;

struct Subject {
    dir: PathBuf,
    harness: Harness,
    features: &'static str,
}

/// A benchmark file as their cargo built it.
struct BenchFile {
    name: String,
    program: PathBuf,
    package_dir: PathBuf,
}

fn download(name: &str, version: &str) -> PathBuf {
    let dir = in_workspace("target/crates").join(name);
    if !dir.exists() {
        let desk = Desk::default();
        finish(Command::new("cargo").current_dir(desk.path()).args(["info", &format!("{name}@{version}")]))
            .exits(0);
        let registries =
            tickbench_installer::cargo_home().join("registry/src").read_dir().expect("cargo has unpacked it");
        let mut copies =
            registries.flatten().map(|registry| registry.path().join(format!("{name}-{version}")));
        std::fs::create_dir_all(in_workspace("target/crates")).expect("target is writable");
        finish(Command::new("cp").arg("-R").args(copies.find(|copy| copy.exists())).arg(&dir)).exits(0);
        // Or cargo would take it for a stray member of our workspace.
        let manifest = std::fs::read_to_string(dir.join("Cargo.toml")).expect("it is a crate");
        std::fs::write(dir.join("Cargo.toml"), manifest + "\n[workspace]\n").expect("it is our copy");
    }
    dir
}

/// The folder of one of those crates.
pub fn published(name: &str) -> PathBuf {
    let (_, version, ..) = CRATES.into_iter().find(|(listed, ..)| *listed == name).expect("it is listed");
    download(name, version)
}

impl Subject {
    fn name(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn feature_flag(&self) -> Option<String> {
        (!self.features.is_empty()).then(|| format!("--features={}", self.features))
    }

    fn ours(&self, arguments: &[&str]) -> Ran {
        let mut command = Command::new(tickbench_tests::command::program());
        finish(command.args(arguments).arg(&self.dir).args(self.feature_flag()).args(["--format", "json"]))
    }

    /// Those that build.
    fn their_files(&self) -> Vec<BenchFile> {
        let mut command = Command::new("cargo");
        command
            .current_dir(&self.dir)
            .env("CARGO_TARGET_DIR", in_workspace("target/peers"))
            .env("RUSTC_BOOTSTRAP", "1");
        command
            .args([
                "build",
                "--workspace",
                "--bench=*",
                "--profile=bench",
                "--keep-going",
                "--message-format=json",
            ])
            .args(self.feature_flag());
        let file = |line: &str| {
            let message: Value = serde_json::from_str(line).ok()?;
            let (name, program) =
                (message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into());
            let package_dir = Path::new(message["manifest_path"].as_str()?).parent()?.into();
            (message["target"]["kind"][0] == "bench").then_some(BenchFile { name, program, package_dir })
        };
        finish(&mut command).stdout.lines().filter_map(file).collect()
    }

    fn their_cases(&self, file: &BenchFile) -> Vec<String> {
        if self.harness == Bencher {
            let names =
                |line: &str| Some(line.strip_prefix("test ")?.split_once(" ... ")?.0.trim().to_owned());
            return finish(&mut file.command()).stdout.lines().filter_map(names).collect();
        }
        let listing: &[&str] =
            if self.harness == Divan { &["--list", "--format", "terse"] } else { &["--bench", "--list"] };
        let listed = finish(file.command().env("NEXTEST", "1").args(listing)).stdout;
        listed
            .lines()
            .filter_map(|line| line.rsplit_once(": bench"))
            .map(|(name, _)| name.to_owned())
            .collect()
    }

    fn their_time_ns(&self, file: &BenchFile, case: &str) -> Option<f64> {
        let (exact, home) = (format!("^{}$", regex_lite::escape(case)), Desk::default());
        let (arguments, figure): (&[&str], &str) = match self.harness {
            Criterion => (
                &[
                    "--bench",
                    "--noplot",
                    "--warm-up-time=1",
                    "--measurement-time=1",
                    "--nresamples=2000",
                    &exact,
                ],
                r"time: +\[\S+ \S+ (\S+) (\S+)",
            ),
            Libtest => (&["--bench", "--exact", case], r"bench: +(\S+) (ns)"),
            Bencher => (&[case], r"bench: +(\S+) (ns)"),
            Divan => (&["--bench", "--min-time=0.5", "--exact", case], r"s +│ \S+ \S+s +│ (\S+) (\S+)"),
        };
        let printed = finish(file.command().env("CRITERION_HOME", home.path()).args(arguments)).stdout;
        let found = regex_lite::Regex::new(figure).expect("it is sound").captures(&printed)?;
        let unit_ns = if &found[2] == "ps" { 1e-3 } else { tickbench_model::units::unit_ns(&found[2])? };
        Some(found[1].replace(',', "").parse::<f64>().ok()? * unit_ns)
    }

    /// Our names for the cases of a file, each with the name that its harness gives it.
    fn our_cases(&self, file: &BenchFile) -> Vec<(String, String)> {
        let listed: Value =
            serde_json::from_str(&self.ours(&["list", "--bench", &file.name]).stdout).unwrap_or_default();
        let both = |case: &Value| {
            let name = case["name"].as_str().unwrap_or_default();
            let params: tickbench_abi::protocol::Params =
                serde_json::from_value(case["params"].clone()).unwrap_or_default();
            let theirs = match self.harness {
                Divan => {
                    let values = ["const", "arg"].into_iter().filter_map(|param| params.get(param));
                    values.fold(
                        format!("{}::{}", file.name.replace('-', "_"), name.replace('/', "::")),
                        |path, value| format!("{path}::{value}"),
                    )
                }
                _ => params.values().fold(name.to_owned(), |path, value| format!("{path}/{value}")),
            };
            (tickbench_model::params::with_params(name, &params), theirs)
        };
        listed["cases"].as_array().into_iter().flatten().map(both).collect()
    }
}

impl BenchFile {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.package_dir).env("CARGO_MANIFEST_DIR", &self.package_dir);
        command
    }
}

fn list(subject: &Subject) {
    let files = subject.their_files();
    let theirs: usize = files.iter().map(|file| subject.their_cases(file).len()).sum();
    let ours: usize = files.iter().map(|file| subject.our_cases(file).len()).sum();
    println!("| {} | {:?} | {theirs} | {ours} |", subject.name(), subject.harness);
}

fn check(subject: &Subject) {
    let ran = subject.ours(&["run", "--test", "--on", "native,chromium"]);
    let summary: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| {
        eprintln!("  {}", ran.stderr.lines().last().unwrap_or_default());
        Value::Null
    });
    let passed = ["native", "chromium"].map(|target| {
        let results = summary["results"].as_array().into_iter().flatten();
        let own: Vec<&Value> =
            results.filter(|result| result["target"] == target && result["name"] != "empty loop").collect();
        let mut causes: Vec<&str> = own.iter().filter_map(|result| result["error"].as_str()).collect();
        let cell = format!("{} of {}", own.len() - causes.len(), own.len());
        causes.dedup();
        causes.iter().take(3).for_each(|cause| eprintln!("  {target}: {cause}"));
        cell
    });
    let started = Instant::now();
    let again = subject.ours(&["list"]);
    let rebuilt = if again.stderr.contains("Compiling") { ", rebuilding" } else { "" };
    let seconds = started.elapsed().as_secs_f64();
    let results = summary["results"].as_array().into_iter().flatten();
    let targets: BTreeSet<&str> = results.filter_map(|result| result["wasm_target"].as_str()).collect();
    let targets = Vec::from_iter(targets).join(", ");
    println!("| {} | {} | {targets} | {seconds:.1} s{rebuilt} |", subject.name(), passed.join(" | "));
}

/// For cases spread evenly over the crate: ours ÷ theirs, and theirs ÷ its own last run, each time that they alternate.
fn time(subject: &Subject, repeats: usize) -> (Vec<f64>, Vec<f64>) {
    let files = subject.their_files();
    let cases: Vec<_> = files
        .iter()
        .flat_map(|file| subject.our_cases(file).into_iter().map(move |names| (file, names)))
        .collect();
    let (mut ratios, mut controls) = (Vec::new(), Vec::new());
    for (file, (ours, theirs)) in cases.iter().step_by(cases.len().div_ceil(TIMED_CASES).max(1)) {
        let our_time_ns = || {
            let filter =
                if ours.contains(" (") { ours.clone() } else { format!("^{}$", regex_lite::escape(ours)) };
            let summary: Value = serde_json::from_str(
                &subject.ours(&["run", "--bench", &file.name, "--filter", &filter]).stdout,
            )
            .ok()?;
            summary["results"][0]["ns_per_op"]["estimate"].as_f64()
        };
        let pairs: Vec<(f64, f64)> =
            (0..repeats).filter_map(|_| subject.their_time_ns(file, theirs).zip(our_time_ns())).collect();
        eprintln!("  {theirs}: {pairs:.1?}");
        ratios.extend(
            pairs.iter().map(|(theirs_ns, ours_ns)| ours_ns / theirs_ns).filter(|ratio| ratio.is_finite()),
        );
        controls.extend(pairs.windows(2).map(|two| two[1].0 / two[0].0));
    }
    (ratios, controls)
}

pub fn crates(options: &Options) {
    let folders: Vec<&String> = options.words.iter().filter(|word| Path::new(word).is_absolute()).collect();
    let names = CRATES.map(|(name, ..)| name);
    let wanted = if folders.is_empty() { options.chosen(&names) } else { options.named(&names) };
    let published = CRATES.into_iter().filter(|(name, ..)| wanted.contains(name));
    let subjects: Vec<Subject> = published
        .map(|(name, version, harness, features)| Subject { dir: download(name, version), harness, features })
        .chain(folders.into_iter().map(|dir| Subject { dir: dir.into(), harness: Criterion, features: "" }))
        .collect();
    let parts = options.chosen(&["list", "check", "time"]);
    if parts.contains(&"list") {
        header("Crate | Harness | It lists | We list");
        subjects.iter().for_each(list);
        println!();
    }
    if parts.contains(&"check") {
        header("Crate | Run natively | Run in Chromium | Built for | Building and listing again");
        subjects.iter().for_each(check);
    }
    if parts.contains(&"time") {
        println!();
        header("Crate | tickbench ÷ its harness, median");
        let (mut all, mut controls) = (Vec::new(), Vec::new());
        for subject in &subjects {
            let (ratios, own_controls) = time(subject, options.repeats.unwrap_or(3));
            println!("| {} | {:.2} |", subject.name(), median(ratios.iter().copied()));
            all.extend(ratios);
            controls.extend(own_controls);
        }
        let close = |ratios: &[f64]| {
            format!(
                "{} of {}",
                ratios.iter().filter(|ratio| (0.9..=1.1).contains(*ratio)).count(),
                ratios.len()
            )
        };
        println!("| All | {:.2} |", median(all.iter().copied()));
        println!(
            "\nWithin 10%: {}. Their harness against its own last run: {}.",
            close(&all),
            close(&controls)
        );
    }
}
