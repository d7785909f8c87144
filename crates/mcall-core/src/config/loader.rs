//! Finds the entry that a name stands for, or all of them.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::cache::Cache;
use super::contents::{Contents, Section, project_key};
use super::entry::Entry;
use super::hosts::{self, HOSTS, Host};
use super::merged::{Config, File};
use super::server::{Server, Target};
use super::sources::{Places, Source, named_file};
use super::switches::Own;
use super::targets;
use super::trust::{self, Approvals};
use crate::{Caller, Result, storage, witness};

/// Reads config for any number of callers, and parses a file again only when it has changed.
#[derive(Default)]
pub struct Loader {
    files: Cache<Contents>,
    approvals: Cache<Approvals>,
}

impl Loader {
    /// The server that a target stands for. It runs no helper and starts nothing.
    pub fn resolve(&mut self, target: &Target, caller: &Caller) -> Result<Server> {
        let places = Places::new(caller);
        match target {
            Target::Name(name) => match Reading::new(self, &places).find(name)? {
                Some(entry) => entry.resolve(&places),
                None if name == targets::EXAMPLE => targets::example(caller),
                None => self.load(caller)?.resolve_name(name, caller),
            },
            Target::Url { url, headers } => targets::url(url, headers, &places),
            Target::Command(line) => targets::command(line, &places),
            Target::Entry(json) => targets::entry(json, &places),
        }
    }

    /// Every entry of every file. Only a file that the caller named can fail it.
    pub fn load(&mut self, caller: &Caller) -> Result<Config> {
        Reading::new(self, &Places::new(caller)).all()
    }
}

/// One look at one caller's files.
pub(super) struct Reading<'a> {
    loader: &'a mut Loader,
    pub places: &'a Places<'a>,
    approvals: Option<Result<Arc<Approvals>>>,
    /// The user's own file, once read.
    pub own: Option<Own>,
}

impl<'a> Reading<'a> {
    fn new(loader: &'a mut Loader, places: &'a Places<'a>) -> Self {
        Self { loader, places, approvals: None, own: None }
    }

    /// The trusted entry of a name. It stops at the first, and looks for none in a file that was never approved.
    fn find(&mut self, name: &str) -> Result<Option<Entry>> {
        if let Some((source, contents)) = self.named()? {
            return Ok(self.entries(&source, &contents, Some(name)).into_iter().next());
        }
        let places = self.places;
        let approvals = self.approvals().ok().filter(|approvals| !approvals.is_empty());
        let approved = approvals.map(|approvals| places.project_files(|path| approvals.mention(path)));
        for source in approved.into_iter().flatten().chain(places.user_files()) {
            let Some(Ok(contents)) = self.contents(&source.path, source.host) else { continue };
            let mut entries = self.entries(&source, &contents, Some(name)).into_iter();
            if let Some(entry) = entries.find(|entry| entry.trusted && !entry.shadowed) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    fn all(&mut self) -> Result<Config> {
        let mut config = Config::default();
        let found = match self.named()? {
            Some((source, contents)) => vec![(source, Ok(contents))],
            None => self.discover(),
        };
        for (source, contents) in found {
            if let Ok(contents) = &contents {
                config.entries.extend(self.entries(&source, contents, None));
            }
            let host = source.host.or(contents.as_ref().ok().map(|contents| &HOSTS[contents.host]));
            config.files.push(File {
                path: source.path,
                host: host.unwrap_or(hosts::own()).name,
                problem: contents.err(),
            });
        }
        if let Some(Err(problem)) = self.approvals.take() {
            config.files.push(File {
                path: trust::file(self.places.caller),
                host: hosts::own().name,
                problem: Some(problem),
            });
        }
        drop_overlays(&mut config.entries);
        mark_shadowed(&mut config.entries);
        Ok(config)
    }

    /// The files that exist, in order of precedence.
    fn discover(&mut self) -> Vec<(Source, Result<Arc<Contents>>)> {
        let places = self.places;
        let mut read =
            |source: Source| self.contents(&source.path, source.host).map(|contents| (source, contents));
        let user: Vec<_> = places.user_files().filter_map(&mut read).collect();
        let workspace = places.workspace();
        let is_user_file = |path: &Path| {
            let real = path.canonicalize().ok();
            user.iter().any(|(source, _)| {
                source.path.file_name() == path.file_name() && source.path.canonicalize().ok() == real
            })
        };
        let project = places.project_files(|path| {
            path.starts_with(workspace) && witness::exists(path) && !is_user_file(path)
        });
        let mut all: Vec<_> = project.into_iter().filter_map(&mut read).collect();
        all.extend(user);
        all
    }

    fn named(&mut self) -> Result<Option<(Source, Arc<Contents>)>> {
        let Some(path) = named_file(self.places.caller) else { return Ok(None) };
        let contents = self.contents(&path, None).unwrap_or_else(|| {
            Err(storage::file_error(
                "read the config file",
                &path,
                &io::Error::other("there is no such file"),
            )
            .suggest("check the path given by -c, MCALL_CONFIG, MCPSH_CONFIG, MCP_CONFIG_PATH or MCP_CONFIG"))
        })?;
        Ok(Some((Source { path, host: None, project: None }, contents)))
    }

    pub fn contents(&mut self, path: &Path, host: Option<&'static Host>) -> Option<Result<Arc<Contents>>> {
        let reading = host.map_or(HOSTS.len(), Host::row);
        self.loader.files.get(path, reading, self.places.caller, || Contents::read(path, host))
    }

    fn approvals(&mut self) -> Result<Arc<Approvals>> {
        let caller = self.places.caller;
        let read = || {
            let path = trust::file(caller);
            self.loader
                .approvals
                .get(&path, 0, caller, || Approvals::read(&path))
                .unwrap_or_else(|| Ok(Arc::default()))
        };
        self.approvals.get_or_insert_with(read).clone()
    }

    /// A file's entries for this caller in order of precedence: all, or those of one name.
    fn entries(&mut self, source: &Source, contents: &Contents, only: Option<&str>) -> Vec<Entry> {
        let sections =
            project_sections(contents, self.places).map(|(directory, section)| (Some(directory), section));
        let mut entries = Vec::new();
        for (project, section) in sections.chain([(source.project.as_deref(), &contents.top)]) {
            for (name, definition) in section.entries.select(only) {
                let in_project_file = source.project.is_some();
                let mut entry = Entry {
                    name: name.to_owned(),
                    source: source.path.clone(),
                    enabled: true,
                    trusted: !(in_project_file || definition.confined)
                        || self
                            .approvals()
                            .is_ok_and(|approvals| approvals.cover(&source.path, name, &definition)),
                    shadowed: false,
                    host: &HOSTS[contents.host],
                    project: project.map(Path::to_owned),
                    is_named: source.host.is_none(),
                    definition,
                    doubt: None,
                    limits: Vec::new(),
                    switched_off: None,
                };
                entry.doubt = self.doubt(&entry, in_project_file);
                self.apply_limits(&mut entry, contents, in_project_file);
                entry.enabled =
                    entry.switched_off.is_none() && self.is_enabled(&entry, contents, in_project_file);
                entry.shadowed =
                    in_project_file && entry.host.has(hosts::CLAUDE_SWITCHES) && self.has_private(name);
                entries.push(entry);
            }
        }
        entries
    }

    /// Whether the user's own Claude Code settings for this project have the name: they beat `.mcp.json`.
    fn has_private(&mut self, name: &str) -> bool {
        let (places, host) = (self.places, hosts::claude_user());
        places.locate(host.user_files).iter().filter_map(|path| self.contents(path, Some(host))?.ok()).any(
            |contents| {
                project_sections(&contents, places).any(|(_, section)| section.entries.get(name).is_some())
            },
        )
    }
}

/// The sections of a file that are for the caller's project, nearest first.
pub(super) fn project_sections<'a>(
    contents: &'a Contents,
    places: &'a Places,
) -> impl Iterator<Item = (&'a Path, &'a Section)> {
    let directories = places.ancestors().take_while(|_| !contents.projects.is_empty());
    directories.filter_map(|directory| {
        let section = contents.projects.get(&project_key(&directory.to_string_lossy()))?;
        places.reaches(directory).then_some((directory, section))
    })
}

/// One that is for no server stays, as the broken entry that it is.
fn drop_overlays(entries: &mut Vec<Entry>) {
    if entries.iter().any(Entry::is_overlay) {
        let key = |entry: &Entry| (entry.host.row(), entry.name.clone());
        let defined: HashSet<_> = entries.iter().filter(|entry| !entry.is_overlay()).map(key).collect();
        entries.retain(|entry| !(entry.is_overlay() && defined.contains(&key(entry))));
    }
}

/// The first trusted entry of a name has it; failing that, the first.
fn mark_shadowed(entries: &mut [Entry]) {
    let mut taken = HashSet::with_capacity(entries.len());
    let mut entries: Vec<_> =
        entries.iter_mut().map(|entry| (&entry.name, entry.trusted, &mut entry.shadowed)).collect();
    for trusted in [true, false] {
        for (name, _, shadowed) in entries.iter_mut().filter(|entry| entry.1 == trusted && !*entry.2) {
            **shadowed = !taken.insert(*name);
        }
    }
}
