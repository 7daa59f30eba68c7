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

/// What a JavaScript setup or case uses, as far as that changes how it is run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptFacts {
    /// Whether it awaits outside its own functions. Not known if it did not parse.
    pub awaits: Option<bool>,
    pub uses_shared_memory: bool,
    pub uses_wasm: bool,
    pub starts_workers: bool,
    /// The text of each `` wat`…` `` literal.
    pub wat_literals: Vec<String>,
}
