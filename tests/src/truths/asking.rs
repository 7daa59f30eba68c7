//! Puts a row's question to the command, under default settings, and judges the answer.

use super::axes::{AskedBy, Row, WrittenAs};
use super::exceptions::refusal;
use super::javascript::eval_arguments;
use super::workload::{TYPED, Workload};
use crate::command::{Desk, Ran, finish};
use serde_json::Value;
use std::collections::HashMap;
use std::fs;

/// A ratio is right if it is nearer to its truth than to the other one, so noise has no say.
const TOLERATED_FACTOR: f64 = 2.0;
/// Likewise between the two truths.
const GATE_LIMIT_PERCENT: u32 = 100;

pub enum Finding {
    Right { ratio: f64 },
    RightlyRefused,
    Wrong(String),
}

/// Rows that are written in one way share a folder, so that cargo builds their harness once.
#[derive(Default)]
pub struct Table {
    desks: HashMap<WrittenAs, Desk>,
}

impl Table {
    pub fn ask(&mut self, row: Row) -> Finding {
        let desk = self.desks.entry(row.written_as).or_default();
        prepare(desk, row.written_as);
        match (Question { desk, row }.ratio(), refusal(&row)) {
            (Err(said), Some(cause)) if said.contains(cause) => Finding::RightlyRefused,
            (Err(said), _) => Finding::Wrong(said),
            (Ok(ratio), _) if is_near(ratio, row.true_ratio) => Finding::Right { ratio },
            (Ok(ratio), _) => Finding::Wrong(format!("it gave {ratio:.2}")),
        }
    }
}

fn is_near(ratio: f64, truth: u32) -> bool {
    (1.0 / TOLERATED_FACTOR..TOLERATED_FACTOR).contains(&(ratio / f64::from(truth)))
}

/// Empties the folder, and gives it what a user would have installed.
fn prepare(desk: &Desk, written_as: WrittenAs) {
    fs::remove_dir_all(desk.path()).and_then(|()| fs::create_dir(desk.path())).expect("the desk is writable");
    let packages: &[&str] = match written_as {
        WrittenAs::OwnApi => return drop(desk.run("new .").exits(0)),
        WrittenAs::Vitest => &["vitest@4.1.12"],
        WrittenAs::Mitata => &["mitata@1.0.34"],
        WrittenAs::Tinybench | WrittenAs::BenchmarkJs => &tickbench_installer::JAVASCRIPT_TOOLS,
        _ => return,
    };
    let installed = tickbench_installer::npm_install(packages).expect("npm has them").join("node_modules");
    let mut copy = std::process::Command::new("cp");
    finish(copy.arg("-R").arg(installed).arg(desk.path())).exits(0);
    desk.write("package.json", r#"{ "type": "module" }"#);
}

struct Question<'a> {
    desk: &'a Desk,
    row: Row,
}

/// The ratio that the command gave, or what it said instead.
type Answer<T = f64> = Result<T, String>;

impl Question<'_> {
    fn ratio(&self) -> Answer {
        let planted = Workload { row: self.row, factor: self.row.true_ratio };
        let suite = planted.suite();
        match self.row.asked_by {
            AskedBy::Rivals => {
                self.write(&planted);
                of_rivals(&self.measure(&format!("run {suite}"))?)
            }
            AskedBy::Link => {
                self.write(&planted);
                let mut shared = suite;
                if suite == TYPED {
                    shared = "record.json";
                    self.measure(&format!("run {suite} --test --out {shared}"))?;
                }
                self.desk.write("shared.link", succeeded(self.desk.run(&format!("link {shared}")))?.stdout);
                of_rivals(&self.measure("run shared.link --trust")?)
            }
            AskedBy::Against => {
                self.commit_old_and_write(&planted);
                of_comparison(&self.measure(&format!("run {suite} --against HEAD"))?)
            }
            AskedBy::Baseline => {
                self.write(&Workload { factor: 1, ..planted });
                self.measure(&format!("run {suite} --save-baseline old"))?;
                self.write(&planted);
                of_comparison(&self.measure(&format!("run {suite} --baseline old"))?)
            }
            AskedBy::Gate => {
                self.commit_old_and_write(&planted);
                self.of_gate(
                    self.run(&format!("run {suite} --against HEAD --fail-if-slower {GATE_LIMIT_PERCENT}")),
                )
            }
            AskedBy::Range => {
                self.commit_old_and_write(&planted);
                let planted_in = self.commit("planted");
                self.commit("later");
                of_commits(&self.measure(&format!("run {suite} --against HEAD~2..HEAD"))?, &planted_in)
            }
            AskedBy::History => {
                self.commit_old_and_write(&planted);
                let planted_in = self.commit("planted");
                of_commits(&self.measure(&format!("run {suite} --history kept"))?, &planted_in)
            }
            AskedBy::Build => {
                self.write(&planted);
                of_comparison(&self.measure(&format!("run {suite} --build {}", planted.other_build()))?)
                    .map(f64::recip)
            }
            AskedBy::Tune => {
                self.write(&planted);
                let tuning = &self.measure(&format!("tune {suite}"))?["tuning"];
                if tuning["winner"].is_null() { Ok(1.0) } else { estimate(&tuning["speedup"]) }
            }
        }
    }

    fn write(&self, workload: &Workload) {
        for (path, text) in workload.files() {
            self.desk.write(path, text);
        }
    }

    fn commit_old_and_write(&self, planted: &Workload) {
        self.desk.write(".gitignore", "node_modules\nkept");
        self.write(&Workload { factor: 1, ..*planted });
        self.commit("old");
        self.write(planted);
    }

    /// Returns the hash.
    fn commit(&self, note: &str) -> String {
        self.desk.write("NOTES", note);
        self.desk.commit_all(".");
        self.desk.git("rev-parse HEAD").trim().to_owned()
    }

    fn run(&self, line: &str) -> Ran {
        let line = format!("{line} --on {} --format json", self.row.target);
        let Some(flags) = line.strip_prefix(&format!("run {TYPED}")) else { return self.desk.run(&line) };
        let typed = eval_arguments(&Workload { row: self.row, factor: self.row.true_ratio });
        finish(self.desk.command(&format!("eval{flags}")).args(typed))
    }

    fn measure(&self, line: &str) -> Answer<Value> {
        Ok(succeeded(self.run(line))?.json())
    }

    fn of_gate(&self, ran: Ran) -> Answer {
        let right_status = if self.row.true_ratio == 1 { 0 } else { 1 };
        let summary: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        match ran.status == Some(right_status) && failures(&summary).is_empty() {
            true => of_comparison(&summary),
            false => Err(what_was_said(&ran)),
        }
    }
}

fn succeeded(ran: Ran) -> Answer<Ran> {
    if ran.status == Some(0) { Ok(ran) } else { Err(what_was_said(&ran)) }
}

fn list<'a>(summary: &'a Value, field: &str) -> &'a [Value] {
    summary[field].as_array().map_or(&[], Vec::as_slice)
}

fn failures(summary: &Value) -> Vec<&str> {
    list(summary, "results").iter().filter_map(|result| result["error"].as_str()).collect()
}

fn what_was_said(ran: &Ran) -> String {
    let summary = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let last_error = ran
        .stderr
        .rfind("error")
        .map_or(ran.stderr.lines().last().unwrap_or_default(), |start| &ran.stderr[start..]);
    let cause = failures(&summary).first().copied().unwrap_or(last_error);
    format!(
        "exit status {}: {}",
        ran.status.unwrap_or(-1),
        cause.split_whitespace().collect::<Vec<_>>().join(" ")
    )
}

fn estimate(figure: &Value) -> Answer {
    figure["estimate"].as_f64().ok_or_else(|| "it gave no figure".into())
}

/// The figure that the verdict was made from. A large one must have got a verdict.
fn of_comparison(summary: &Value) -> Answer {
    let [comparison] = list(summary, "comparisons") else {
        return Err(format!("it made {} comparisons", list(summary, "comparisons").len()));
    };
    let ratio = estimate(&comparison[if comparison["basis"] == "typical" { "typical" } else { "ratio" }])?;
    let verdict = comparison["verdict"].as_str().unwrap_or_default();
    let needed = if ratio > 1.0 { "slower" } else { "faster" };
    if is_near(ratio, 1) || verdict == needed {
        Ok(ratio)
    } else {
        Err(format!("it called {ratio:.2} {verdict}"))
    }
}

/// In some harnesses each case stands alone, so a reader divides their times.
fn of_rivals(summary: &Value) -> Answer {
    match (list(summary, "comparisons"), list(summary, "results")) {
        ([], [first, second]) => Ok(estimate(&second["ns_per_op"])? / estimate(&first["ns_per_op"])?),
        _ => of_comparison(summary),
    }
}

/// The change that is laid to the planted commit, or 1 if none is. No other commit may get a large one.
fn of_commits(summary: &Value, planted_in: &str) -> Answer {
    if list(summary, "history").is_empty() {
        return Err("it followed no case".into());
    }
    let mut of_planted = 1.0;
    for change in list(summary, "changes") {
        let ratio = estimate(&change["ratio"])?;
        if change["commit"] == planted_in {
            of_planted = ratio;
        } else if !is_near(ratio, 1) {
            return Err(format!("it laid {ratio:.2} to another commit"));
        }
    }
    Ok(of_planted)
}
