//! What was parsed of files, kept in memory and on disk for as long as they stay the same.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::storage::{self, Stamp};
use crate::{Caller, Result, witness};

const MAX_FILES: usize = 256;
/// Bounds the memory of a daemon that meets many large files, by the size of the files.
const MAX_BYTES: u64 = 128 << 20;
/// Parsing a file this small costs no more than reading its copy.
const SMALL_BYTES: u64 = 4096;
const UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Cache<T>(BTreeMap<OsString, Kept<T>>);

struct Kept<T> {
    stamp: Stamp,
    reading: usize,
    value: Result<Arc<T>>,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Serialize + DeserializeOwned> Cache<T> {
    /// What `parse` makes of a file, or `None` if there is none. `reading` tells apart ways to parse one file.
    pub fn get(
        &mut self,
        path: &Path,
        reading: usize,
        caller: &Caller,
        parse: impl FnOnce() -> Result<T>,
    ) -> Option<Result<Arc<T>>> {
        witness::will_read(path);
        let stamp = match path.metadata() {
            Ok(metadata) => Stamp::of(&metadata),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return None;
            }
            Err(error) => return Some(Err(storage::file_error("read", path, &error))),
        };
        if let Some(kept) =
            self.0.get(path.as_os_str()).filter(|kept| (kept.stamp, kept.reading) == (stamp, reading))
        {
            return Some(kept.value.clone());
        }
        if !stamp.was_settled {
            return Some(parse().map(Arc::new));
        }
        let value = if stamp.size <= SMALL_BYTES {
            parse()
        } else {
            through_disk(path, reading, stamp, caller, parse)
        };
        let value = value.map(Arc::new);
        // A failure to read may pass without a change to the file.
        if !value.as_ref().is_err_and(|error| error.code == "file_error") {
            self.keep(path, Kept { stamp, reading, value: value.clone() });
        }
        Some(value)
    }

    fn keep(&mut self, path: &Path, kept: Kept<T>) {
        if self.0.len() >= MAX_FILES
            || self.0.values().map(|kept| kept.stamp.size.min(MAX_BYTES / 2)).sum::<u64>() > MAX_BYTES
        {
            self.0.clear();
        }
        self.0.insert(path.into(), kept);
    }
}

fn through_disk<T: Serialize + DeserializeOwned>(
    path: &Path,
    reading: usize,
    stamp: Stamp,
    caller: &Caller,
    parse: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let copy =
        caller.cache_directory().join("config").join(storage::fingerprint(&(path.as_os_str(), reading)));
    let bytes = fs::read(&copy).unwrap_or_default();
    if let Ok((key, rest)) = postcard::take_from_bytes::<(&str, Stamp)>(&bytes)
        && key == (storage::BUILD, stamp)
        && let Ok(value) = postcard::from_bytes(rest)
    {
        return Ok(value);
    }
    let value = parse()?;
    if let Ok(bytes) = postcard::to_stdvec(&(storage::BUILD, stamp, &value)) {
        // Without a copy the next command is slower, and no less right.
        let _ = storage::save_expiring(&copy, &bytes, UNUSED_FOR);
    }
    Ok(value)
}
