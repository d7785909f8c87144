//! The library behind `mcall`. It prints nothing: requests go in and events come out.
//!
//! `docs/architecture.md` shows how the modules stack; none imports from a higher one.

pub mod arguments;
pub mod auth;
pub mod caller;
pub mod catalog;
pub mod client;
pub mod config;
pub mod daemon;
pub mod engine;
mod environment;
pub mod error;
pub mod json;
pub mod network;
pub mod outcome;
pub mod protocol;
pub mod storage;
pub mod sync;
mod system;
pub mod text;
pub mod transport;
mod witness;

pub use caller::Caller;
pub use client::Client;
pub use error::{Error, Kind, Result};
#[cfg(unix)]
pub use system::socket::await_data;
