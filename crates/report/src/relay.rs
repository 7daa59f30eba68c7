//! What the page and the command say to each other over loopback. Both ends come from one binary,
//! so none of this is a stored or public format.

use crate::snippet::Snippet;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickbench_core::host::job::{Finished, Job};
use tickbench_core::record::Environment;

/// The header that carries the server's token.
pub const TOKEN_HEADER: &str = "x-tickbench-token";

/// A wasm module, as base64 in JSON.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module(pub Vec<u8>);

impl Serialize for Module {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Module {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Module, D::Error> {
        STANDARD.decode(String::deserialize(input)?).map(Module).map_err(serde::de::Error::custom)
    }
}

/// Code that a browser fork can hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// The site's own suite of lessons.
    Course,
    Module(Module),
    /// JavaScript or WAT.
    Snippet(Snippet),
}

/// From a page that measures for the command. The response is the next [`Order`].
#[derive(Debug, Serialize, Deserialize)]
pub enum AgentReport {
    Ready(Environment),
    Loaded,
    Finished(Result<Finished, String>),
    /// The last request was answered with [`Order::Wait`].
    Waiting,
    /// The round's forks are warm, and wait to be put on one core.
    Warm,
    /// A job is under way. This one is answered at once.
    Working,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Load {
        sources: Vec<Source>,
        can_pin: bool,
    },
    Do(Job),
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
}

/// Code that the command can run natively for the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NativeSource {
    Course,
    Served,
    Rust(Snippet),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct NativeJob {
    pub source: NativeSource,
    pub job: Job,
}
