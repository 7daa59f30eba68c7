//! Internal: the lessons as data, what each claims, and the pictures that make its point.

mod claim;
mod lesson;
mod pictures;

pub use claim::Claim;
pub use lesson::{Course, CourseError, Knob, Knobs, Lesson, LessonPart, NOT_SETTLED};
pub use pictures::Picture;
