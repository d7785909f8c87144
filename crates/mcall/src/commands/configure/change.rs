//! `add`, `remove`, `enable` and `disable`.

use std::path::Path;

use mcall_core::config::{self, Addition, edit};
use mcall_core::{Error, Result, auth};
use serde_json::json;

use super::{conclude, with_verb};
use crate::commands::login;
use crate::grammar::{Flag, Verb};
use crate::invocation::Invocation;
use crate::terminal::report;

pub fn add(invocation: &mut Invocation) -> Result<()> {
    let file =
        edit::add(addition(invocation)?, invocation.line.flags.has(Flag::Project), invocation.caller())?;
    if let Ok(first) = invocation.config()?.entry(name(invocation))
        && first.source != file
    {
        report::warning(&format!("here, the entry of that name at {} comes first", first.place()));
    }
    if let Some(flag) = misplaced_flag(invocation) {
        report::warning(&format!(
            "{flag} follows the command, so it is the server's; if it is mcall's, remove the entry and put it first"
        ));
    }
    done(invocation, "added", "to", &file)
}

fn misplaced_flag(invocation: &Invocation) -> Option<&str> {
    let (command, words) = (invocation.line.flags.value(Flag::Stdio)?, &invocation.line.words[1..]);
    let takes_variables = ["docker", "podman", "nerdctl"].iter().any(|name| command.contains(name));
    let is_setting = |word: &str| {
        word.starts_with(char::is_uppercase)
            && !word.split('=').take(1).any(|name| name.contains(char::is_lowercase))
    };
    let sets = words.windows(2).find(|pair| !takes_variables && pair[0] == "-e" && is_setting(&pair[1]));
    let last = words.last().filter(|word| matches!(word.as_str(), "--project" | "--help" | "-h"));
    sets.map(|pair| &pair[0]).or(last).map(String::as_str)
}

fn addition(invocation: &Invocation) -> Result<Addition> {
    let (flags, name, rest) = (&invocation.line.flags, name(invocation), &invocation.line.words[1..]);
    let headers = flags.headers()?;
    let env: Vec<_> = flags.values(Flag::Env).collect();
    let problem = match (flags.value(Flag::Stdio), rest) {
        (Some(_), _) if !headers.is_empty() => {
            "-H and --bearer are for a URL; give a command its secrets with -e"
        }
        (Some(command), arguments) => {
            return Addition::local(name, command, arguments, &env, invocation.caller());
        }
        (None, [_]) if !env.is_empty() => "-e is for a command; give a URL its secrets with -H",
        (None, [url]) => return Addition::remote(name, url, &headers),
        (None, []) => "add needs a name, and then one URL or --stdio and a command",
        (None, _) => "add takes one URL; put --stdio before a command",
    };
    Err(Error::usage("usage", problem).suggest(Verb::Add.row().synopsis()))
}

pub fn remove(invocation: &mut Invocation) -> Result<()> {
    let (mut config, name) = (invocation.config()?, name(invocation));
    // A disabled entry has a login too.
    config.entries.iter_mut().for_each(|entry| entry.enabled = true);
    let entry = edit::removable(&config, name, invocation.line.flags.has(Flag::Project))
        .map_err(|error| with_verb(error, "remove"))?;
    edit::remove(entry, invocation.caller())?;
    if let Ok(other) = invocation.config()?.entry(name) {
        report::warning(&format!("there is still an entry of that name at {}", other.place()));
    } else if entry.source == config::own_file(invocation.caller())
        && let Ok(server) = config.resolve(entry, invocation.caller())
        && !matches!(auth::status(&server, invocation.caller()), Ok(None))
    {
        // A project's entry keeps its login, which the same entry in another checkout shares.
        login::forget(&server, invocation.caller())?;
        report::note(&format!("logged out of {name}"));
    }
    done(invocation, "removed", "from", &entry.source)
}

pub fn enable(invocation: &mut Invocation) -> Result<()> {
    switch(invocation, true)
}

pub fn disable(invocation: &mut Invocation) -> Result<()> {
    switch(invocation, false)
}

fn switch(invocation: &mut Invocation, enabled: bool) -> Result<()> {
    let config = invocation.config()?;
    let (verb, status) = if enabled { ("enable", "enabled") } else { ("disable", "disabled") };
    let entry = config.entry(name(invocation)).map_err(|error| with_verb(error, verb))?;
    edit::set_enabled(entry, enabled, invocation.caller())?;
    done(invocation, status, "as defined in", &entry.source)
}

fn name(invocation: &Invocation) -> &str {
    &invocation.line.words[0]
}

fn done(invocation: &mut Invocation, status: &str, preposition: &str, file: &Path) -> Result<()> {
    let (name, file) = (name(invocation).to_owned(), file.to_string_lossy());
    let json = json!({"name": name, "status": status, "source": file});
    conclude(invocation, &format!("{status} {name} {preposition} {file}"), &json)
}
