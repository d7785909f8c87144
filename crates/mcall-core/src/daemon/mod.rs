//! The engine behind a socket: in a process of its own, or on a thread for a direct connection.

mod host;
mod session;
pub(crate) mod wire;

pub(crate) use host::run_on_thread;
pub use host::{run_detached, run_in_foreground};

/// The hidden first argument with which a client starts the daemon.
pub const DETACHED_VERB: &str = "__daemon";
