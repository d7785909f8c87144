//! What a file switches off of a server that may be defined elsewhere, for hosts that merge their files key by key.
//!
//! Limits only take away, so those of a project need no approval.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use super::entry::Entry;
use super::loader::Reading;
use super::policy::{Limit, Policy};
use super::{checks, hosts};
use crate::Error;

/// All that one file says.
#[derive(Default, Serialize, Deserialize)]
pub struct Limits {
    pub servers: BTreeMap<String, ServerLimits>,
    /// Globs of `SERVER_TOOL`, each with whether it is on.
    pub tools: Vec<(String, bool)>,
}

#[derive(Serialize, Deserialize)]
pub struct ServerLimits {
    pub line: usize,
    /// They stand in an entry with a command or a URL.
    pub defines_server: bool,
    /// `None` if the server is off. `Err` says why they cannot be read.
    pub policy: Result<Option<Policy>, String>,
}

impl Reading<'_> {
    /// Gives an entry the limits of its own file's `tools` map, and of the project's other files of its host.
    pub fn apply_limits(&mut self, entry: &mut Entry, home: &Contents, in_project_file: bool) {
        if !entry.host.has(hosts::LAYERED) {
            return;
        }
        entry.limits.extend(home.top.limits.on_tools(&entry.name, &entry.source, Policy::default()));
        if entry.is_named {
            return;
        }
        let (places, host) = (self.places, entry.host);
        let directories = places.ancestors().take_while(|directory| places.reaches(directory));
        for file in directories.flat_map(|at| host.project_places().map(|place| at.join(place))) {
            if file != entry.source
                && let Some(Ok(contents)) = self.contents(&file, Some(host))
            {
                contents.top.limits.apply(&file, entry, in_project_file);
            }
        }
    }
}

impl Limits {
    fn apply(&self, file: &Path, entry: &mut Entry, in_project_file: bool) {
        // Of a project's two whole entries, one replaces the other.
        let named = self.servers.get(&entry.name);
        let policy = match named.filter(|limits| !(limits.defines_server && in_project_file)) {
            None => Policy::default(),
            Some(ServerLimits { policy: Ok(Some(policy)), .. }) => policy.clone(),
            Some(limits) => {
                entry.switched_off = Some(limits.refusal(&entry.name, file));
                return;
            }
        };
        entry.limits.extend(self.on_tools(&entry.name, file, policy));
    }

    /// `policy` with the part of the `tools` map that is about one server, unless they switch nothing off.
    fn on_tools(&self, server: &str, file: &Path, policy: Policy) -> Option<Limit> {
        let prefix = format!("{server}_");
        let own_part = |glob: &str| match glob.strip_suffix('*') {
            Some(start) if prefix.starts_with(start) => Some("*".to_owned()),
            _ => glob.strip_prefix(&prefix).or(glob.starts_with('*').then_some(glob)).map(str::to_owned),
        };
        let switches: Vec<_> =
            self.tools.iter().filter_map(|(glob, on)| Some((own_part(glob)?, *on))).collect();
        (policy != Policy::default() || switches.iter().any(|(_, on)| !on)).then(|| Limit {
            file: file.to_owned(),
            policy,
            switches,
        })
    }
}

impl ServerLimits {
    fn refusal(&self, server: &str, file: &Path) -> Error {
        let place = format!("{}:{}", file.display(), self.line);
        match &self.policy {
            Ok(_) => Error::usage("server_disabled", format!("server {server:?} is disabled by {place}")),
            // It was meant to switch something off, and there is no telling what.
            Err(cause) => checks::invalid(&format!("server {server:?} is limited by {place}, but {cause}")),
        }
        .suggest(format!("change the entry at {place}"))
    }
}
