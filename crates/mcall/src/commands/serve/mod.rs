//! The gateway.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn serve(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "serve is not available in this build"))
}
