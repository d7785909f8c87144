//! Changes to our own files, which keep the comments and order that a person gave them.

use std::fs::File;

use crate::{Caller, Result, storage};

/// Held while any file of ours is read, changed and written. It lies with the user's, so projects stay clean.
pub(super) fn lock(caller: &Caller) -> Result<File> {
    let path = caller.config_directory().join(".lock");
    let locked = storage::open_lock(&path).and_then(|file| file.lock().map(|()| file));
    locked.map_err(|error| storage::file_error("lock", &path, &error))
}
