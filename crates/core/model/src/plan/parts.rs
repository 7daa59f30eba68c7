//! A plan's typed parts. `None` means that the run decides.

use super::demo::Demo;
use super::mode::Mode;
use crate::range::Range;
use tickbench_abi::settings::{PARAM_PREFIX, Settings};

/// With fewer rounds there is no usable interval, so these run whatever the budget.
pub const FEWEST_ROUNDS: u32 = 3;

/// Checked settings. The default is blank: [`Plan::parse`] fills it in from the table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub(super) text: Settings,
    pub select: Select,
    pub shape: Shape,
    pub forks: Forks,
    pub stopping: Stopping,
    pub inference: Inference,
    pub checks: Checks,
    pub demo: Demo,
}

/// Which cases run, and where.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    /// A set's plan has exactly one.
    pub modes: Vec<Mode>,
    pub filter: Option<String>,
    pub exclude: Option<String>,
    pub is_native_only: bool,
    pub is_wasm_only: bool,
}

/// What a fork does before it is timed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    /// One call, only to see that the case runs.
    Smoke,
    /// The first calls of a cold fork are what is timed.
    SingleShot { warmup_batches: u32 },
    /// Loading and the first call are what is timed.
    ColdStart,
    /// Exactly so many warm-up batches.
    Fixed { warmup_batches: u32 },
    /// A pilot finds the warm-up.
    #[default]
    Auto,
}

/// What was asked of each fork.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forks {
    pub threads: u32,
    pub timeout_ns: f64,
    pub seed: Option<u32>,
    /// Read it through [`Shape`].
    pub(super) warmup_batches: Option<u32>,
    pub warmup_batch_ns: Option<f64>,
    pub turns: Option<u32>,
    pub batch_ns: Option<f64>,
    pub batch_calls: Option<u32>,
}

/// How many rounds a set gets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stopping {
    pub preset: Preset,
    pub rounds: Option<u32>,
    pub warmup_rounds: u32,
    /// A precision was asked for, and no preset that would bound the rounds spent on it.
    pub pursues_precision: bool,
    /// For the whole run.
    pub budget_ns: Option<f64>,
}

/// How much effort a run spends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preset {
    /// The half-width that a ratio's interval aims at.
    pub precision: f64,
    /// A difference is known well enough once its half-width is this share of it.
    pub difference_share: f64,
    /// The rounds before the first look at the figures.
    pub first_rounds: u32,
    /// The most rounds that the precision may take, unless a budget is set.
    pub most_rounds: u32,
    /// A fork is timed for this many times the usual length on its target.
    pub fork_factor: f64,
    /// How long a pilot may take to settle.
    pub pilot_limit_ns: f64,
}

/// All that analysis and reports read of a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Inference {
    pub level: f64,
    pub threshold: f64,
    /// The half-width that was asked for in place of the preset's.
    pub asked_precision: Option<f64>,
    /// The gate's limit, as a fraction.
    pub allowed_slowdown: Option<f64>,
    pub ops_per_invocation: Option<u32>,
    pub time_unit_ns: Option<f64>,
    pub download_bits_per_s: Option<f64>,
    pub mode: Mode,
    pub shape: Shape,
    pub threads: u32,
    pub took_turns: bool,
    pub is_batch_size_given: bool,
    pub shows_allocations: bool,
}

/// What a run looks at besides the times.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    pub compares_answers: bool,
    pub repeats_setup: bool,
    pub has_control: bool,
    pub counts_allocations: bool,
    pub counts_events: bool,
    /// Read it through [`Shape`].
    pub(super) is_smoke_test: bool,
}

impl Plan {
    /// The settings as they were given.
    pub fn text(&self) -> &Settings {
        &self.text
    }

    /// The params that were given as ranges.
    pub fn swept_params(&self) -> impl Iterator<Item = &str> {
        let ranges = self.text.iter().filter(|(_, value)| matches!(Range::parse(value), Some(Ok(_))));
        ranges.filter_map(|(name, _)| name.strip_prefix(PARAM_PREFIX))
    }
}

impl Shape {
    /// Whether the first calls of a fork are what is timed.
    pub fn is_cold(self) -> bool {
        matches!(self, Shape::Smoke | Shape::SingleShot { .. } | Shape::ColdStart)
    }
}

impl Inference {
    pub fn is_smoke_test(&self) -> bool {
        self.shape == Shape::Smoke
    }

    /// Whether cases are warmed up and timed in batches, as the empty loop and most diagnoses assume.
    pub fn is_steady_state(&self) -> bool {
        !self.shape.is_cold() && self.mode != Mode::SampleTime
    }
}
