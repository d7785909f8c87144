//! What a file switches off of servers that may be defined elsewhere, for hosts that merge their files key by key.
//!
//! Limits only take away, so those of a project need no approval.

use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::policy::any_matches;

#[derive(Default, Serialize, Deserialize)]
pub struct Limits {
    pub servers: Vec<(String, ServerLimits)>,
    /// Globs of `SERVER_TOOL`.
    pub tools_off: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct ServerLimits {
    pub disabled: bool,
    pub allowed: Option<Vec<String>>,
    pub denied: Vec<String>,
    pub read_only: bool,
}

impl Limits {
    pub fn apply(&self, name: &str, definition: &mut Definition) {
        let own = self.servers.iter().rfind(|(server, _)| server == name).map(|(_, limits)| limits);
        definition.disabled |= own.is_some_and(|own| own.disabled);
        let Ok(settings) = &mut definition.settings else { return };
        settings.denied.extend(self.denied_tools(name));
        let Some(own) = own else { return };
        settings.denied.extend_from_slice(&own.denied);
        settings.read_only |= own.read_only;
        if let Some(tools) = &own.allowed {
            settings.allowed = Some(match &settings.allowed {
                Some(before) => tools.iter().filter(|tool| names_one_of(before, tool)).cloned().collect(),
                None => tools.clone(),
            });
        }
    }

    /// The part of each glob in `tools_off` that is about one server's tools.
    fn denied_tools(&self, server: &str) -> impl Iterator<Item = String> {
        let prefix = format!("{server}_");
        self.tools_off.iter().filter_map(move |glob| match glob.strip_suffix('*') {
            Some(start) if prefix.starts_with(start) => Some("*".to_owned()),
            _ => glob.strip_prefix(&prefix).or(glob.starts_with('*').then_some(glob)).map(str::to_owned),
        })
    }
}

/// A glob counts only if it is among them, since it could match more than they do.
fn names_one_of(globs: &[String], tool: &String) -> bool {
    globs.contains(tool) || glob::Pattern::escape(tool) == *tool && any_matches(globs, tool)
}
