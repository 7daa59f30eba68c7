//! Internal: the HTTP server that holds the site, and the client that the command uses.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

pub mod http;
pub mod site_files;
pub mod tls;
