//! Search.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn search(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "search is not available in this build"))
}
