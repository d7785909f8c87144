//! `add`, `remove`, `enable` and `disable`.

use std::path::Path;

use mcall_core::config::{Addition, edit};
use mcall_core::{Error, Result};
use serde_json::json;

use super::{conclude, with_verb};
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
    done(invocation, "added", "to", &file)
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
    Err(Error::usage("usage", problem).suggest(format!("mcall add {}", Verb::Add.row().usage)))
}

pub fn remove(invocation: &mut Invocation) -> Result<()> {
    let (config, name) = (invocation.config()?, name(invocation));
    let entry = edit::removable(&config, name, invocation.line.flags.has(Flag::Project))
        .map_err(|error| with_verb(error, "remove"))?;
    edit::remove(entry, invocation.caller())?;
    if let Ok(other) = invocation.config()?.entry(name) {
        report::warning(&format!("there is still an entry of that name at {}", other.place()));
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
