//! Internal: a live room's server. It only keeps and shows what devices report: nothing here builds or runs code.

mod error;
pub mod journal;
mod order;
mod routes;
mod state;
mod store;

pub use routes::{Room, RoomConfig, routes};
pub use state::RoomState;
pub use store::Store;
