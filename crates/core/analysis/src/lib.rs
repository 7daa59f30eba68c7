//! Internal: from a record to figures and verdicts. Pure, and linear in the size of the record.
//! Of a set's plan it reads only the part named `inference`.

mod analyse;
pub mod answers;
mod cold_start;
mod comparison;
mod diagnose;
mod family;
mod figures;
pub mod gate;
mod growth;
mod percentiles;
pub mod risk;
mod rivalry;
mod series;
mod shape;
pub mod stats;
pub mod stretches;
mod sweep;
pub mod warm_up;

pub use analyse::{Analysis, analyse};
pub use cold_start::{ColdStart, Payback};
pub use comparison::{Basis, Comparison, Evidence, FORKS_FOR_SAME, Verdict};
pub use diagnose::Diagnosis;
pub use family::allow_for_number;
pub use figures::{Row, SetResult};
pub use growth::Cost;
pub use percentiles::Percentiles;
pub use risk::{next_look, risk_share_after, share_for_each};
pub use rivalry::{Crossing, Meeting, Rivalry};
pub use series::{Questions, SetRounds};
pub use sweep::Sweep;
