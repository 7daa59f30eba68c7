//! A run's progress on stderr: a bar in a terminal, and a line now and then through a pipe.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::{Duration, Instant};
use tickbench_engine::drive::Observer;
use tickbench_engine::round::RoundSpec;
use tickbench_engine::schedule::Schedule;
use tickbench_model::record::{Record, Round};
use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_report::{numbers, wording};

const STEPS: u64 = 1_000;
const REDRAW_AFTER: Duration = Duration::from_millis(100);
const FIRST_LINE_AFTER: Duration = Duration::from_secs(3);
const NEXT_LINE_AFTER: Duration = Duration::from_secs(10);
const MOST_CASES_SHOWN: usize = 6;
const MOST_NAME_CHARS: usize = 60;

/// It is drawn between rounds only: a ticking thread would share the cores with the forks.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    /// Counted from the start.
    next_due: Duration,
}

impl Progress {
    pub fn new() -> Progress {
        let style = ProgressStyle::with_template("{bar:24.cyan/dim} {prefix}\n{msg}");
        let style = style.expect("the template is sound").progress_chars("━╸─");
        let bar = ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        let next_due = if bar.is_hidden() { FIRST_LINE_AFTER } else { Duration::ZERO };
        Progress { bar, started: Instant::now(), next_due }
    }

    pub fn hidden() -> Progress {
        Progress { bar: ProgressBar::hidden(), started: Instant::now(), next_due: Duration::MAX }
    }
}

impl Observer for Progress {
    async fn before_round(&mut self, schedule: &Schedule, next: &RoundSpec) {
        let elapsed = self.started.elapsed();
        if elapsed < self.next_due {
            return;
        }
        let (record, done) = (schedule.record(), schedule.progress());
        let latest = record.rounds.iter().rfind(|round| round.dropped.is_none());
        let target = printable(&record.targets[latest.map_or(next.target, |round| round.target)].target);
        let status = format!("{} on {target}", time_left(elapsed, done));
        let times = latest.map(|round| times_so_far(record, round)).unwrap_or_default();
        if self.bar.is_hidden() {
            let times: String = times.iter().map(|(name, time)| format!("; {name}: {time}")).collect();
            say!("{:.0}% done, {status}{times}", 100.0 * done);
            self.next_due = elapsed + NEXT_LINE_AFTER;
        } else {
            let rows: Vec<String> = times.iter().map(|(name, time)| format!("{time:>12}  {name}")).collect();
            self.bar.set_prefix(status);
            self.bar.set_message(rows.join("\n"));
            self.bar.set_position((STEPS as f64 * done) as u64);
            self.bar.force_draw();
            self.next_due = elapsed + REDRAW_AFTER;
        }
    }

    fn will_overrun(&mut self, least_ns: f64) {
        self.bar.suspend(|| say!("{}", wording::overrun(least_ns)));
    }
}

/// For the rounds that are planned. A close call gets more.
fn time_left(elapsed: Duration, done: f64) -> String {
    if done == 0.0 {
        return "warming up".into();
    }
    let seconds = (elapsed.as_secs_f64() * (1.0 - done) / done).ceil();
    if seconds < 100.0 {
        format!("about {seconds} s left")
    } else {
        format!("about {:.0} min left", seconds / 60.0)
    }
}

/// The mean time of a call for the first cases of a round's set. Verdicts wait for the end, since one that is read
/// after every round would be wrong too often.
fn times_so_far(record: &Record, latest: &Round) -> Vec<(String, String)> {
    let is_alike =
        |round: &&Round| (round.set, round.target) == (latest.set, latest.target) && round.dropped.is_none();
    let rounds: Vec<&Round> = record.rounds.iter().filter(is_alike).collect();
    let row = |&case: &usize| {
        let times_ns: Vec<f64> =
            rounds.iter().filter_map(|round| Some(round.fork_of(case)?.ns_per_call())).collect();
        let mean_ns = times_ns.iter().sum::<f64>() / times_ns.len() as f64;
        let name = printable(&record.cases[case].label()).chars().take(MOST_NAME_CHARS).collect();
        let is_timed = mean_ns > 0.0 && !record.sets[latest.set].plan.inference.is_smoke_test();
        is_timed.then(|| (name, numbers::time(mean_ns)))
    };
    record.sets[latest.set].cases.iter().filter_map(row).take(MOST_CASES_SHOWN).collect()
}
