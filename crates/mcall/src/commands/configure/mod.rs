//! Showing and changing the config.

use mcall_core::{Error, Result};

use crate::invocation::Invocation;

pub fn servers(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "servers is not available in this build"))
}

pub fn config_path(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "config_path is not available in this build"))
}

pub fn add(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "add is not available in this build"))
}

pub fn remove(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "remove is not available in this build"))
}

pub fn enable(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "enable is not available in this build"))
}

pub fn disable(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "disable is not available in this build"))
}

pub fn trust(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "trust is not available in this build"))
}

pub fn doctor(_: &mut Invocation) -> Result<()> {
    Err(Error::usage("not_available", "doctor is not available in this build"))
}
