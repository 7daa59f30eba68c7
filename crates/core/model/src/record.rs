//! The stored form of a run. Everything that is reported is a pure function of it.
//!
//! Users keep these files. Within one [`RECORD_VERSION`], fields may only be added, with a default.

use crate::history::History;
use crate::plan::Plan;
use crate::side::Side;
use crate::target::TargetKind;
use crate::tuning::Tuning;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::{Answer, CaseKey, ClockProfile, Facts, Profile};

/// The value of a record's `format` field.
pub const RECORD_FORMAT: &str = "tickbench-record";
/// The newest version that this release reads, and the one it writes.
pub const RECORD_VERSION: u32 = 1;

/// Follows the name of a baseline's second copy.
pub const CONTROL_SUFFIX: &str = " (control)";

/// A deeper stack keeps its innermost frames.
pub const MAX_STACK_DEPTH: usize = 128;

/// The frame that stands for all JavaScript that a wasm module calls.
pub const JAVASCRIPT_FRAME: &str = "(calls to JavaScript)";
/// How a frame begins that stands for a system library's functions without names.
pub const UNNAMED_FRAME_START: &str = "(in ";
/// The frame of a sample that is in no function of the case's own.
pub const LOOP_FRAME: &str = "(the loop, and what was inlined into it)";

/// One run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Always [`RECORD_FORMAT`].
    pub format: String,
    /// See [`RECORD_VERSION`].
    pub version: u32,
    /// What was measured.
    pub title: String,
    /// When the run began, in milliseconds since 1970.
    pub started_unix_ms: u64,
    /// Decides the order of turns and the salts.
    pub seed: u32,
    /// False if the run was stopped.
    pub complete: bool,
    /// The code that ran and the settings chosen, as the fragment of a link, if it fits in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// The commit and flags of each build, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<String>,
    /// What a reader must know of what was measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The names of the builds that differ from the usual one only in wasm, and so are not run natively.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wasm_only_builds: Vec<String>,
    /// For a whole run of a lesson, what it concluded on each target. So it reads the same without the course.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Where the time went, if the run was one of `tickbench profile`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profiles: Vec<Stacks>,
    /// If the run was the last one of `tickbench tune`: the search that led to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuning: Option<Tuning>,
    /// If the run was over commits: what it found. It then has no cases, sets or rounds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
    /// Where it ran.
    pub targets: Vec<Environment>,
    /// What it ran, empty loops included.
    pub cases: Vec<Case>,
    /// The plan: which cases take turns, and how.
    pub sets: Vec<Set>,
    /// The measurements, in time order.
    pub rounds: Vec<Round>,
}

/// One case on one target, as a sampler saw it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stacks {
    /// The case, with its build and params.
    pub name: String,
    pub target: String,
    /// Its time in the timed run. A sampler slows what it watches, so samples only divide this among functions.
    pub call_ns: f64,
    /// Each stack, outermost function first, and how often it was seen.
    pub samples: Vec<(Vec<String>, u32)>,
    /// By function, for those whose code could be read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code: BTreeMap<String, CodeFacts>,
    /// If both wasm and JavaScript were seen to run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub boundary: Option<Boundary>,
}

/// Samples by the side of wasm's boundary that they fell on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Boundary {
    pub in_wasm: u32,
    pub in_glue: u32,
    pub in_other_javascript: u32,
    /// Those of the glue's that convert something: by what they convert, and then by function.
    pub conversions: BTreeMap<String, BTreeMap<String, u32>>,
}

impl Stacks {
    pub fn sample_count(&self) -> f64 {
        self.samples.iter().map(|(_, count)| f64::from(*count)).sum()
    }
}

/// What a function's code shows, where its samples fell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CodeFacts {
    /// The width of its vector arithmetic; 0 if it has none.
    pub vector_bits: u32,
    /// The processor's instructions in it that wasm has no counterpart of.
    pub instructions_beyond_wasm: Vec<String>,
}

/// What a lesson concludes from one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub held: bool,
    pub effect: String,
    pub conclusion: String,
    /// If the lesson is about a ratio: its estimate, low and high.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ratio: Option<[f64; 3]>,
}

/// One target, as it was during the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// `native`, `chromium`, `firefox`, `webkit` or `browser`.
    pub target: String,
    /// The browser and its version, or the compiler.
    pub engine: String,
    /// The operating system and processor, as far as they are told.
    pub platform: String,
    /// Logical cores.
    pub cores: u32,
    /// Whether the page was cross-origin isolated; absent natively.
    pub isolated: Option<bool>,
    /// The clock that timed the run.
    pub clock: Option<ClockProfile>,
    /// The engine left hot wasm unoptimised.
    #[serde(rename = "stuck_in_baseline")]
    pub is_unoptimised: bool,
    /// Set if this target was joined in from another record: when and from what that record was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occasion: Option<Occasion>,
}

/// When and from what a run was made. The fields are those of a [`Record`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Occasion {
    pub started_unix_ms: u64,
    pub seed: u32,
    pub complete: bool,
    pub builds: Vec<String>,
}

impl Environment {
    pub fn kind(&self) -> TargetKind {
        TargetKind::of_name(&self.target)
    }

    /// What one reading of its clock costs; 0 before it has been calibrated.
    pub fn read_ns(&self) -> f64 {
        self.clock.as_ref().map_or(0.0, |clock| clock.read_ns)
    }
}

/// Why a case is in the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The user asked for it.
    #[default]
    Case,
    /// A second copy of the baseline.
    Control,
    /// The empty loop.
    #[serde(rename = "floor")]
    EmptyLoop,
}

/// One case with one value for each param.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// How a fork finds it.
    pub key: CaseKey,
    /// Which of the run's builds or snippets holds it.
    pub source: usize,
    /// The name of that build, when builds are compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// What that build is in the comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    /// Why it is there.
    pub role: Role,
}

impl Case {
    /// Whether its name says that it is there to do nothing, as `baseline` is in JMH's samples.
    pub fn is_named_empty(&self) -> bool {
        const NAMES: [&str; 7] = ["baseline", "empty", "noop", "no-op", "nop", "nothing", "overhead"];
        let name = self.key.name.rsplit('/').next().unwrap_or_default();
        NAMES.iter().any(|empty| name.eq_ignore_ascii_case(empty))
    }

    /// The name that readers see.
    pub fn label(&self) -> String {
        let name = match self.role {
            Role::Case => self.key.name.clone(),
            Role::Control => format!("{}{CONTROL_SUFFIX}", self.key.name),
            Role::EmptyLoop => "empty loop".to_owned(),
        };
        match &self.build {
            Some(build) => format!("{name} [{build}]"),
            None => name,
        }
    }
}

/// Cases that take turns in the same rounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Set {
    /// The group that they come from.
    pub group: String,
    /// The part of a lesson that this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// Indices into [`Record::cases`]. The first is the baseline.
    pub cases: Vec<usize>,
    /// The empty loop to hold them against.
    #[serde(rename = "floor")]
    pub empty_loop: Option<usize>,
    /// The settings in force, with one mode.
    #[serde(rename = "settings")]
    pub plan: Plan,
    /// How often it was given more rounds after it had ended. Its intervals allow for those further looks.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub extensions: u32,
    /// If the run added it, at a size near where rivals cross: the one target that it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added_for: Option<usize>,
}

fn is_zero<Count: Default + PartialEq>(count: &Count) -> bool {
    *count == Count::default()
}

/// One fresh fork for each case of a set, on one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// Index into [`Record::sets`].
    pub set: usize,
    /// Index into [`Record::targets`].
    pub target: usize,
    /// From starting the forks to ending them.
    pub duration_us: u64,
    /// The step of the clock that timed it.
    pub step_ns: f64,
    /// Why it does not count, if it does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<Dropped>,
    /// What it was run for.
    #[serde(default, skip_serializing_if = "Stage::is_first")]
    pub stage: Stage,
    /// Its forks lived one after the other, since they would have disturbed each other. No batch then has a neighbour.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_fork_by_fork: bool,
    /// When busy neighbours were set going, and when the last had answered, in microseconds from its start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub neighbours_us: Option<(u64, u64)>,
    /// What each fork measured.
    pub forks: Vec<Fork>,
}

impl Round {
    /// The fork of one case.
    pub fn fork_of(&self, case: usize) -> Option<&Fork> {
        self.forks.iter().find(|fork| fork.case == case)
    }

    /// What happened, if this case ended the round by failing.
    pub fn failure_of(&self, case: usize) -> Option<&str> {
        match &self.dropped {
            Some(Dropped::Failed { case: failed, message }) if *failed == case => Some(message),
            _ => None,
        }
    }

    /// Whether it is a pilot that ran to its end.
    pub fn is_finished_pilot(&self) -> bool {
        self.stage == Stage::Pilot && matches!(self.dropped, None | Some(Dropped::WarmUp))
    }

    /// Whether its forks got as far as being timed.
    pub fn has_turns(&self) -> bool {
        self.forks.iter().any(|fork| !fork.batches.is_empty())
    }

    /// From starting the forks to ending them.
    pub fn duration_ns(&self) -> f64 {
        self.duration_us as f64 * 1e3
    }
}

/// Why a round was run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// It finds how long the forks must warm up.
    Pilot,
    /// One of the rounds whose number was fixed beforehand.
    #[default]
    First,
    /// One of the rounds of a set that ends as soon as a look at its figures gives an answer.
    Open,
    /// In records of earlier releases: one of the rounds that the first ones' scatter called for.
    Second,
}

impl Stage {
    fn is_first(&self) -> bool {
        *self == Stage::First
    }
}

/// Why a round is kept in the record but left out of the figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dropped {
    /// It was asked for as a warm-up fork. In records of earlier releases, it may also have come before a late tier.
    WarmUp,
    /// The tab was hidden during it.
    TabHidden,
    /// One case failed. The round is run again without it.
    Failed {
        /// Index into [`Record::cases`].
        case: usize,
        /// What happened.
        message: String,
    },
}

/// What one case did in one round.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fork {
    /// Index into [`Record::cases`].
    pub case: usize,
    /// What the case says about itself.
    pub facts: Facts,
    /// Batches before the measurement.
    pub warmup: Vec<Batch>,
    /// The timings were still falling when warm-up reached its cap.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsettled: bool,
    /// Its inputs took so long to make that a JIT may not have compiled it, so its time is only a bound.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cold: bool,
    /// In records of earlier releases: making inputs took most of the time, and the cost of timing was taken off.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_expensive_inputs: bool,
    /// The measurement. The n-th batches of a round's forks are neighbours in time.
    #[serde(rename = "samples")]
    pub batches: Vec<Batch>,
    /// In cold mode, the one batch above is the load and the first call. These are all the calls that followed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub later_batches: Vec<Batch>,
    /// In sample-time mode, the single readings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readings: Option<Readings>,
    /// What the first call returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// What further forks showed of its answers. They are asked once in a set, if its rivals' answers differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeatability: Option<Repeatability>,
    /// Allocations and counters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// Batches of a quarter of the size, after the measurement.
    #[serde(rename = "short_samples", skip_serializing_if = "Vec::is_empty")]
    pub short_batches: Vec<Batch>,
    /// With the code warm and the state made afresh: nanoseconds of the first call and of the third.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fresh_calls_ns: Vec<(u64, u64)>,
    /// Into how many timed stretches the making of inputs cut its batches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stretches: Option<u64>,
    /// How long that making took in all.
    #[serde(skip_serializing_if = "is_zero")]
    pub making_ns: u64,
    /// How long it took to set up, with the benchmarks that it had to run on the way.
    #[serde(skip_serializing_if = "is_zero")]
    pub setup_us: u64,
    /// A twin that skipped those benchmarks was as fast, so later forks skip them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stands_alone: bool,
    /// How long it waited for a core during its turns, where the system tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited_ns: Option<u64>,
    /// Counts per call, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub events: BTreeMap<String, f64>,
}

/// How far a case's answers repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repeatability {
    /// With one seed for the setup, every call gives the same.
    EveryCall,
    /// They change from call to call, but alike in every fork, whatever the seed.
    EveryFork,
    /// They come from chance, or from an input that no seed decides.
    Random,
}

impl Fork {
    /// The total time of its timed batches.
    pub fn timed_ns(&self) -> f64 {
        self.batches.iter().map(|batch| batch.ns()).sum()
    }

    /// Its value: total time over total calls.
    pub fn ns_per_call(&self) -> f64 {
        self.timed_ns() / self.batches.iter().map(|batch| batch.calls()).sum::<f64>().max(1.0)
    }
}

/// One batch: microseconds into its round, calls, and nanoseconds read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch(pub u64, pub u32, pub u64);

impl Batch {
    /// When it ended, in microseconds from the start of its round.
    pub fn at_us(self) -> u64 {
        self.0
    }

    /// How many calls it made.
    pub fn calls(self) -> f64 {
        f64::from(self.1)
    }

    /// What the clock read. It can be 0.
    pub fn ns(self) -> f64 {
        self.2 as f64
    }

    /// The time of one call.
    pub fn ns_per_call(self) -> f64 {
        self.ns() / self.calls()
    }
}

/// Every reading of a fork in sample-time mode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    /// 1, unless the clock is too coarse to time one call.
    pub calls_per_reading: u32,
    /// Each distinct reading in nanoseconds, and how often it came.
    pub histogram: Vec<(u64, u64)>,
}

impl Record {
    /// When and from what one of its targets was measured.
    pub fn occasion(&self, target: usize) -> Occasion {
        self.targets[target].occasion.clone().unwrap_or(Occasion {
            started_unix_ms: self.started_unix_ms,
            seed: self.seed,
            complete: self.complete,
            builds: self.builds.clone(),
        })
    }

    /// Takes in a record of the same cases on other targets. `positions` are those of its targets in this one.
    pub fn add_rounds_of(&mut self, other: Record, positions: &[usize]) {
        let (mut new_sets, mut new_cases) = (BTreeMap::new(), BTreeMap::new());
        for (index, set) in other.sets.into_iter().enumerate() {
            let Some(target) = set.added_for else { continue };
            for &case in &set.cases {
                new_cases.insert(case, self.cases.len());
                self.cases.push(other.cases[case].clone());
            }
            new_sets.insert(index, self.sets.len());
            let cases = set.cases.iter().map(|case| new_cases[case]).collect();
            self.sets.push(Set { cases, added_for: Some(positions[target]), ..set });
        }
        let renumber = |case: &mut usize| *case = *new_cases.get(case).unwrap_or(case);
        for mut round in other.rounds {
            (round.target, round.set) =
                (positions[round.target], *new_sets.get(&round.set).unwrap_or(&round.set));
            round.forks.iter_mut().for_each(|fork| renumber(&mut fork.case));
            if let Some(Dropped::Failed { case, .. }) = &mut round.dropped {
                renumber(case);
            }
            self.rounds.push(round);
        }
    }

    /// Whether any fork counts.
    pub fn has_figures(&self) -> bool {
        self.history.is_some() || self.rounds.iter().any(|round| round.dropped.is_none())
    }

    /// JavaScript and WAT are not meant to run natively, nor is a build that changes only wasm.
    pub fn case_runs_on(&self, case: usize, target: usize) -> bool {
        let (case, kind) = (&self.cases[case], self.targets[target].kind());
        let is_wasm_only = case.build.as_ref().is_some_and(|name| self.wasm_only_builds.contains(name));
        kind.runs(case.key.language) && !(is_wasm_only && kind.is_native())
    }

    /// Whether any of a set is meant for a target.
    pub fn runs_on(&self, set: usize, target: usize) -> bool {
        let (set, kind) = (&self.sets[set], self.targets[target].kind());
        set.added_for.is_none_or(|own| own == target)
            && set.cases.iter().any(|&case| self.case_runs_on(case, target))
            && !if kind.is_native() { set.plan.select.is_wasm_only } else { set.plan.select.is_native_only }
    }
}
