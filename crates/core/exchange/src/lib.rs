//! Internal: what comes in from elsewhere and goes out to it. Links, users' files, other tools'
//! results, and the messages between the page and the command.

mod carried;
pub mod embed;
mod file_marks;
pub mod formats;
pub mod import;
pub mod inputs;
mod later;
pub mod link;
mod older_records;
pub mod one_file;
pub mod outgoing;
pub mod programs;
pub mod read_error;
pub mod relay;
pub mod room;
pub mod room_record;
pub mod sections;
pub mod shared;
pub mod text;
