//! Whether an entry is on. Besides the entry itself, lists in other files have a say.

use std::path::PathBuf;
use std::sync::Arc;

use super::contents::{Contents, Section};
use super::entry::Entry;
use super::loader::{Reading, project_sections};
use super::sources::own_file;
use super::{document, hosts};
use crate::{Error, json};

/// The contents of the user's own file, or its fault and its text.
pub type Own = Result<Arc<Contents>, (Error, String)>;

impl Reading<'_> {
    /// `home` is the contents of the entry's file.
    pub fn is_enabled(&mut self, entry: &Entry, home: &Contents, in_project_file: bool) -> bool {
        if let Some(enabled) = self.overridden(entry) {
            return enabled;
        }
        if entry.definition.disabled {
            return false;
        }
        if !entry.host.has(hosts::CLAUDE_SWITCHES | hosts::GEMINI_SWITCHES) {
            return true;
        }
        let any_case = entry.host.has(hosts::GEMINI_SWITCHES);
        let lists = |names: &[String]| {
            names.iter().any(|name| *name == entry.name || any_case && name.eq_ignore_ascii_case(&entry.name))
        };
        let excludes = |section: &Section| {
            lists(&section.excluded)
                || in_project_file && lists(&section.excluded_from_projects)
                || !section.allowed.is_empty() && !lists(&section.allowed)
        };
        let others = self.companions(entry, in_project_file).into_iter().filter(|path| *path != entry.source);
        let host = if any_case { entry.host } else { hosts::claude_user() };
        let others: Vec<_> = others.filter_map(|path| self.contents(&path, Some(host))?.ok()).collect();
        !others.iter().map(|contents| &**contents).chain([home]).any(|contents| {
            excludes(&contents.top)
                || project_sections(contents, self.places).any(|(_, section)| excludes(section))
        })
    }

    /// What `enable` or `disable` recorded in the user's own file.
    fn overridden(&mut self, entry: &Entry) -> Option<bool> {
        let own = self.own_above(entry)?.as_ref().ok()?;
        own.overrides.get(&*entry.source.to_string_lossy())?.get(&entry.name).copied()
    }

    /// A slip in the user's own file must not start a server that the file disables or replaces.
    pub fn doubt(&mut self, entry: &Entry, in_project_file: bool) -> Option<Error> {
        let (fault, text) = self.own_above(entry)?.as_ref().err()?;
        let names = |word: &str| text.contains(&json::quote(word));
        let comes_later = !in_project_file && !entry.is_named;
        (names(&entry.name) && (comes_later || names(&entry.source.to_string_lossy()))).then(|| fault.clone())
    }

    /// The user's own file, for an entry of any other.
    fn own_above(&mut self, entry: &Entry) -> Option<&Own> {
        if entry.host.is_own() && !entry.is_named && entry.project.is_none() {
            return None;
        }
        if self.own.is_none() {
            let path = own_file(self.places.caller);
            let read = self.contents(&path, Some(hosts::own())).unwrap_or_else(|| Ok(Arc::default()));
            self.own = Some(read.map_err(|fault| (fault, document::read(&path).unwrap_or_default())));
        }
        self.own.as_ref()
    }

    /// The other files in which the entry's host lists servers that are off.
    fn companions(&self, entry: &Entry, in_project_file: bool) -> Vec<PathBuf> {
        let (user, project) = match (entry.host.has(hosts::GEMINI_SWITCHES), in_project_file) {
            _ if entry.is_named => return Vec::new(),
            (true, _) => {
                (["~/.gemini/settings.json", "~/.gemini/mcp-server-enablement.json"], ".gemini/settings.json")
            }
            (false, true) => (
                [hosts::claude_user().user_files, "~/.claude/settings.json"],
                ".claude/settings.json;.claude/settings.local.json",
            ),
            (false, false) => return Vec::new(),
        };
        let directory = entry.project.as_deref().unwrap_or_else(|| self.places.workspace());
        let user = user.into_iter().flat_map(|place| self.places.locate(place));
        user.chain(project.split(';').map(|place| directory.join(place))).collect()
    }
}
