//! Internal: from records to what people read, and every file format besides the record itself.
//! Shared by the page and the command, so that they agree exactly.
//!
//! ```
//! let text = "title = 'Roots'\n[[case]]\nname = 'sqrt'\ncode = 'return Math.sqrt(2);'";
//! let snippet = tickbench_report::snippet::Snippet::from_toml(text).unwrap();
//! assert_eq!(snippet.manifest().groups[0].cases[0].name, "sqrt");
//! ```

pub mod clock;
pub mod course;
pub mod document;
pub mod files;
pub mod gate;
pub mod highlight;
pub mod import;
pub mod link;
pub mod numbers;
pub mod pile;
pub mod relay;
pub mod render;
pub mod results;
pub mod setting_help;
pub mod shared;
pub mod snippet;
pub mod summary;
pub mod wording;
