//! The three kinds of module that Rust is built to, and the files that one built for WASI carries.

use crate::module_sections::{EXPORTS, IMPORTS, holds};
use serde::{Deserialize, Serialize};

/// The custom section that holds [`Carried`] as JSON.
pub const CARRIED_SECTION: &str = "tickbench-carried";
/// The one that holds the content of those files that were read, one after the other.
pub const CONTENT_SECTION: &str = "tickbench-content";
/// The one that holds the script which serves them.
pub const FILE_SYSTEM_SECTION: &str = "tickbench-file-system";

/// In order of preference. Each can do all that those before it can, except to call JavaScript.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WasmTarget {
    /// What people ship.
    #[default]
    Plain,
    /// Files and clocks.
    Wasi,
    WasiWithThreads,
}

impl WasmTarget {
    /// Rust's name for it.
    pub fn triple(self) -> &'static str {
        match self {
            WasmTarget::Plain => "wasm32-unknown-unknown",
            WasmTarget::Wasi => "wasm32-wasip1",
            WasmTarget::WasiWithThreads => "wasm32-wasip1-threads",
        }
    }

    /// What a module was built for, by the names of its imports.
    pub fn of(module: &[u8]) -> WasmTarget {
        if !holds(module, IMPORTS, b"\x16wasi_snapshot_preview1") {
            WasmTarget::Plain
        } else if holds(module, IMPORTS, b"\x03env\x06memory") {
            WasmTarget::WasiWithThreads
        } else {
            WasmTarget::Wasi
        }
    }
}

/// Whether one worker with this module runs all of a case's threads.
pub fn runs_own_threads(module: &[u8]) -> bool {
    holds(module, EXPORTS, b"\x1atickbench_runs_own_threads")
}

pub fn opens_files(module: &[u8]) -> bool {
    holds(module, IMPORTS, b"\x16wasi_snapshot_preview1\x09path_open")
}

/// What a module or a bundle holds of the machine that built it. The home folder is written as `/~`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Carried {
    pub variables: Vec<(String, String)>,
    /// Those that the compiler read. The code may hold less than their values, so the list has only their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub compiled_variables: Vec<String>,
    pub folders: Vec<String>,
    pub files: Vec<CarriedFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CarriedFile {
    pub path: String,
    pub bytes: u64,
    /// Otherwise the benchmarks only saw that it is there.
    pub has_content: bool,
    /// Those that are carried, if it is JSON and not whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
}

impl CarriedFile {
    pub fn whole(path: String, bytes: u64) -> CarriedFile {
        CarriedFile { path, bytes, has_content: true, keys: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::WasmTarget;

    #[test]
    fn only_imports_tell_the_target() {
        let with_name_in = |kind: u8| {
            WasmTarget::of(&[&b"\0asm\x01\0\0\0"[..], &[kind, 23], b"\x16wasi_snapshot_preview1"].concat())
        };
        assert_eq!([2, 0, 11].map(with_name_in), [WasmTarget::Wasi, WasmTarget::Plain, WasmTarget::Plain]);
    }
}
