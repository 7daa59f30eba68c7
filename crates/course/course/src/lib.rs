//! Internal: the lessons as data, what each claims, and what the page asks of their pictures.

mod claim;
mod coverage;
pub mod drawing;
mod lesson;
pub mod selector;
pub mod text;

pub use claim::Claim;
pub use coverage::{Coverage, USUAL_FORKS_PER_DRAW};
pub use lesson::{Course, CourseError, Knob, Knobs, Lesson, LessonPart, NOT_SETTLED};
