//! The files and flags that make a library of a C or C++ program. The page and the command both use them.
//!
//! A library holds only its timed loops. The fork's side of the protocol is ours, in JavaScript or in `c-fork`, so a
//! link stays short and a compile quick.

mod errors;
mod job;
mod pieces;
mod source;
mod tokens;
mod wasm_job;

pub use errors::explain;
pub use job::{COUNTER, Job, LINUX_FLAGS, Unit, files_read, prerequisites};
pub use tokens::returning_last;
pub use wasm_job::{WasmJob, WasmOptions, WasmOutput};
