//! What a local server gets of the caller's environment.

use std::ffi::OsStr;

use super::policy::any_matches;
use super::server::Program;
use crate::caller::Environment;

impl Program {
    /// The environment that the server gets, and the names of the caller's secrets that it does not.
    pub fn environment(&self, caller: &Environment) -> (Environment, Vec<String>) {
        let mut withheld = Vec::new();
        let inherited = caller.iter().filter(|(name, _)| {
            let bytes = name.as_encoded_bytes();
            if is_for_mcall(bytes) || self.env.iter().any(|(own, _)| is_same(own, name)) {
                return false;
            }
            let is_kept = !is_secret(bytes) || any_matches(&self.inherit, &name.to_string_lossy());
            if !is_kept {
                withheld.push(name.to_string_lossy().into_owned());
            }
            is_kept
        });
        let own =
            self.env.iter().filter_map(|(name, value)| Some((OsStr::new(name), OsStr::new(value.as_ref()?))));
        let environment = inherited.chain(own).collect();
        (environment, withheld)
    }
}

fn is_same(own: &str, name: &OsStr) -> bool {
    if cfg!(windows) { name.eq_ignore_ascii_case(own) } else { name == own }
}

/// Credentials for other servers, and settings of one command, which must not start a second instance.
fn is_for_mcall(name: &[u8]) -> bool {
    const NAMES: &str = "MCP_HEADERS MCP_AUTH_TOKEN MCP_CLIENT_ID MCP_CLIENT_SECRET MCP_CALLBACK_URL \
        MCP_NO_DAEMON MCP_DAEMON_TIMEOUT MCP_TIMEOUT MCP_STRICT_ENV MCP_CONCURRENCY MCP_MAX_RETRIES \
        MCP_RETRY_DELAY MCP_VERBOSE MCALL_FORMAT MCALL_IDLE_TIMEOUT MCALL_SESSION MCALL_READ_ONLY";
    name.starts_with(b"MC")
        && (name.starts_with(b"MCALL_INPUT_") || NAMES.split(' ').any(|own| own.as_bytes() == name))
}

pub fn is_secret(name: &[u8]) -> bool {
    let ends = |suffix: &[u8]| {
        name.len() >= suffix.len() && name[name.len() - suffix.len()..].eq_ignore_ascii_case(suffix)
    };
    ends(b"TOKEN") || ends(b"SECRET") || ends(b"KEY") || ends(b"PASSWORD") || ends(b"_PAT")
}
