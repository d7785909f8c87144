//! What mcall keeps of one config file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::definitions::Definitions;
use super::dialect::{self, Dialect};
use super::document::{self, Document};
use super::fields::{self, Fields};
use super::hosts::{self, HOSTS, Host};
use super::limits::Limits;
use super::variables::Input;
use crate::Result;
use crate::json::{self, Members};

/// The format of our own files.
pub const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Contents {
    /// The row of the host that the file was read as.
    pub host: usize,
    pub top: Section,
    /// Claude Code's settings for single projects, by directory.
    pub projects: BTreeMap<String, Section>,
    /// What `enable` and `disable` said of other files' entries: by file, then by name, whether it is enabled.
    pub overrides: BTreeMap<String, BTreeMap<String, bool>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Section {
    pub entries: Definitions,
    pub limits: Limits,
    /// Servers of this host that are switched off by name.
    pub excluded: Vec<String>,
    /// The same, for the entries of project files alone.
    pub excluded_from_projects: Vec<String>,
    /// If not empty, the only servers of this host that are on.
    pub allowed: Vec<String>,
}

impl Contents {
    pub fn read(path: &Path, host: Option<&'static Host>) -> Result<Self> {
        Self::parse(path, document::read(path)?, host)
    }

    pub fn parse(path: &Path, text: String, host: Option<&'static Host>) -> Result<Self> {
        let document = Document::parse(path, text)?;
        let json = document.json.trim();
        if !(json.is_empty() || json == "null" || json.starts_with(['{', '['])) {
            return Err(document::invalid(path, Some(1), "it must hold an object"));
        }
        let root = Members::of(json);
        let mut dialect = host.map_or_else(|| identify(path, json, &root), Dialect::of);
        dialect.inputs = [root.items("inputs"), root.object("mcp").items("inputs")]
            .concat()
            .into_iter()
            .filter_map(Input::read)
            .collect();
        let may_be_bare = (dialect.host.has(hosts::BARE) || host.is_none() && dialect.host.is_own())
            && !path.file_name().unwrap_or_default().to_string_lossy().contains("settings");
        let reader = Reader { path, document: &document, dialect };
        let mut contents = Self { host: reader.dialect.host.row(), ..Self::default() };
        contents.top = reader.section(json, &root, may_be_bare)?;
        if reader.dialect.host.is_own() {
            check_version(path, &root)?;
            if contents.top.entries.is_empty() && has_stray_servers(json, &root) {
                return Err(document::invalid(path, None, "its servers must be under \"mcpServers\""));
            }
            contents.overrides =
                root.get("enabled").and_then(|map| serde_json::from_str(map).ok()).unwrap_or_default();
        }
        if reader.dialect.host.has(hosts::CLAUDE_SWITCHES) && !may_be_bare {
            contents.projects = reader.projects(&root);
        }
        Ok(contents)
    }
}

/// Refuses a file of ours that a later mcall wrote.
pub fn check_version(path: &Path, root: &Members) -> Result<()> {
    match root.number("version") {
        Some(version) if version > f64::from(VERSION) => {
            let cause = format!("its format is version {version}, and this mcall knows {VERSION}");
            Err(document::invalid(path, None, &cause).suggest("upgrade mcall"))
        }
        _ => Ok(()),
    }
}

/// Whether servers stand where they are not looked for, as when another host's layout was pasted in.
fn has_stray_servers(json: &str, root: &Members) -> bool {
    let holds_server = |value| {
        dialect::is_server(value) || Members::of(value).0.iter().any(|(_, inner)| dialect::is_server(inner))
    };
    let values = root.0.iter().filter(|(key, _)| key != "enabled").map(|(_, value)| *value);
    dialect::is_server(json) || values.chain(json::items(json).unwrap_or_default()).any(holds_server)
}

/// The dialect of a file that the caller named: the host whose file name it has, else whose root key.
fn identify(path: &Path, json: &str, root: &Members) -> Dialect {
    let fits = |host: &&Host| servers(host, json, root).is_some();
    let namesakes = hosts::with_file_name(path);
    if let Some(host) = namesakes.iter().copied().find(fits) {
        return Dialect::of(host);
    }
    match HOSTS.iter().find(fits) {
        Some(host) => Dialect { milliseconds: false, ..Dialect::of(host) },
        None => Dialect::of(namesakes.into_iter().find(|host| host.has(hosts::BARE)).unwrap_or(hosts::own())),
    }
}

/// The root key that a host's servers stand under, with its value.
fn servers<'a>(host: &Host, json: &'a str, root: &Members<'a>) -> Option<(&'static str, &'a str)> {
    if host.roots.is_empty() {
        return json.starts_with('[').then_some(("", json));
    }
    host.roots.split(';').find_map(|key| {
        let nested = || {
            let (outer, inner) = key.split_once('.')?;
            // A server may be named like the wrapper.
            root.object(outer).get(inner).filter(|value| !dialect::is_server(value))
        };
        Some((key, fields::member(root, key).or_else(nested)?))
    })
}

struct Reader<'a> {
    path: &'a Path,
    document: &'a Document,
    dialect: Dialect,
}

impl<'a> Reader<'a> {
    fn section(&self, json: &'a str, root: &Members<'a>, may_be_bare: bool) -> Result<Section> {
        let members = match servers(self.dialect.host, json, root) {
            Some((_, array)) if array.starts_with('[') => named_items(array),
            Some((key, value)) => Members::parse(value).map_err(|_| {
                let cause = format!("\"{key}\" must be an object that maps names to servers");
                document::invalid(self.path, Some(self.document.line(key, value)), &cause)
            })?,
            None if may_be_bare => {
                Members(root.0.iter().filter(|(_, value)| dialect::is_server(value)).cloned().collect())
            }
            None => Members::default(),
        };
        let mut limits = Limits::default();
        if self.dialect.host.has(hosts::TOOLS_MAP) {
            let tools = root.object("tools").0.into_iter();
            limits.tools = tools.map(|(glob, on)| (glob.into(), on != "false")).collect();
        }
        let launchable = members.0.iter().filter(|(_, value)| !self.dialect.is_internal(value));
        let entries = launchable.map(|(name, value)| {
            let line = self.document.line(name, value);
            if self.dialect.host.has(hosts::LAYERED) {
                limits.servers.extend(self.dialect.limits(value, line).map(|own| (name.to_string(), own)));
            }
            (&**name, self.dialect.read(value, line))
        });
        Ok(Section { entries: entries.collect(), limits, ..switches(self.path, root) })
    }

    /// Only the projects that say something of servers: the rest of that file runs to megabytes.
    fn projects(&self, root: &Members<'a>) -> BTreeMap<String, Section> {
        let sections = root.object("projects").0.into_iter().filter_map(|(directory, json)| {
            let section = self.section(json, &Members::of(json), false).ok()?;
            let switched = section.excluded.len() + section.excluded_from_projects.len();
            (switched > 0 || !section.entries.is_empty()).then(|| (project_key(&directory), section))
        });
        sections.collect()
    }
}

/// A directory as `projects` spells it, which is with `/` on Windows too.
pub fn project_key(directory: &str) -> String {
    let directory = if cfg!(windows) { directory.replace('\\', "/") } else { directory.to_owned() };
    directory.trim_end_matches('/').to_owned()
}

fn named_items(array: &str) -> Members<'_> {
    let items = json::items(array).unwrap_or_default().into_iter().enumerate();
    let name = |index: usize, item| {
        Members::of(item).string("name").unwrap_or_else(|| format!("#{}", index + 1).into())
    };
    Members(items.map(|(index, item)| (name(index, item), item)).collect())
}

/// A section with the lists that switch servers off, and no entries yet.
fn switches(path: &Path, root: &Members) -> Section {
    let names =
        |object: &Members, key| object.items(key).into_iter().filter_map(fields::scalar).collect::<Vec<_>>();
    let policy = root.object("mcp");
    let mut excluded = [names(root, "disabledMcpServers"), names(&policy, "excluded")].concat();
    if path.ends_with("mcp-server-enablement.json") {
        let is_off = |state| Fields(Members::of(state)).switch("enabled") == Ok(Some(false));
        excluded.extend(root.0.iter().filter(|(_, state)| is_off(state)).map(|(name, _)| name.to_string()));
    }
    Section {
        excluded,
        excluded_from_projects: names(root, "disabledMcpjsonServers"),
        allowed: names(&policy, "allowed"),
        ..Section::default()
    }
}
