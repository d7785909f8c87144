//! What differs between operating systems: process trees and the daemon's socket.

#[cfg(unix)]
mod unix;

#[cfg(unix)]
pub use unix::{prepare_name_lookup, process, socket};
