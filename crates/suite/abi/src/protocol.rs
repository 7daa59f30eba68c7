//! What a host and a fork say to each other. Built suites are stored as baselines and in links, so
//! within one [`ABI_VERSION`] these messages may only gain optional fields.

use crate::settings::Settings;
use crate::small_map::SmallMap;
#[cfg(feature = "serde")]
use serde::{Deserialize, Serialize};

/// The version of the suite ABI and of these messages.
pub const ABI_VERSION: u32 = 1;
/// The most operations in one batch: fits a JavaScript small integer and outlasts a 17 ms clock.
pub const MAX_BATCH_OPS: u32 = (1 << 30) - 1;
/// The most readings in one sample-time batch.
pub const MAX_READINGS: u32 = 100_000;
/// The variable that tells a native suite where its host listens: `PORT TOKEN`. A runtime gets the stem of two pipes.
pub const FORK_VARIABLE: &str = "TICKBENCH_FORK";

/// The variable that gives a fork in a process the seed for its setup's random numbers.
pub const SEED_VARIABLE: &str = "TICKBENCH_SEED";

/// The one event that is counted exactly, in a copy of a module that counts as it runs.
pub const WASM_INSTRUCTIONS: &str = "wasm-instructions";

/// One value for each param of a case.
pub type Params = SmallMap<String>;

/// What a case is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Language {
    /// A compiled suite.
    #[default]
    Rust,
    /// A JavaScript function body.
    Js,
    /// The same with types, which are taken out before a fork sees it.
    Ts,
    /// A module in the WebAssembly text format.
    Wat,
    /// A C function body.
    C,
    /// A C++ function body.
    Cpp,
}

impl Language {
    /// Whether it is C or C++.
    pub fn is_c(self) -> bool {
        matches!(self, Language::C | Language::Cpp)
    }

    /// Whether a compiler makes a module of it, and machine code too.
    pub fn is_compiled(self) -> bool {
        matches!(self, Language::Rust | Language::C | Language::Cpp)
    }

    /// The language of the setup that goes with it, types aside.
    pub fn of_setup(self) -> Language {
        if self.is_compiled() { self } else { Language::Js }
    }
}

/// Everything that a subject can run.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct Manifest {
    /// The suite's title.
    pub title: String,
    /// Its groups, in declared order.
    pub groups: Vec<Group>,
}

/// Cases that are compared with each other, once for each combination of params.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct Group {
    /// The group's name; empty for a snippet.
    pub name: String,
    /// Each param and its values.
    pub params: Vec<(String, Vec<String>)>,
    /// What the code declares.
    pub settings: Settings,
    /// The cases. The first is the baseline.
    pub cases: Vec<CaseKey>,
}

/// Names one case to a fork.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct CaseKey {
    /// The full name. Empty for the empty loop, which every subject has.
    pub name: String,
    /// What it is written in.
    pub language: Language,
    /// The values of its params.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "SmallMap::is_empty"))]
    pub params: Params,
    /// Where to find another harness's benchmark in its file. Only the subject that listed it reads the bits.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub locator: Option<u32>,
    /// The name that the subject knows it by, where the host has renamed it to tell it from another.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub declared_name: Option<String>,
    /// The steps to leave out on the way to it. See [`failed_step`].
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub left_out_steps: Vec<u32>,
    /// It needs none of its file's other benchmarks, so the fork does not run them.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub skips_others: bool,
}

/// A fork reaches another harness's benchmark by running earlier ones, each of which is a step. In wasm, a panic in
/// a step's thread ends the fork, and the error message names the step. A new fork can then leave it out.
pub fn failed_step(message: &str) -> Option<u32> {
    let (_, rest) = message.split_once("a thread failed in earlier step ")?;
    rest.split(':').next()?.parse().ok()
}

impl CaseKey {
    /// The key as its subject listed it.
    pub fn as_declared(&self) -> CaseKey {
        let name = self.declared_name.as_ref().unwrap_or(&self.name).clone();
        CaseKey { name, declared_name: None, ..self.clone() }
    }
}

/// A request from host to fork. Each gets one [`Reply`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub enum Request {
    /// Passed to the subject, untimed.
    Ask(Query),
    /// Measure the benchmark clock, or the time-of-day clock.
    Calibrate {
        /// `Date.now` or `SystemTime` in place of `performance.now` or `Instant`.
        time_of_day: bool,
    },
    /// Time one batch.
    Batch(BatchRequest),
    /// Keep a core busy, as a neighbour would.
    Spin {
        /// For how long.
        ns: u64,
    },
}

/// One batch of one case.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct BatchRequest {
    /// Which of the fork's cases.
    pub slot: usize,
    /// Operations between two readings of the clock.
    pub ops: u32,
    /// Untimed operations first, to refill caches and predictors after the wait.
    pub lead_in_ops: u32,
    /// For a case that takes inputs: the most operations in one timed stretch. With 0, as many as fit in memory.
    #[cfg_attr(feature = "serde", serde(default))]
    pub inputs_at_once: u32,
    /// Each stretch begins with a few more operations, untimed, which warm the body again after the making of inputs.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub leads_into_stretches: bool,
    /// In sample-time mode, how many times to time `ops` operations.
    pub readings: Option<u32>,
    /// Round the clock down to this step.
    pub clock_step_ns: Option<u64>,
    /// Also count events, such as instructions, over the timed operations.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "std::ops::Not::not"))]
    pub counts_events: bool,
}

/// An untimed question to a subject.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub enum Query {
    /// List the cases.
    Describe,
    /// The same, but give each a brief run on the way. A JavaScript file that fails unless its
    /// benchmarks have run asks for this, by replying [`Reply::Done`] to [`Query::Describe`]. It also shows
    /// which files another harness's Rust reads.
    DescribeByRunning,
    /// List the cases of another harness's module, leaving out these steps. See [`failed_step`].
    DescribeWithout(Vec<u32>),
    /// Call each case of a JavaScript bench file once, from its first up to this one.
    CallUpTo(CaseKey),
    /// Make `cases[slot]` ready, with fresh state.
    Open {
        /// Every case that this fork will hold.
        cases: Vec<CaseKey>,
        /// The one to set up now.
        slot: usize,
        /// How many threads run it.
        threads: u32,
        /// Which of them this is, where each thread is a worker of its own.
        thread: u32,
    },
    /// In an engine: load a case and set it up as this fork's only one, with no code that another fork has compiled.
    /// The reply is [`Reply::Opened`], and says how long that took.
    OpenCold(CaseKey),
    /// In an engine: say how much code the fork has loaded. The reply is [`Reply::Opened`].
    Weigh,
    /// Call the case once and say what it returned.
    Answer {
        /// Which of the fork's cases.
        slot: usize,
    },
    /// Count allocations and custom counters over some operations.
    Profile {
        /// Which of the fork's cases.
        slot: usize,
        /// How many operations.
        ops: u32,
    },
    /// Start the counters that [`BatchRequest::counts_events`] reads. The reply is [`Reply::Opened`], and says what is missing.
    StartCounters,
    /// Say whether the engine optimises hot wasm.
    ProbeEngine,
    /// Run the trial-level teardown of every case.
    Close,
}

/// A fork's reply. It comes from the code under test: check it with [`Reply::checked`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub enum Reply {
    /// To [`Query::Describe`].
    Manifest(Manifest),
    /// To [`Query::Open`], and to [`Query::Close`] by a case that has said more about itself since.
    Opened(Facts),
    /// To [`Query::CallUpTo`]: each case that ran without a fault, and the nanoseconds that its call took.
    Called(Vec<(CaseKey, u64)>),
    /// To [`Query::Answer`]; nothing if the case returns nothing that can be compared.
    Answer(Option<Answer>),
    /// To [`Query::Profile`].
    Profile(Profile),
    /// To [`Query::ProbeEngine`].
    Engine {
        /// Hot code stayed unoptimised.
        #[cfg_attr(feature = "serde", serde(rename = "stuck_in_baseline"))]
        is_unoptimised: bool,
    },
    /// To [`Request::Calibrate`].
    Clock(ClockProfile),
    /// To [`Request::Batch`].
    Timed(Timed),
    /// To a request that has no result.
    Done,
    /// To any request: the case is over, for this reason.
    Failed(String),
}

/// The time of one batch.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct Timed {
    /// Time inside the timed region.
    pub ns: u64,
    /// The same with the making and dropping of inputs.
    pub wall_ns: u64,
    /// Into how many timed stretches the making of inputs cut it. Suites of the first release do not say.
    #[cfg_attr(feature = "serde", serde(default))]
    pub stretches: u32,
    /// For a case that sets itself up again for each reading, however many operations it has: how long that took.
    /// It is not part of `wall_ns`.
    #[cfg_attr(feature = "serde", serde(default))]
    pub restart_ns: u64,
    /// How long the fork waited for a core meanwhile, where the system tells.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub waited_ns: Option<u64>,
    /// In sample-time mode, each distinct reading in nanoseconds and how often it came.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub histogram: Vec<(u64, u32)>,
    /// What was counted inside the timed region, by name.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "SmallMap::is_empty"))]
    pub events: SmallMap<u64>,
}

/// What a case says about itself. Most comes in reply to [`Query::Open`], `uncounted` to [`Query::StartCounters`],
/// and what [`Facts::update`] takes to [`Query::Close`]. Stored suites send all three in this one shape.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Facts {
    /// Bytes that one operation processes.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub bytes: Option<f64>,
    /// Elements that one operation processes.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub elements: Option<f64>,
    /// Operations that one call of the body performs.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub ops_per_invocation: Option<u32>,
    /// Compiled with debug assertions.
    pub debug_build: bool,
    /// The setup can run again in the same fork, and leaves the code warm.
    pub reopens: bool,
    /// The case has custom counters.
    pub has_counters: bool,
    /// In wasm, the timed loop's index in the function table.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub loop_table_index: Option<u32>,
    /// Natively, how far the timed loop lies after the function `tickbench_anchor`.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub loop_offset: Option<i64>,
    /// Why there are no hardware counters, if they were asked for.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub uncounted: Option<String>,
    /// What this platform did in place of what was asked.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub note: Option<String>,
    /// Google Benchmark's counters, as that library would give them for the last batch.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "SmallMap::is_empty"))]
    pub counters: SmallMap<f64>,
    /// The first lines that its setup printed.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub setup_output: Option<String>,
    /// The first lines that its first call printed.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub call_output: Option<String>,
    /// How its calls changed what the setup made, in words.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub state_change: Option<String>,
    /// It starts promises and does not wait for them.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub drops_promises: bool,
    /// Rust's name for the target that its module was built for, if it is a Rust suite in wasm.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub wasm_target: Option<String>,
    /// In wasm: threads that it started itself were still there when it was closed.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "std::ops::Not::not"))]
    pub leaves_threads: bool,
    /// The files that its setup wrote, where that is known. They are never stored.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Vec::is_empty"))]
    pub written_files: Vec<String>,
    /// In reply to [`Query::OpenCold`]: the time of its imports and its setup.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub load_ns: Option<f64>,
    /// In reply to [`Query::Weigh`].
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub weight: Option<Weight>,
}

/// The size of what a fork has loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct Weight {
    /// As it was loaded.
    pub bytes: u32,
    /// With each file gzipped by itself.
    pub gzipped_bytes: u32,
}

/// What a case returned from its first call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct Answer {
    /// The start of the value as text.
    pub preview: String,
    /// A hash of all of that text.
    pub digest: u32,
}

/// Builds an [`Answer`] from text of any length in constant memory.
#[derive(Default)]
pub struct AnswerWriter(Answer);

impl AnswerWriter {
    const PREVIEW_BYTES: usize = 60;

    /// The answer, unless nothing or only `()` was written.
    pub fn finish(self) -> Option<Answer> {
        (!matches!(self.0.preview.as_str(), "" | "()")).then_some(self.0)
    }
}

impl std::fmt::Write for AnswerWriter {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        for character in text.chars() {
            // FNV-1a, spelt out because std's hashers may change and stored builds must still agree.
            self.0.digest = (self.0.digest ^ u32::from(character)).wrapping_mul(0x0100_0193);
            if self.0.preview.len() < Self::PREVIEW_BYTES {
                self.0.preview.push(character);
            }
        }
        Ok(())
    }
}

/// Counts over `ops` untimed operations. What a platform cannot count is absent.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Profile {
    /// How many calls were counted.
    pub ops: u32,
    /// Calls of the allocator.
    pub allocations: Option<u64>,
    /// Bytes asked of it.
    pub allocated_bytes: Option<u64>,
    /// The most bytes live at once within one call, above those live at its start.
    pub peak_bytes: Option<u64>,
    /// How much the wasm memory grew between setup and the end of the fork.
    pub memory_growth_bytes: Option<u64>,
    /// The case's own counters.
    pub counters: SmallMap<u64>,
}

/// What calibration found.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize, Deserialize))]
pub struct ClockProfile {
    /// The smallest difference that two readings show.
    pub step_ns: f64,
    /// How far a tick typically comes from when it is due.
    pub jitter_ns: f64,
    /// The cost of one reading.
    pub read_ns: f64,
    /// How often the clock went backwards.
    pub backward_steps: u32,
    /// The last ticks seen: the readings that each took, and how far the clock then moved, in ns.
    pub ticks: Vec<(u32, u64)>,
}

/// No timing, count or size is believed above this: about eleven days in nanoseconds.
const MAX_QUANTITY: f64 = 1e15;
const MAX_MESSAGE_CHARS: usize = 2_000;

/// Whether a time, count or size could have been measured.
pub fn is_plausible(quantity: f64) -> bool {
    (0.0..=MAX_QUANTITY).contains(&quantity)
}

fn has_few_short_names<V>(counters: &SmallMap<V>) -> bool {
    counters.keys().len() <= 64 && counters.keys().all(|name| name.len() <= 200)
}

impl ClockProfile {
    /// Whether calibration could have produced this.
    pub fn is_plausible(&self) -> bool {
        (1.0..=1e9).contains(&self.step_ns)
            && [self.jitter_ns, self.read_ns].into_iter().all(is_plausible)
            && self.ticks.len() <= 1_000
    }
}

impl Facts {
    /// Whether a case could have declared this.
    pub fn is_plausible(&self) -> bool {
        let Facts { note, wasm_target, uncounted, setup_output, call_output, state_change, .. } = self;
        let texts = [note, wasm_target, uncounted, setup_output, call_output, state_change];
        [self.bytes, self.elements, self.load_ns].into_iter().flatten().all(is_plausible)
            && self.ops_per_invocation != Some(0)
            && has_few_short_names(&self.counters)
            && texts.into_iter().flatten().all(|text| text.len() <= MAX_MESSAGE_CHARS)
    }

    /// Takes in what the case said when it was closed.
    pub fn update(&mut self, later: Facts) {
        self.bytes = later.bytes.or(self.bytes);
        self.elements = later.elements.or(self.elements);
        self.note = later.note.or(self.note.take());
        self.counters = later.counters;
        self.setup_output = later.setup_output;
        self.call_output = later.call_output;
        self.state_change = later.state_change;
        self.drops_promises = later.drops_promises;
        self.leaves_threads = later.leaves_threads;
    }
}

/// A reply that ends its case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadReply {
    /// The fork says why it failed.
    Failed(String),
    /// It holds a number or a text that no measurement gives.
    OutOfBounds,
}

impl Reply {
    /// The reply, or else the error as a failure.
    pub fn of(outcome: Result<Reply, impl std::fmt::Display>) -> Reply {
        outcome.unwrap_or_else(|error| Reply::Failed(error.to_string()))
    }

    /// The reply if it reports no failure and is within bounds.
    pub fn checked(self) -> Result<Reply, BadReply> {
        let plausible = match &self {
            Reply::Failed(message) => {
                return Err(BadReply::Failed(message.chars().take(MAX_MESSAGE_CHARS).collect()));
            }
            Reply::Timed(timed) => {
                is_plausible(timed.ns.max(timed.wall_ns).max(timed.restart_ns) as f64)
                    && timed.events.keys().len() <= 16
                    && timed.histogram.len() <= MAX_READINGS as usize
                    && timed
                        .histogram
                        .iter()
                        .all(|&(ns, count)| is_plausible(ns as f64) && count <= MAX_READINGS)
            }
            Reply::Called(calls) => calls.iter().all(|&(_, ns)| is_plausible(ns as f64)),
            Reply::Clock(clock) => clock.is_plausible(),
            Reply::Opened(facts) => facts.is_plausible(),
            Reply::Answer(answer) => answer.as_ref().is_none_or(|answer| answer.preview.len() <= 100),
            Reply::Profile(profile) => profile.ops > 0 && has_few_short_names(&profile.counters),
            Reply::Manifest(_) | Reply::Engine { .. } | Reply::Done => true,
        };
        if plausible { Ok(self) } else { Err(BadReply::OutOfBounds) }
    }
}
