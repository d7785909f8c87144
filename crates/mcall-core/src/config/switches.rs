//! Whether an entry is on. Besides the entry itself, lists in other files have a say.

use std::path::PathBuf;

use super::contents::{Contents, Section};
use super::entry::Entry;
use super::hosts;
use super::loader::{Reading, project_sections};
use super::sources::own_file;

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
        if entry.host.is_own() && !entry.is_named && entry.project.is_none() {
            return None;
        }
        let places = self.places;
        let own = match &self.own {
            Some(own) => own,
            None => {
                let read = self.contents(&own_file(places.caller), Some(hosts::own()));
                self.own.insert(read.and_then(Result::ok).unwrap_or_default())
            }
        };
        own.overrides.get(&*entry.source.to_string_lossy())?.get(&entry.name).copied()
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
