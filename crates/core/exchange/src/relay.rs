//! What the page and the command say to each other over loopback. Both ends come from one binary,
//! so none of this is a stored or public format.

use serde::{Deserialize, Serialize};
use std::time::Duration;
use tickbench_engine::error::JobError;
use tickbench_engine::job::{Finished, Job};
use tickbench_model::record::Environment;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Source;

/// The header that carries the server's token.
pub const TOKEN_HEADER: &str = "x-tickbench-token";

/// The route that a page which measures for the command holds a request open on.
pub const PRESENCE_ROUTE: &str = "api/presence";

/// How long a server holds a request open while it has nothing to answer.
pub const LONG_POLL: Duration = Duration::from_secs(20);

/// An error that a server sends to its page, already worded for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct ServerError(pub String);

/// From a page that measures for the command. The response is the next [`Order`].
#[derive(Debug, Serialize, Deserialize)]
pub enum AgentReport {
    Ready(Environment),
    Loaded,
    Finished(Result<Finished, JobError>),
    /// The last request was answered with [`Order::Wait`].
    Waiting,
    /// The round's forks are warm, and wait to be put on one core.
    Warm,
    /// A round that is sampled waits for the sampler to start or to stop.
    Turns {
        is_beginning: bool,
    },
    /// Not sent, but inferred: the page holds a request open, and has just renewed it.
    Alive,
    /// That request was cut off, so the page is no more.
    Gone,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Load {
        sources: Vec<Source>,
        /// For each source, what `prepare` made of it, so that the page need not load that. It is JSON.
        prepared: Vec<Option<String>>,
        can_pin: bool,
    },
    Do(Job),
    /// The same, with a report before and after the turns.
    Sample(Job),
    /// Nothing yet. Browsers and proxies give up on a request that stays open for minutes.
    Wait,
    Quit,
}

/// What `tickbench serve` offers its own page.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Local {
    pub environment: Environment,
    pub clock_source: Option<String>,
    /// Rises with each rebuild of the served suite; 0 if there is none.
    pub generation: u32,
    pub served_runs_natively: bool,
    /// What the compiler said, if the last rebuild failed.
    pub build_error: Option<String>,
    /// The site that the user's links are to open, if they have named one.
    pub site_url: Option<String>,
}

/// A snippet's Rust program, for the command to build for wasm.
#[derive(Debug, Serialize, Deserialize)]
pub struct CompileJob {
    pub snippet: Snippet,
    #[serde(default)]
    pub counts_allocations: bool,
}

/// Code that the command can run natively for the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a run has only a few")]
pub enum NativeSource {
    Course,
    Served,
    Snippet(Snippet),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NativeJob {
    pub source: NativeSource,
    pub job: Job,
}

/// Cases for the command to profile. The answer is their flame graphs, as SVG.
#[derive(Debug, Serialize, Deserialize)]
pub struct ProfileJob {
    pub source: NativeSource,
    pub cases: Vec<tickbench_abi::protocol::CaseKey>,
}

/// Rust for the command to tune. The answer is the record.
#[derive(Debug, Serialize, Deserialize)]
pub struct TuneJob {
    pub source: NativeSource,
    /// Those that the page ran with.
    pub settings: tickbench_abi::settings::Settings,
}

/// A browser gives up on a request after five minutes.
pub const TUNING_BUDGET: Duration = Duration::from_secs(240);
