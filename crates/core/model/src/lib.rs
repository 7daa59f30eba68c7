//! Internal: what a run is made of. Its code, its plan, where it runs, and the record that it leaves.

pub mod c_files;
mod c_snippet;
pub mod grouping;
pub mod history;
pub mod line_map;
pub mod module_sections;
pub mod nesting;
pub mod params;
pub mod plan;
pub mod programs;
mod quantity;
pub mod range;
pub mod record;
pub mod side;
pub mod snippet;
pub mod source;
pub mod target;
pub mod tuning;
pub mod units;
pub mod validation;
pub mod wasi;
