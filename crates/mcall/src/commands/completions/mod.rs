//! Completion.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn completions(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "completions is not available in this build"))
}

/// The hidden first argument with which a completion script asks for candidates.
pub const COMPLETE_VERB: &str = "__complete";

pub fn complete(_typed: &[std::ffi::OsString]) -> std::io::Result<()> {
    Ok(())
}
