//! Internal: from the command's SUITE argument to builds that targets can run.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

mod against;
mod allocator;
mod bench_files;
mod bundle;
mod c_snippet;
mod cache;
mod cargo;
mod carried_files;
pub mod clang;
pub mod commits;
mod compiled_in;
mod consent;
pub mod door;
mod git;
mod home;
pub mod layouts;
mod listing;
mod mirror;
mod origin;
mod package;
mod pairs;
mod placing;
mod plain_module;
mod product;
mod provenance;
mod revision;
mod rust_snippet;
mod selection;
mod sharing;
mod size;
pub mod snippet;
mod sources;
mod suite;
mod surroundings;
mod swap;
mod switches;
pub mod typed_code;
mod variant;
mod wasm_target;
mod workspace;

pub use bundle::without_types;
pub use cargo::CompileErrors;
pub use origin::{Features, Origin, SuiteRequest, is_link};
pub use pairs::Pairs;
pub use product::{Build, CountingProgram, Needs, NoProgram, Program, Script, Start};
pub use size::Size;
pub use suite::{OpenedSuite, UsualTarget};
pub use switches::Switches;
pub use variant::Variant;
