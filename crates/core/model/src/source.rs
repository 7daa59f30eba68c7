//! Code that a fork can hold.

use crate::snippet::Snippet;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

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
#[allow(clippy::large_enum_variant, reason = "a run has only a few")]
pub enum Source {
    /// The site's own suite of lessons.
    Course,
    Module(Module),
    /// JavaScript or WAT.
    Snippet(Snippet),
    /// A suite of the site's that one lesson has to itself, by its file's name.
    OfLesson(String),
    /// Why there is no code for this target. Its cases fail with that, and the others run.
    Unbuilt(String),
}

/// The custom section in which a module carries JavaScript: JSON for each module's text, by name.
/// wasm-bindgen's glue goes there, so that links, baselines and sites need only one file.
pub const SCRIPTS_SECTION: &str = "tickbench-javascript";
/// A module that carries a script of this name is nothing but that: a bundled JavaScript bench file.
pub const BENCH_FILE: &str = "./bench-file.js";

/// The custom section in which a shared suite carries the text of its benchmark file, for its readers.
pub const SOURCE_SECTION: &str = "tickbench-source";

/// The custom section that lists the files and variables whose content is in a shared suite's code.
pub const COMPILED_IN_SECTION: &str = "tickbench-compiled-in";

/// Each custom section of this name holds another build to compare a suite with: its name, a zero byte and its module.
pub const BUILD_SECTION: &str = "tickbench-build";

/// A snippet's first compiled program carries each of the others, in order, in a custom section of this name.
pub const PROGRAM_SECTION: &str = "tickbench-program";

/// The custom section in which a suite carries its build that counts allocations.
pub const ALLOCATIONS_SECTION: &str = "tickbench-allocations";
/// The site's build of the course that counts allocations.
pub const COUNTING_COURSE_FILE: &str = "course-counting.wasm";
/// The site's build of the course's groups that need threads. Natively the course's own program has them.
pub const THREADS_FILE: &str = "threads.wasm";
