//! The built command, as a user runs it. These assert structure, never a time.

mod bench_files;
mod c_files;
mod c_snippets;
mod canaries;
mod checkouts;
mod comments;
mod conformance;
mod course;
mod explaining;
mod first_answer;
mod fleets;
mod gate;
mod history;
mod javascript;
mod nothing_lost;
mod other_harnesses;
mod own_code;
mod revisions;
mod room;
mod running;
mod same_conditions;
mod server;
mod shipping;
mod truths;
mod tuning;
mod wasi;

/// The shortest run that still has intervals.
const BRIEF: &str = "-f 2 -i 4 -wi 2 --format json";
