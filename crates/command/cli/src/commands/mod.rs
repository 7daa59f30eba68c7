//! One file for each command.

pub mod clock;
pub mod code;
pub mod comment;
pub mod export;
pub mod link;
pub mod list;
pub mod new;
pub mod profile;
pub mod report;
pub mod room;
pub mod run;
pub mod serve;
pub mod tune;
