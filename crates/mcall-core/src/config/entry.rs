//! One named server of a config file, with its state.

use std::path::{Path, PathBuf};

use super::definition::Definition;
use super::hosts::{self, Host};
use super::policy::Limit;
use super::resolve::{self, Origin};
use super::server::{Flavor, Server};
use super::sources::Places;
use super::{checks, dialect};
use crate::{Caller, Error, Result, text};

pub struct Entry {
    pub name: String,
    pub source: PathBuf,
    pub enabled: bool,
    pub trusted: bool,
    /// Another entry has the name.
    pub shadowed: bool,
    pub(super) host: &'static Host,
    /// The project that the entry is for, where its server starts.
    pub(super) project: Option<PathBuf>,
    /// The caller named its file.
    pub(super) is_named: bool,
    pub(super) definition: Definition,
    /// The fault of the user's own file, which names this server and so may replace or disable it.
    pub(super) doubt: Option<Error>,
    /// What other files, and its own file's `tools` map, switch off.
    pub(super) limits: Vec<Limit>,
    /// Names the project file that switches the whole server off.
    pub(super) switched_off: Option<Error>,
}

impl Entry {
    /// The program whose file it is in.
    pub fn host(&self) -> &'static str {
        self.host.name
    }

    /// `FILE:LINE`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.source.display(), self.definition.line)
    }

    /// Its host runs it in a sandbox, which mcall does not.
    pub fn is_confined(&self) -> bool {
        self.definition.confined
    }

    /// `stdio`, `http` or `sse`; `None` if the entry is broken.
    pub fn transport(&self) -> Option<&'static str> {
        Some(match self.definition.settings.as_ref().ok()?.remote.as_ref().map(|remote| remote.flavor) {
            Some(Flavor::Http) => "http",
            Some(Flavor::Sse) => "sse",
            None => "stdio",
        })
    }

    /// Why the entry is broken, whatever the environment.
    pub fn fault(&self) -> Option<Error> {
        self.definition.settings.as_ref().err().map(|cause| self.located(checks::invalid(cause)))
    }

    pub(super) fn resolve(&self, places: &Places) -> Result<Server> {
        if !self.enabled {
            let error = Error::usage("server_disabled", format!("server {:?} is disabled", self.name));
            return Err(self
                .switched_off
                .clone()
                .unwrap_or_else(|| error.suggest(self.command("enable", places.caller))));
        }
        if !self.trusted {
            return Err(self.fault().unwrap_or_else(|| self.untrusted(places)));
        }
        if let Some(mut fault) = self.doubt.clone() {
            fault.message =
                format!("server {:?} is named in a file with a fault: {}", self.name, fault.message);
            return Err(fault);
        }
        let folder = self.source.parent().unwrap_or(Path::new(""));
        let named_project = self.is_named.then(|| self.host.project_of(&self.source)).flatten();
        let workspace = self.project.as_deref().or(named_project.as_deref());
        let start =
            if self.host.has(hosts::STARTS_BESIDE_FILE) { Some(folder) } else { self.project.as_deref() };
        let base = start.or(workspace).or((self.is_named || self.host.is_own()).then_some(folder));
        let origin = Origin { places, folder: Some(folder), workspace, start, base };
        let mut server =
            resolve::server(&self.name, &self.definition, &origin).map_err(|error| self.located(error))?;
        server.policy.limits.clone_from(&self.limits);
        Ok(server)
    }

    /// Whether it defines no server, and so can only be meant for another file's entry of its name.
    pub(super) fn is_overlay(&self) -> bool {
        self.host.has(hosts::LAYERED) && !self.trusted && !dialect::is_server(&self.definition.json)
    }

    fn untrusted(&self, places: &Places) -> Error {
        let reason = match self.is_confined() {
            true => "is meant to run in its editor's sandbox, which mcall lacks,",
            false => "comes from a project file",
        };
        let message =
            format!("server {:?} ({}) {reason} and is not approved as it stands", self.name, self.place());
        Error::usage("untrusted_server", message).suggest(self.command("trust", places.caller))
    }

    /// A command on this entry, which finds the same file.
    pub(super) fn command(&self, verb: &str, caller: &Caller) -> String {
        let file = self.source.to_string_lossy();
        let config = caller.config.is_some().then_some(["-c", &*file]);
        let guard = self.name.starts_with('-').then_some("--");
        text::command(config.into_iter().flatten().chain([verb]).chain(guard).chain([self.name.as_str()]))
    }

    fn located(&self, mut error: Error) -> Error {
        error.message = format!("server {:?} ({}): {}", self.name, self.place(), error.message);
        error.suggestion.get_or_insert_with(|| format!("correct the entry at {}", self.place()));
        error
    }
}
