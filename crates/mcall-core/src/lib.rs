//! The library behind `mcall`. It prints nothing: requests go in and events come out.
//!
//! `docs/architecture.md` shows how the modules stack; each imports only from those below it.

pub mod arguments;
pub mod auth;
pub mod caller;
pub mod catalog;
pub mod config;
pub mod error;
pub mod json;
pub mod network;
pub mod storage;
pub mod text;

pub use caller::Caller;
pub use error::{Error, Kind, Result};
