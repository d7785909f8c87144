//! Tool lists: their cache on disk, their schemas, how they are shown, and search.

pub mod cache;
mod describe;
pub mod example;
pub mod prose;
pub mod schema;
pub mod search;
pub(crate) mod signature;
mod tool;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub use describe::{describe, parameter_lines};
pub use schema::Schema;
pub use tool::Tool;

use crate::config::{Policy, Server};
use crate::{Error, text};

/// What a server offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub instructions: String,
    pub tools: Vec<Tool>,
    /// The names that [`Catalog::permitted`] took out.
    hidden: Vec<String>,
}

impl Catalog {
    /// Reads the JSON texts of tools. One that is malformed or repeated is left out, with a warning.
    pub fn new(instructions: &str, definitions: &[&str]) -> (Self, Vec<String>) {
        let (mut tools, mut warnings, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        for (index, definition) in definitions.iter().enumerate() {
            match Tool::parse(definition) {
                Ok(tool) if names.insert(tool.name.clone()) => tools.push(tool),
                Ok(tool) => warnings.push(format!("tool {:?} is listed twice; the first is used", tool.name)),
                Err(cause) => warnings.push(format!("tool {} of the list is left out: {cause}", index + 1)),
            }
        }
        (Self { instructions: instructions.to_owned(), tools, hidden: Vec::new() }, warnings)
    }

    pub fn find(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// Whether [`Catalog::permitted`] took any tool out.
    pub fn hides_tools(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// Only the tools that may be listed and called.
    #[must_use]
    pub fn permitted(mut self, policy: &Policy) -> Self {
        let refused = self.tools.extract_if(.., |tool| !policy.permits(&tool.name, tool.read_only));
        self.hidden.extend(refused.map(|tool| tool.name));
        self
    }
}

/// The words that name a tool in a command. A name that looks like a flag must not be read as one.
pub fn tool_words<'a>(server: &'a Server, tool: &'a str) -> impl Iterator<Item = &'a str> {
    server.words.iter().map(String::as_str).chain(tool.starts_with('-').then_some("--")).chain([tool])
}

/// Why `wanted` cannot be used. The catalog may be whole or [`Catalog::permitted`].
#[cold]
pub fn unknown_tool(server: &Server, wanted: &str, catalog: &Catalog) -> Error {
    let listing = text::command(["tools"].into_iter().chain(server.words.iter().map(String::as_str)));
    if catalog.find(wanted).is_some() || catalog.hidden.iter().any(|name| name == wanted) {
        let needs_hint = server.policy.permits(wanted, true);
        let cause = match server.policy.limit_against(wanted, !needs_hint) {
            Some(limit) => format!("{} switches it off", limit.file.display()),
            None if needs_hint => "only tools marked read-only may be used".into(),
            None => "the entry's allowedTools or disabledTools exclude it".into(),
        };
        return Error::usage("tool_not_allowed", format!("{}/{wanted} is not allowed: {cause}", server.name))
            .suggest(listing);
    }
    let permitted = catalog.tools.iter().filter(|tool| server.policy.permits(&tool.name, tool.read_only));
    let names: Vec<&str> = permitted.map(|tool| tool.name.as_str()).collect();
    let error =
        Error::usage("unknown_tool", format!("{} has no tool {:?}", server.name, text::clip(wanted, 200)));
    match text::near(wanted, names.iter().copied()) {
        near if !near.is_empty() => error
            .suggest(text::command(["info"].into_iter().chain(tool_words(server, near[0]))))
            .detail("near", near),
        _ if names.len() <= 20 => error.suggest(listing).detail("tools", names),
        _ => error.suggest(listing),
    }
}

#[cfg(test)]
mod tests;
