//! A run's progress on stderr.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::{Duration, Instant};
use tickbench_engine::drive::Observer;
use tickbench_engine::round::RoundSpec;
use tickbench_engine::schedule::Schedule;
use tickbench_os::say;
use tickbench_report::render::printable;
use tickbench_report::wording;

const STEPS: u64 = 1_000;
const REDRAW_AFTER: Duration = Duration::from_millis(100);

/// It is drawn between rounds only: a ticking thread would share the cores with the forks.
pub struct Progress {
    bar: ProgressBar,
    drawn: Option<Instant>,
}

impl Progress {
    pub fn new() -> Progress {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed} {wide_msg}");
        let bar = ProgressBar::new(STEPS).with_style(style.expect("the template is sound"));
        Progress { bar: bar.with_finish(ProgressFinish::AndClear), drawn: None }
    }

    pub fn hidden() -> Progress {
        Progress { bar: ProgressBar::hidden(), drawn: None }
    }
}

impl Observer for Progress {
    async fn before_round(&mut self, schedule: &Schedule, next: &RoundSpec) {
        if self.bar.is_hidden() || self.drawn.is_some_and(|drawn| drawn.elapsed() < REDRAW_AFTER) {
            return;
        }
        let (target, (_, case)) = (&schedule.record().targets[next.target].target, &next.cases[0]);
        self.bar.set_position(((STEPS as f64 * schedule.progress()) as u64).max(self.bar.position()));
        self.bar.set_message(printable(&format!("{target}: {}", case.label())));
        self.drawn = Some(Instant::now());
    }

    fn will_overrun(&mut self, least_ns: f64) {
        self.bar.suspend(|| say!("{}", wording::overrun(least_ns)));
    }
}
