//! The user's approvals. They are kept with the user's config, where no project can write them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contents::{VERSION, check_version};
use super::definition::Definition;
use super::dialect::Dialect;
use super::entry::Entry;
use super::{document, hosts};
use crate::json::{self, Members};
use crate::{Caller, Result, storage};

#[derive(Default, Serialize, Deserialize)]
pub struct Approvals {
    version: u32,
    /// By file, then by name, the seal of the entry as it was shown.
    files: BTreeMap<String, BTreeMap<String, String>>,
}

pub fn file(caller: &Caller) -> PathBuf {
    caller.config_directory().join("trust.json")
}

impl Approvals {
    pub fn read(path: &Path) -> Result<Self> {
        let text = document::read(path)?;
        check_version(path, &Members::of(&text))?;
        serde_json::from_str(&text).map_err(|error| {
            document::invalid(path, Some(error.line()), "it is not a list of approvals")
                .suggest("delete the file, then run mcall trust in each project")
        })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn mention(&self, file: &Path) -> bool {
        self.files.contains_key(&*file.to_string_lossy())
    }

    pub fn cover(&self, file: &Path, name: &str, definition: &Definition) -> bool {
        let approved = self.files.get(&*file.to_string_lossy()).and_then(|seals| seals.get(name));
        approved.is_some_and(|approved| *approved == seal(definition))
    }
}

/// Changes with the entry and with the defaults of its inputs, but not with blanks, comments or the order of keys.
fn seal(definition: &Definition) -> String {
    let canonical =
        json::tree(&definition.json).ok().filter(|_| !repeats_key(&definition.json)).map(|mut tree| {
            tree.sort_all_objects();
            tree.to_string()
        });
    let defaults: Vec<_> = definition.inputs.iter().map(|input| (&input.id, &input.default)).collect();
    storage::fingerprint(&(canonical.as_ref().unwrap_or(&definition.json), defaults))
}

/// Whether an object has a key twice, in any letter case. Then their order decides which is read.
fn repeats_key(json: &str) -> bool {
    let mut seen = HashSet::new();
    let is_repeat =
        |(key, value): &(Cow<'_, str>, &str)| !seen.insert(key.to_ascii_lowercase()) || repeats_key(value);
    Members::of(json).0.iter().any(is_repeat)
}

/// Approves entries as they were loaded, whatever their files hold by now.
pub fn approve(entries: &[&Entry], caller: &Caller) -> Result<()> {
    save(entries.iter().map(|entry| (&*entry.source, &*entry.name, &entry.definition)), caller)
}

/// Approves an entry that the user has just written through `add`.
pub fn approve_own(file: &Path, name: &str, entry: &Value, caller: &Caller) -> Result<()> {
    save([(file, name, &Dialect::of(hosts::own()).read(&entry.to_string(), 1))], caller)
}

fn save<'a>(
    entries: impl IntoIterator<Item = (&'a Path, &'a str, &'a Definition)>,
    caller: &Caller,
) -> Result<()> {
    let path = file(caller);
    let _lock = lock(caller)?;
    let mut approvals = if path.exists() { Approvals::read(&path)? } else { Approvals::default() };
    approvals.version = VERSION;
    for (source, name, definition) in entries {
        let seals = approvals.files.entry(source.to_string_lossy().into_owned()).or_default();
        seals.insert(name.to_owned(), seal(definition));
    }
    let text = serde_json::to_string_pretty(&approvals).expect("keys are strings") + "\n";
    storage::save(&path, text.as_bytes()).map_err(|error| storage::file_error("write", &path, &error))
}

/// Held while any file of ours is read, changed and written. It lies with the user's, so projects stay clean.
pub fn lock(caller: &Caller) -> Result<File> {
    let path = caller.config_directory().join(".lock");
    let locked = storage::open_lock(&path).and_then(|file| file.lock().map(|()| file));
    locked.map_err(|error| storage::file_error("lock", &path, &error))
}
