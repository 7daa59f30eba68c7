//! Internal: from records to what people read. Shared by the page and the command, so that they agree exactly.

pub mod clock;
pub mod compose;
pub mod document;
pub mod figures;
pub mod gate;
pub mod highlight;
pub mod history;
pub mod listing;
pub mod numbers;
pub mod profile;
pub mod render;
pub mod results;
pub mod sentence;
pub mod summary;
pub mod wording;
