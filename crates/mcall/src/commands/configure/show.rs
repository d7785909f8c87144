//! `servers` and `config-path`.

use mcall_core::Result;
use mcall_core::config::{Entry, Purpose, edit};
use serde_json::{Map, Value};

use super::{conclude, relevant, warn_of_files};
use crate::grammar::Flag;
use crate::invocation::Invocation;

pub fn servers(invocation: &mut Invocation) -> Result<()> {
    let config = invocation.config()?;
    warn_of_files(&config);
    let entries = Value::from_iter(relevant(&config).map(listed));
    invocation.print_json(&if invocation.out.is_terminal() {
        format!("{entries:#}")
    } else {
        entries.to_string()
    })
}

fn listed(entry: &Entry) -> Map<String, Value> {
    let state = [
        ("name", entry.name.as_str().into()),
        ("transport", entry.transport().into()),
        ("enabled", entry.enabled.into()),
        ("trusted", entry.trusted.into()),
        ("source", entry.source.to_string_lossy().into()),
        ("host", entry.host().into()),
    ];
    let shadowed = entry.shadowed.then_some(("shadowed", Value::Bool(true)));
    let fault = entry.fault().map(|fault| ("error", fault.message.as_str().into()));
    let state = state.into_iter().chain(shadowed).chain(fault).map(|(key, value)| (key.to_owned(), value));
    state.chain(entry.describe(Purpose::Listing)).collect()
}

/// The file that `add` writes, then the others that define servers or cannot be read.
pub fn config_path(invocation: &mut Invocation) -> Result<()> {
    let in_project = invocation.line.flags.has(Flag::Project);
    let mut paths = vec![edit::file(in_project, invocation.caller())];
    // A named file may be one that `add` has yet to create.
    if let Some(config) = invocation.config().ok().filter(|_| !in_project) {
        for file in config.files_in_use() {
            if !paths.contains(&file.path) {
                paths.push(file.path.clone());
            }
        }
    }
    let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    conclude(invocation, &paths.join("\n"), &paths.into())
}
