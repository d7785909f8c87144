//! Remembers how a server was reached, so that the next connection skips the probes that failed.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Caller, storage};

/// After this an older server is probed again: it may have been upgraded.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Way {
    Modern,
    Legacy,
    OldSse,
    OldRest,
}

pub struct Memory {
    path: PathBuf,
    pub way: Option<Way>,
}

impl Memory {
    pub fn recall(caller: &Caller, of: &impl Serialize) -> Self {
        let path = caller.cache_directory().join("eras").join(storage::fingerprint(of));
        let age = std::fs::metadata(&path).ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
        let stored = age.filter(|age| *age < LIFETIME).and_then(|_| std::fs::read(&path).ok());
        Self { way: stored.and_then(|bytes| serde_json::from_slice(&bytes).ok()), path }
    }

    /// Nothing depends on it, so a failure to write is no error.
    pub fn keep(&self, way: Way) {
        if self.way != Some(way) {
            let json = serde_json::to_vec(&way).expect("plain data");
            let _ = storage::save_expiring(&self.path, &json, LIFETIME);
        }
    }
}
