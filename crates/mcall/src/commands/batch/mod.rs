//! Batches.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn batch(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "batch is not available in this build"))
}
