//! Leads straight to the index that the last search of all servers used, while nothing that it rested on has changed.
//! A search then resolves no server and opens no tool list.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::catalog::search::Searcher;
use crate::witness::Witness;
use crate::{Caller, Error, storage};

#[derive(Serialize, Deserialize)]
pub struct Shortcut {
    pub witness: Witness,
    /// When the first of the lists expires.
    pub expiry: SystemTime,
    pub index: OsString,
    pub stamp: String,
    /// What the config gave cause to say.
    pub warnings: Vec<String>,
    pub failures: Vec<(String, Error)>,
}

impl Shortcut {
    /// `is_narrowed` is whether servers are left out.
    pub fn path(caller: &Caller, is_narrowed: bool) -> PathBuf {
        let key =
            (storage::BUILD, caller.directory.as_os_str(), &caller.config, caller.read_only, is_narrowed);
        caller.cache_directory().join("shortcuts").join(storage::fingerprint(&key))
    }

    pub fn follow(path: &Path, caller: &Caller) -> Option<(Self, Searcher)> {
        let kept: Self = postcard::from_bytes(&std::fs::read(path).ok()?).ok()?;
        let holds =
            SystemTime::now() < kept.expiry && kept.witness.holds(&|name| caller.environment.get(name));
        let searcher = holds.then(|| Searcher::open(kept.index.as_ref(), &kept.stamp))??;
        Some((kept, searcher))
    }

    pub fn save(&self, path: &Path) {
        if let Ok(bytes) = postcard::to_stdvec(self) {
            crate::catalog::search::keep(path, &bytes);
        }
    }
}
