//! From the SUITE argument to builds that targets can run.

mod cargo;
mod criterion;
mod origin;
mod package;
mod product;
mod provenance;
pub mod rust_snippet;
mod suite;

pub use cargo::CompileErrors;
pub use origin::{Origin, SuiteRequest, is_link};
pub use product::{Build, Needs, Program, Variant};
pub use suite::OpenedSuite;
