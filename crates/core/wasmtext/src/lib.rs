//! Internal: WAT to a module that can be timed, and a suite's timed loop to WAT.
//!
//! ```
//! let module = tickbench_wasmtext::assemble_case(r#"(module (func (export "bench") (result i32) i32.const 1))"#);
//! assert!(module.unwrap().starts_with(b"\0asm"));
//! ```

mod assemble;
mod count;
mod disassemble;
mod error;
mod vectors;

pub use assemble::{assemble, assemble_case};
pub use count::counting;
pub use disassemble::timed_loop_text;
pub use error::WasmError;
pub use vectors::vectorised_functions;
