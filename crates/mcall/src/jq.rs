//! `--jq`.

use mcall_core::{Error, Result};

pub struct Filter;

impl Filter {
    pub fn compile(_source: &str) -> Result<Self> {
        Err(Error::usage("invalid_filter", "--jq is not available").suggest("pipe -f json into jq"))
    }

    /// The filter's outputs, each ended by a newline; strings are bare.
    pub fn apply(&self, json: &str) -> Result<String> {
        Ok(json.to_owned())
    }
}
