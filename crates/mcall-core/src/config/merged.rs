//! All of a caller's config at one moment.

use std::path::PathBuf;

use super::entry::Entry;
use super::server::Server;
use super::sources::Places;
use super::targets::{self, EXAMPLE};
use crate::{Caller, Error, Result, text};

#[derive(Default)]
pub struct Config {
    /// In order of precedence, with those that are shadowed.
    pub entries: Vec<Entry>,
    /// The files that exist, in order of precedence.
    pub(super) files: Vec<File>,
}

pub struct File {
    pub path: PathBuf,
    /// The program whose file it is.
    pub host: &'static str,
    /// Why none of its servers could be read.
    pub problem: Option<Error>,
}

impl Config {
    /// One entry for each name.
    pub fn visible(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.shadowed)
    }

    /// The entry that has a name; the error offers near ones.
    pub fn entry(&self, name: &str) -> Result<&Entry> {
        self.visible().find(|entry| entry.name == name).ok_or_else(|| self.unknown(name))
    }

    /// Whether a name stands for an entry in any state, or for the built-in example.
    pub fn contains(&self, name: &str) -> bool {
        name == EXAMPLE || self.visible().any(|entry| entry.name == name)
    }

    /// Whether a trusted entry has a name.
    pub fn is_served(&self, name: &str) -> bool {
        self.visible().any(|entry| entry.trusted && entry.name == name)
    }

    /// The entry that would lose its name if this one were approved.
    pub fn displaced_by(&self, entry: &Entry) -> Option<&Entry> {
        let mut later = self.entries.iter().skip_while(|other| !std::ptr::eq(*other, entry));
        later.find(|other| other.trusted && !other.shadowed && other.name == entry.name)
    }

    /// The files that define servers or cannot be read.
    pub fn files_in_use(&self) -> impl Iterator<Item = &File> {
        let defines = |file: &File| self.entries.iter().any(|entry| entry.source == file.path);
        self.files.iter().filter(move |file| file.problem.is_some() || defines(file))
    }

    /// The faults of files that gave no servers.
    pub fn problems(&self) -> impl Iterator<Item = &Error> {
        self.files.iter().filter_map(|file| file.problem.as_ref())
    }

    pub fn resolve(&self, entry: &Entry, caller: &Caller) -> Result<Server> {
        entry.resolve(&Places::new(caller))
    }

    /// What an overview shows: each name with its server, or with why it has none.
    pub fn servers(&self, caller: &Caller) -> Vec<(String, Result<Server>)> {
        if self.entries.is_empty() {
            return vec![(EXAMPLE.into(), targets::example(caller))];
        }
        let places = Places::new(caller);
        self.visible().map(|entry| (entry.name.clone(), entry.resolve(&places))).collect()
    }

    pub(super) fn resolve_name(&self, name: &str, caller: &Caller) -> Result<Server> {
        self.resolve(self.entry(name)?, caller)
    }

    fn unknown(&self, name: &str) -> Error {
        let names = || self.visible().map(|entry| entry.name.as_str());
        let near = text::near(name, names().chain([EXAMPLE].into_iter().filter(|example| *example != name)));
        let mut message = format!("no server is named {:?}", text::clip(&super::mask::word(name), 80));
        for problem in self.problems() {
            message += &format!("; {problem}");
        }
        let next = match near.first() {
            Some(nearest) => text::command([nearest]),
            None if name.contains(['.', ':']) => {
                "start a URL with http:// or https://, or see: mcall list".into()
            }
            None if self.problems().next().is_some() => text::command(["doctor"]),
            None if self.entries.is_empty() => text::command(["add", "--help"]),
            None => text::command(["list"]),
        };
        let error = Error::usage("unknown_server", message).suggest(next);
        match near.is_empty() {
            true if self.entries.is_empty() => error,
            true => error.detail("servers", names().take(30).collect::<Vec<_>>()),
            false => error.detail("near", near),
        }
    }
}
