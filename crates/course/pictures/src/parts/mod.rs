//! What every picture is made of: lanes of blocks, rows on one axis, and a plot with marks on it.

pub mod lanes;
pub mod levels;
pub mod marks;
pub mod rows;
