//! Keeps the gateway from offering itself, which every host's config that names it would otherwise cause.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mcall_core::config::{Server, Target};
use mcall_core::sync::locked;
use mcall_core::{Caller, Error, Result, caller};

use super::Gateway;
use crate::grammar::{self, Facts, Verb};

/// Servers inherit it, so it also stops a gateway that a script starts.
const MARK: &str = "MCALL_GATEWAY";

/// The caller in whose name the gateway starts servers.
pub fn marked(caller: &Caller) -> Result<Caller> {
    if caller.environment.switch(MARK) == Some(true) {
        return Err(Error::usage("nested_gateway", "mcall serve was started by another mcall serve")
            .suggest(format!(r#"if that is meant, give its entry "env": {{"{MARK}": "0"}}"#)));
    }
    let mut caller = caller.clone();
    caller.environment.set(MARK, "1");
    Ok(caller)
}

/// Whether an entry runs `mcall serve`: directly, through a launcher such as `uvx`, or in a shell's line.
pub fn is_gateway(server: &Server) -> bool {
    let Some(program) = &server.program else { return false };
    let serves = |words: &[String]| {
        let starts = words.iter().enumerate().filter(|(_, word)| is_mcall(word));
        starts
            .into_iter()
            .any(|(at, _)| grammar::parse(&words[at + 1..], Facts::default()).verb == Verb::Serve)
    };
    let words: Vec<_> = [&program.command].into_iter().chain(&program.args).cloned().collect();
    let in_line = |line: &String| serves(&line.split_whitespace().map(String::from).collect::<Vec<_>>());
    serves(&words) || program.args.iter().any(in_line)
}

fn is_mcall(word: &str) -> bool {
    static OWN: LazyLock<Option<PathBuf>> = LazyLock::new(|| caller::executable().ok());
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.split(['@', '=', '.']).next() == Some("mcall") || OWN.as_deref() == Some(Path::new(word))
}

impl Gateway {
    /// The names of the servers on offer.
    pub(super) fn servers(&self) -> Result<Vec<String>> {
        let caller = self.client.caller();
        let servers = locked(&self.loader).load(caller)?.servers(caller).into_iter();
        Ok(servers
            .filter_map(|(_, server)| server.ok())
            .filter(|server| !is_gateway(server))
            .map(|server| server.name)
            .collect())
    }

    /// Only ever a configured name: a model cannot make the gateway reach a URL or run a command.
    pub(super) fn resolve(&self, name: &str) -> Result<(Target, Server)> {
        let target = Target::Name(name.to_owned());
        match locked(&self.loader).resolve(&target, self.client.caller())? {
            server if is_gateway(&server) => Err(Error::usage(
                "unknown_server",
                format!("{name} is a gateway like this one, and is not offered"),
            )),
            server => Ok((target, server)),
        }
    }
}
