//! What servers offer.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn overview(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "overview is not available in this build"))
}

pub fn tools(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "tools is not available in this build"))
}

pub fn describe(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "describe is not available in this build"))
}

pub fn schema(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "schema is not available in this build"))
}

pub fn grep(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "grep is not available in this build"))
}

pub fn resources(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "resources is not available in this build"))
}

pub fn prompts(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "prompts is not available in this build"))
}

pub fn stats(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "stats is not available in this build"))
}

pub fn init(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "init is not available in this build"))
}
