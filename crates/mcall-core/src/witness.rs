//! Notes the files and variables that some work looks at, so that its result can be kept until one of them changes.
//!
//! Code that turns config into servers looks at files only through here.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::storage::{self, Stamp};

#[derive(Serialize, Deserialize)]
pub struct Witness {
    sights: BTreeMap<Look, Sight>,
    variables: BTreeSet<String>,
    /// Stands for the variables' values, which may be secrets.
    values: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Look {
    Contents(OsString),
    Kind(OsString),
    Matches(String),
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Sight {
    Contents(Option<Stamp>),
    Kind { exists: bool, is_file: bool },
    Matches(Vec<OsString>),
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<&'a OsStr>;

thread_local! {
    /// Apart from the notes, so that all other work pays only for a look at it.
    #[allow(clippy::missing_const_for_thread_local, reason = "it is const, which Clippy misses for MinGW")]
    static IS_OBSERVED: Cell<bool> = const { Cell::new(false) };
    static NOTES: RefCell<(BTreeMap<Look, Sight>, BTreeSet<String>)> = RefCell::default();
}

impl Witness {
    /// There is no witness if a file changed so lately that another change could go unseen.
    pub fn of<T>(work: impl FnOnce() -> T, variable: Variables<'_>) -> (T, Option<Self>) {
        IS_OBSERVED.set(true);
        let result = work();
        IS_OBSERVED.set(false);
        let (sights, variables) = NOTES.take();
        let is_sure = |sight: &Sight| !matches!(sight, Sight::Contents(Some(stamp)) if !stamp.was_settled);
        let values = values(&variables, variable);
        (result, sights.values().all(is_sure).then_some(Self { sights, variables, values }))
    }

    /// Whether the work would see the same again.
    pub fn holds(&self, variable: Variables<'_>) -> bool {
        self.values == values(&self.variables, variable)
            && self.sights.iter().all(|(look, sight)| look.take() == *sight)
    }
}

fn values(names: &BTreeSet<String>, variable: Variables<'_>) -> String {
    storage::fingerprint(&names.iter().map(|name| variable(name)).collect::<Vec<_>>())
}

impl Look {
    fn take(&self) -> Sight {
        let metadata = |path| Path::new(path).metadata().ok();
        match self {
            Self::Contents(path) => Sight::Contents(metadata(path).as_ref().map(Stamp::of)),
            Self::Kind(path) => {
                let found = metadata(path);
                Sight::Kind { exists: found.is_some(), is_file: found.is_some_and(|found| found.is_file()) }
            }
            Self::Matches(pattern) => Sight::Matches(matches(pattern).map(OsString::from).collect()),
        }
    }
}

/// Comes before the work's own look, so that a change between the two counts as a later one.
fn note(look: impl FnOnce() -> Look) {
    if IS_OBSERVED.get() {
        NOTES.with_borrow_mut(|(sights, _)| _ = sights.entry(look()).or_insert_with_key(Look::take));
    }
}

pub fn will_read(path: &Path) {
    note(|| Look::Contents(path.into()));
}

pub fn will_read_variable(name: &str) {
    if IS_OBSERVED.get() {
        NOTES.with_borrow_mut(|(_, variables)| variables.insert(name.to_owned()));
    }
}

pub fn exists(path: &Path) -> bool {
    note(|| Look::Kind(path.into()));
    path.exists()
}

/// For a path that is made of an entry's words. One that does not exist may be a secret, so its folder is noted instead.
pub fn tried(path: &Path) -> &Path {
    note(|| match path.ancestors().find(|place| place.symlink_metadata().is_ok()) {
        Some(found) if found == path => Look::Kind(path.into()),
        folder => Look::Contents(folder.unwrap_or(Path::new("")).into()),
    });
    path
}

pub fn glob(pattern: &str) -> Vec<PathBuf> {
    note(|| Look::Matches(pattern.into()));
    matches(pattern).collect()
}

fn matches(pattern: &str) -> impl Iterator<Item = PathBuf> {
    glob::glob(pattern).into_iter().flatten().flatten()
}
