//! What a suite or a group declares about how it is run.

use std::time::Duration;
use tickbench_abi::settings::Settings;

/// What is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Time per operation. The default.
    AverageTime,
    /// Operations per unit of time.
    Throughput,
    /// The distribution of single calls, as percentiles.
    SampleTime,
    /// The first call, or the first [`batch_size`](Options::batch_size) calls, in a cold fork.
    SingleShot,
    /// Each of the others in turn.
    All,
}

/// How cases are run. A group's options win over its suite's; the command line and the page win
/// over both. What is not set is chosen from the clock and the timings.
///
/// ```
/// use std::time::Duration;
/// use tickbench::{Mode, Suite};
///
/// let mut suite = Suite::new("Parsers");
/// suite.options().timeout(Duration::from_secs(60));
/// suite.group("startup").options().mode(Mode::SingleShot).forks(20);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) settings: Settings,
}

impl Options {
    /// Any setting by its name and text, as in `set("time-unit", "us")`. The run checks both.
    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.settings.set(name, value);
        self
    }

    fn set_duration(&mut self, name: &str, time: Duration) -> &mut Self {
        self.set(name, format_args!("{}ns", time.as_nanos()))
    }

    /// What is measured.
    pub fn mode(&mut self, mode: Mode) -> &mut Self {
        self.set("mode", ["avgt", "thrpt", "sample", "ss", "all"][mode as usize])
    }

    /// Exactly this many forks of each case. 0 runs all cases in one fork, one after the other.
    pub fn forks(&mut self, count: u32) -> &mut Self {
        self.set("forks", count)
    }

    /// Forks that run first and do not count.
    pub fn warmup_forks(&mut self, count: u32) -> &mut Self {
        self.set("warmup-forks", count)
    }

    /// Exactly this many warm-up batches in each fork.
    pub fn warmup_iterations(&mut self, count: u32) -> &mut Self {
        self.set("warmup-iterations", count)
    }

    /// The length of one warm-up batch.
    pub fn warmup_time(&mut self, time: Duration) -> &mut Self {
        self.set_duration("warmup-time", time)
    }

    /// Exactly this many timed batches in each fork.
    pub fn iterations(&mut self, count: u32) -> &mut Self {
        self.set("iterations", count)
    }

    /// The length of one timed batch.
    pub fn iteration_time(&mut self, time: Duration) -> &mut Self {
        self.set_duration("time", time)
    }

    /// Exactly this many calls in each batch.
    pub fn batch_size(&mut self, calls: u32) -> &mut Self {
        self.set("batch-size", calls)
    }

    /// Runs each case on this many threads at once. Each thread runs the case's setup for itself.
    pub fn threads(&mut self, count: u32) -> &mut Self {
        self.set("threads", count)
    }

    /// How long a setup or a batch may take before the case fails. The default is 45 s.
    pub fn timeout(&mut self, time: Duration) -> &mut Self {
        self.set_duration("timeout", time)
    }

    /// Whether to warn when cases return different results. On by default.
    pub fn check_answers(&mut self, check: bool) -> &mut Self {
        self.set("check-answers", check)
    }
}
