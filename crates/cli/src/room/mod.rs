//! A live room. It only keeps and shows what devices report: nothing here builds or runs code.

pub mod books;
pub mod journal;
pub mod ledger;
pub mod routes;
