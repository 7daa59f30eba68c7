//! Settings, checked and typed. The one place that knows their names, limits and defaults.

use crate::protocol::MAX_BATCH_OPS;
use crate::settings::{PARAM_PREFIX, Settings};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// How long one request to a fork may take, unless set.
pub const DEFAULT_TIMEOUT_NS: f64 = 10e9;
/// The most threads for one case.
pub const MAX_THREADS: u32 = 64;

/// What is measured, under JMH's short names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mode {
    /// Time per operation.
    #[default]
    #[serde(rename = "avgt")]
    AverageTime,
    /// Operations per time.
    #[serde(rename = "thrpt")]
    Throughput,
    /// The distribution of single calls.
    #[serde(rename = "sample")]
    SampleTime,
    /// The first calls in a cold fork.
    #[serde(rename = "ss")]
    SingleShot,
}

impl Mode {
    const ALL: [Mode; 4] = [Mode::AverageTime, Mode::Throughput, Mode::SampleTime, Mode::SingleShot];

    /// JMH's short name.
    pub fn code(self) -> &'static str {
        ["avgt", "thrpt", "sample", "ss"][self as usize]
    }

    /// Reads a short or long JMH name in any letter case.
    pub fn parse(text: &str) -> Option<Mode> {
        let long = ["averagetime", "throughput", "sampletime", "singleshottime"];
        let text = text.trim().to_ascii_lowercase();
        Mode::ALL.into_iter().find(|&mode| text == mode.code() || text == long[mode as usize])
    }
}

/// Time units by name, with their size in nanoseconds.
pub const TIME_UNITS: [(&str, f64); 6] =
    [("ns", 1.0), ("µs", 1e3), ("ms", 1e6), ("s", 1e9), ("min", 60e9), ("h", 3600e9)];

/// The size in nanoseconds of a unit as people and JMH spell it.
pub fn unit_ns(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let name = match text.as_str() {
        "us" | "μs" => "µs",
        "sec" => "s",
        "m" => "min",
        "hr" => "h",
        other => other,
    };
    TIME_UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.1)
}

/// How much effort a run spends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Preset {
    /// The half-width that a ratio's interval aims at.
    pub precision: f64,
    /// A difference is known well enough once its half-width is this share of it.
    pub difference_share: f64,
    /// The rounds of the first stage.
    pub first_rounds: u32,
    /// The most rounds of both stages, unless a budget is set.
    pub most_rounds: u32,
    /// How long a native fork is timed.
    pub fork_ns: f64,
    /// How long a pilot may take to settle.
    pub pilot_limit_ns: f64,
}

const QUICK: Preset = Preset {
    precision: 0.02,
    difference_share: 0.5,
    first_rounds: 4,
    most_rounds: 8,
    fork_ns: 25e6,
    pilot_limit_ns: 600e6,
};
const DEFAULT: Preset = Preset {
    precision: 0.005,
    difference_share: 0.5,
    first_rounds: 6,
    most_rounds: 16,
    fork_ns: 45e6,
    pilot_limit_ns: 600e6,
};
const THOROUGH: Preset = Preset {
    precision: 0.003,
    difference_share: 0.1,
    first_rounds: 20,
    most_rounds: 50,
    fork_ns: 100e6,
    pilot_limit_ns: 8e9,
};

/// Checked settings. `None` means that the run decides.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each field is the setting of that name in docs/command.md")]
pub struct Plan {
    pub modes: Vec<Mode>,
    pub level: f64,
    pub threshold: f64,
    pub preset: Preset,
    pub budget_ns: Option<f64>,
    pub forks: Option<u32>,
    pub warmup_forks: u32,
    pub warmup_iterations: Option<u32>,
    pub warmup_time_ns: Option<f64>,
    pub iterations: Option<u32>,
    pub iteration_time_ns: Option<f64>,
    pub batch_size: Option<u32>,
    pub ops_per_invocation: Option<u32>,
    pub threads: u32,
    pub timeout_ns: f64,
    pub time_unit_ns: Option<f64>,
    pub seed: Option<u32>,
    pub include: Option<String>,
    pub exclude: Option<String>,
    pub profile: bool,
    pub control: bool,
    pub check_answers: bool,
    pub check_state: bool,
    pub test: bool,
    pub interleave: bool,
    pub shared_fork: bool,
    pub reverse: bool,
    pub native_only: bool,
    pub neighbours: u32,
    pub clock_step_ns: Option<u64>,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan::parse(&Settings::default()).expect("the defaults are valid")
    }
}

impl Plan {
    /// Checks settings. The error names the setting and what it takes.
    pub fn parse(settings: &Settings) -> Result<Plan, String> {
        let mut read = Reader { settings, known: Vec::new() };
        let preset = read.with("preset", "quick, default or thorough", |text| match text {
            "quick" => Some(QUICK),
            "default" => Some(DEFAULT),
            "thorough" => Some(THOROUGH),
            _ => None,
        })?;
        let mut preset = preset.unwrap_or(DEFAULT);
        if let Some(precision) = read.percent("precision", 0.01..=100.0)? {
            preset = Preset { precision, difference_share: THOROUGH.difference_share, ..preset };
        }
        let forks = read.count("forks", 0..=10_000)?;
        let no_fork = forks == Some(0);
        let modes = read.with("mode", "avgt, thrpt, sample, ss or all", |text| match text {
            "all" => Some(Mode::ALL.to_vec()),
            list => list.split(',').map(Mode::parse).collect(),
        })?;
        let plan = Plan {
            modes: modes.unwrap_or(vec![Mode::AverageTime]),
            level: read.percent("level", 50.0..=99.99)?.unwrap_or(0.95),
            threshold: read.percent("threshold", 0.0..=100.0)?.unwrap_or(0.01),
            preset,
            budget_ns: read.duration("budget")?,
            forks: forks.map(|forks| forks.max(1)),
            warmup_forks: read.count("warmup-forks", 0..=1_000)?.unwrap_or(0),
            warmup_iterations: read.count("warmup-iterations", 0..=100_000)?,
            warmup_time_ns: read.duration("warmup-time")?,
            iterations: read.count("iterations", 1..=100_000)?,
            iteration_time_ns: read.duration("time")?,
            batch_size: read.count("batch-size", 1..=MAX_BATCH_OPS)?,
            ops_per_invocation: read.count("ops-per-invocation", 1..=u32::MAX)?,
            threads: read.count("threads", 1..=MAX_THREADS)?.unwrap_or(1),
            timeout_ns: read.duration("timeout")?.unwrap_or(DEFAULT_TIMEOUT_NS),
            time_unit_ns: read.with("time-unit", "ns, us, ms, s or min", unit_ns)?,
            seed: read.count("seed", 0..=u32::MAX)?,
            include: read.text("filter").map(str::to_owned),
            exclude: read.text("exclude").map(str::to_owned),
            profile: read.switch("profile")?.unwrap_or(false),
            control: read.switch("control")?.unwrap_or(false),
            check_answers: read.switch("check-answers")?.unwrap_or(true),
            check_state: read.switch("check-state")?.unwrap_or(true),
            test: read.switch("test")?.unwrap_or(false),
            interleave: read.switch("interleave")?.unwrap_or(!no_fork),
            shared_fork: read.switch("shared-fork")?.unwrap_or(no_fork),
            reverse: read.switch("reverse")?.unwrap_or(false),
            native_only: read.switch("native-only")?.unwrap_or(false),
            neighbours: read.count("neighbours", 0..=16)?.unwrap_or(0),
            clock_step_ns: read.duration("clock-step")?.map(|ns| ns.min(1e9) as u64),
        };
        match settings.iter().find(|(name, _)| !read.known.contains(name) && !name.starts_with(PARAM_PREFIX))
        {
            Some((name, _)) => {
                Err(format!("there is no setting \"{name}\"; the settings are {}", read.known.join(", ")))
            }
            None => Ok(plan),
        }
    }

    /// The mode of a set, whose settings hold only one.
    pub fn mode(&self) -> Mode {
        self.modes[0]
    }

    /// The step of the clock as the forks read it.
    pub fn step_ns(&self, own_step_ns: f64) -> f64 {
        own_step_ns.max(self.clock_step_ns.unwrap_or(0) as f64)
    }

    /// Whether the first calls of a fork are what is timed.
    pub fn is_cold(&self) -> bool {
        self.test || self.mode() == Mode::SingleShot
    }

    /// The warm-up batches of each fork, unless a pilot finds the warm-up.
    pub fn fixed_warmup_batches(&self) -> Option<u32> {
        if self.test { Some(0) } else { self.warmup_iterations.or(self.is_cold().then_some(0)) }
    }

    /// Whether a set begins with a pilot.
    pub fn needs_pilot(&self) -> bool {
        self.fixed_warmup_batches().is_none()
    }

    /// Whether cases are warmed up and timed in batches, as the floor and most diagnoses assume.
    pub fn is_steady_state(&self) -> bool {
        !self.test && matches!(self.mode(), Mode::AverageTime | Mode::Throughput)
    }
}

struct Reader<'a> {
    settings: &'a Settings,
    known: Vec<&'static str>,
}

impl<'a> Reader<'a> {
    fn text(&mut self, name: &'static str) -> Option<&'a str> {
        self.known.push(name);
        self.settings.get(name)
    }

    fn with<T>(
        &mut self,
        name: &'static str,
        takes: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let refused = |text: &str| format!("{name} takes {takes}, not \"{text}\"");
        self.text(name).map(|text| parse(&text.to_ascii_lowercase()).ok_or_else(|| refused(text))).transpose()
    }

    fn count(&mut self, name: &'static str, range: RangeInclusive<u32>) -> Result<Option<u32>, String> {
        let takes = format!("a whole number from {} to {}", range.start(), range.end());
        self.with(name, &takes, |text| text.parse().ok().filter(|count| range.contains(count)))
    }

    fn percent(&mut self, name: &'static str, range: RangeInclusive<f64>) -> Result<Option<f64>, String> {
        self.with(name, &format!("a percentage from {} to {}", range.start(), range.end()), |text| {
            let percent: f64 = text.trim_end_matches('%').trim().parse().ok()?;
            range.contains(&percent).then_some(percent / 100.0)
        })
    }

    /// A bare number is in seconds, as in JMH.
    fn duration(&mut self, name: &'static str) -> Result<Option<f64>, String> {
        self.with(name, "a time from 1ns to 24h, such as 500ms or 2s", |text| {
            let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
            let ns = number.trim().parse::<f64>().ok()? * if unit.is_empty() { 1e9 } else { unit_ns(unit)? };
            (1.0..=86_400e9).contains(&ns).then_some(ns)
        })
    }

    fn switch(&mut self, name: &'static str) -> Result<Option<bool>, String> {
        self.with(name, "true or false", |text| text.parse().ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, value: &str) -> Result<Plan, String> {
        Plan::parse(&[(name, value)].into_iter().collect())
    }

    #[test]
    fn values_are_read_as_people_type_them() {
        for (text, ns) in [("2", 2e9), ("1.5 S", 1.5e9), ("100us", 1e5), ("100µs", 1e5), ("2m", 120e9)] {
            assert_eq!(parse("time", text).unwrap().iteration_time_ns, Some(ns), "{text}");
        }
        assert_eq!(parse("precision", "2 %").unwrap().preset.precision, 0.02);
        assert_eq!(parse("mode", "Throughput, ss").unwrap().modes, [Mode::Throughput, Mode::SingleShot]);
    }

    #[test]
    fn a_refusal_names_the_setting_and_what_it_takes() {
        assert_eq!(
            parse("threads", "0").unwrap_err(),
            "threads takes a whole number from 1 to 64, not \"0\""
        );
        assert!(parse("level", "0.95").unwrap_err().contains("from 50 to 99.99"));
        assert!(parse("time", "NaN").unwrap_err().starts_with("time takes"));
        assert!(parse("frks", "1").unwrap_err().starts_with("there is no setting \"frks\""));
    }
}
