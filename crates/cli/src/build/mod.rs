//! From the SUITE argument to builds that targets can run.

mod bundle;
mod cache;
mod cargo;
mod consent;
mod git;
pub mod layouts;
mod mirror;
mod origin;
mod package;
mod product;
mod provenance;
mod revision;
pub mod rust_snippet;
mod selection;
mod sources;
mod suite;
mod swap;

pub use bundle::without_types;
pub use cargo::CompileErrors;
pub use origin::{Features, Origin, SuiteRequest, is_link};
pub use product::{Build, CountingProgram, Needs, Program, Variant};
pub use suite::{OpenedSuite, Place};
