//! One private, versioned file for each entry's [`Record`].

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde::Serialize;

use super::record::Record;
use crate::json::Members;
use crate::storage::Stamp;
use crate::sync::locked;
use crate::{Error, Kind, Result, storage};

const VERSION: u32 = 1;
/// Longer than a holder's requests can take.
const LOCK_PATIENCE: Duration = Duration::from_secs(150);

pub struct Store {
    path: PathBuf,
    seen: Mutex<Option<(Stamp, Arc<Record>)>>,
}

/// The right to change the file, among tasks and processes alike.
pub struct Lock(File);

impl Store {
    pub fn new(path: PathBuf) -> Self {
        Self { path, seen: Mutex::default() }
    }

    /// The record, for one stat if the file has not changed.
    pub fn current(&self) -> Result<Arc<Record>> {
        let metadata = match fs::metadata(&self.path) {
            Ok(metadata) => metadata,
            Err(error) if is_absent(&error) => return Ok(Arc::default()),
            Err(error) => return Err(storage::file_error("read", &self.path, &error)),
        };
        let stamp = Stamp::of(&metadata);
        let mut seen = locked(&self.seen);
        match &*seen {
            Some((known, record)) if *known == stamp => Ok(record.clone()),
            _ => Ok(seen.insert((stamp, Arc::new(self.read()?))).1.clone()),
        }
    }

    pub fn read(&self) -> Result<Record> {
        let bytes = match fs::read(&self.path) {
            Ok(bytes) => bytes,
            Err(error) if is_absent(&error) => return Ok(Record::default()),
            Err(error) => return Err(storage::file_error("read", &self.path, &error)),
        };
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}');
        let path = self.path.display();
        if Members::of(text).number("version").is_some_and(|version| version > VERSION.into()) {
            return Err(Error::usage("newer_format", format!("a newer mcall wrote the login in {path}"))
                .suggest("upgrade mcall"));
        }
        // The parser's own message may quote a token.
        serde_json::from_str(text)
            .map_err(|_| Error::new(Kind::Login, "login_damaged", format!("the login in {path} is damaged")))
    }

    /// Waits without blocking the runtime, and may be given up at any point.
    pub async fn lock(&self) -> Result<Lock> {
        let path = self.path.with_extension("lock");
        let failed = |error| storage::file_error("lock", &path, &error);
        let file = storage::open_lock(&path).map_err(failed)?;
        let start = Instant::now();
        while start.elapsed() < LOCK_PATIENCE {
            match file.try_lock() {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(10)).await,
                Err(TryLockError::Error(error)) => return Err(failed(error)),
            }
        }
        let message = format!("another process keeps {} locked", path.display());
        Err(Error::new(Kind::Unreachable, "login_busy", message).suggest("resume or end that process"))
    }

    pub fn write(&self, _: &Lock, record: &Record) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<'a> {
            version: u32,
            #[serde(flatten)]
            record: &'a Record,
        }
        let json = serde_json::to_vec_pretty(&Versioned { version: VERSION, record });
        storage::save(&self.path, &json.expect("a record is plain data"))
            .map_err(|error| storage::file_error("write", &self.path, &error))
    }

    pub fn remove(&self, _: &Lock) -> Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if !is_absent(&error) => Err(storage::file_error("remove", &self.path, &error)),
            _ => Ok(()),
        }
    }
}

/// A home such as `/dev/null` holds no logins, and must not stop calls that need none.
fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child forked meanwhile shares the lock.
        let _ = self.0.unlock();
    }
}
