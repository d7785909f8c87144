//! Servers that no file defines: a URL, a command, an entry that a program gives, and the built-in example.

use super::checks;
use super::definition::Definition;
use super::dialect::Dialect;
use super::policy::Policy;
use super::resolve::{self, Origin};
use super::server::{Flavor, OAuth, Program, Remote, Server, Tls};
use super::sources::Places;
use super::variables::{Expander, Syntax};
use super::{hosts, mask};
use crate::{Caller, Error, Result, json};

pub const EXAMPLE: &str = "example";

pub fn example(caller: &Caller) -> Result<Server> {
    let program = program(resolve::own_executable()?, vec!["__example".into()]);
    Ok(Server { program: Some(program), ..blank(EXAMPLE.into(), caller) })
}

pub fn command(line: &str, places: &Places) -> Result<Server> {
    let origin = Origin::none(places);
    let mut words = checks::split_command(line, line, &places.caller.directory)
        .map_err(|error| error.suggest("quote the command as a whole: --stdio 'COMMAND ARGUMENT...'"))?;
    let shown = mask::words(&words);
    let shown = if shown == words { line.to_owned() } else { shell_words::join(shown) };
    let command = origin.executable(words.remove(0))?;
    Ok(Server {
        words: vec!["--stdio".into(), shown.clone()],
        program: Some(program(command, words)),
        ..blank(shown, places.caller)
    })
}

/// Of two headers with one name, the command line's beats `MCP_HEADERS`, which beats `MCP_AUTH_TOKEN`.
pub fn url(url: &str, given: &[(String, String)], places: &Places) -> Result<Server> {
    let (origin, environment) = (Origin::none(places), &places.caller.environment);
    let mut expander = Expander::new(&origin, Syntax::Braces, &[]);
    let mut headers = Vec::new();
    if let Some(token) = environment.text("MCP_AUTH_TOKEN") {
        checks::set_header(&mut headers, "Authorization", &format!("Bearer {}", token.trim()))?;
    }
    let lines = environment.text("MCP_HEADERS").unwrap_or_default().lines();
    for (index, line) in lines.enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let (name, value) = line.split_once(':').ok_or_else(|| {
            Error::usage("invalid_variable", format!("line {} of MCP_HEADERS has no colon", index + 1))
                .suggest("write one 'Name: value' a line")
        })?;
        checks::set_header(&mut headers, name, &expander.expand(value)?)?;
    }
    for (name, value) in given {
        checks::set_header(&mut headers, name, &expander.expand(value)?)?;
    }
    let remote = Remote {
        url: checks::checked_url(url)?,
        flavor: Flavor::Http,
        headers,
        headers_helper: None,
        oauth: OAuth::default(),
        tls: Tls::default(),
        allow_insecure_http: false,
    };
    Ok(Server {
        remote: Some(remote.into()),
        warnings: expander.warnings,
        ..blank(mask::url(url), places.caller)
    })
}

pub fn entry(text: &str, places: &Places) -> Result<Server> {
    let definition = definition(text)?;
    let settings = definition.settings.as_ref().map_err(|cause| invalid_entry(cause))?;
    if definition.disabled {
        return Err(
            Error::usage("server_disabled", "the entry is disabled").suggest("remove its \"disabled\" key")
        );
    }
    let words = match (&settings.remote, &settings.command) {
        (Some(remote), _) => vec![mask::url(&remote.url)],
        (None, command) => {
            let line: Vec<_> = command.iter().chain(&settings.args).cloned().collect();
            vec!["--stdio".into(), shell_words::join(mask::words(&line))]
        }
    };
    let server = resolve::server(&words[words.len() - 1], &definition, &Origin::none(places))?;
    Ok(Server { words, ..server })
}

fn definition(text: &str) -> Result<Definition> {
    let json = json::checked(text).map_err(|error| invalid_entry(&format!("it is not JSON: {error}")))?;
    Ok(Dialect::of(hosts::own()).read(json, 1))
}

fn invalid_entry(cause: &str) -> Error {
    checks::invalid(&format!("cannot use the entry: {cause}"))
        .suggest("give an object with \"command\" and \"args\", or with \"url\"")
}

fn program(command: String, args: Vec<String>) -> Program {
    Program { command, args, directory: None, env: Vec::new(), inherit: Vec::new() }
}

fn blank(name: String, caller: &Caller) -> Server {
    Server {
        words: vec![name.clone()],
        name,
        remote: None,
        program: None,
        policy: Policy { read_only: caller.read_only, ..Policy::default() },
        timeout: None,
        startup_timeout: resolve::STARTUP_TIMEOUT,
        roots: false,
        warnings: Vec::new(),
    }
}
