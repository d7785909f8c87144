//! Logging in and out.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn auth(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "auth is not available in this build"))
}

pub fn logout(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "logout is not available in this build"))
}
