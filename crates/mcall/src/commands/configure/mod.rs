//! Showing and changing the config. None of these verbs starts or calls a server.

mod change;
mod doctor;
mod show;
mod trust;

pub use change::{add, disable, enable, remove};
pub use doctor::doctor;
use mcall_core::config::{Config, Entry};
use mcall_core::{Error, Result, json, text};
pub use show::{config_path, servers};
pub use trust::trust;

use crate::invocation::{Format, Invocation};
use crate::terminal::report;

/// Says what was done: as a line, or as JSON.
fn conclude(invocation: &mut Invocation, line: &str, json: &serde_json::Value) -> Result<()> {
    if invocation.format != Format::Text {
        return invocation.print_json(&json.to_string());
    }
    invocation.out.line(line);
    Ok(())
}

/// After a slip in a server's name, the next step is the same verb with the near name.
fn with_verb(error: Error, verb: &str) -> Error {
    let nearest = error.find_detail("near").and_then(|names| json::string(json::items(names)?.first()?));
    match nearest.map(|name| text::command([verb, &name])) {
        Some(command) => error.suggest(command),
        None => error,
    }
}

/// The entries that can be used, and those that could be once approved.
fn relevant(config: &Config) -> impl Iterator<Item = &Entry> {
    config.entries.iter().filter(|entry| !entry.shadowed || !entry.trusted && config.is_served(&entry.name))
}

fn warn_of_files(config: &Config) {
    config.problems().for_each(|problem| report::warning(&problem.message));
}
