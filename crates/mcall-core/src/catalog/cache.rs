//! Tool lists on disk, one file for each resolved entry, before any policy is applied.
//!
//! A file's modification time is its expiry, so one `stat` tells whether it is fresh. The part of that
//! time below a millisecond comes from the contents, so the same `stat` tells whether the list changed.

use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::config::{Program, Server};
use crate::{Caller, storage, witness};

const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const NANOS_PER_MILLI: u32 = 1_000_000;

/// Stays the same for as long as a cached list does, however often it is renewed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub length: u64,
    pub digest: u32,
}

pub fn load(caller: &Caller, server: &Server) -> Option<Catalog> {
    let mut file = File::open(path(caller, server)).ok()?;
    let mut bytes = vec![0; usize::try_from(fresh(&file.metadata().ok()?)?.length).ok()?];
    file.read_exact(&mut bytes).ok()?;
    match postcard::take_from_bytes(&bytes) {
        Ok(((storage::BUILD, catalog), [])) => Some(catalog),
        _ => None,
    }
}

/// Keeps a list for a day, or for a shorter `ttl` that is not zero.
pub fn store(caller: &Caller, server: &Server, catalog: &Catalog, ttl: Option<Duration>) {
    let lifetime = ttl.filter(|ttl| !ttl.is_zero()).map_or(LIFETIME, |ttl| ttl.min(LIFETIME));
    let bytes = postcard::to_stdvec(&(storage::BUILD, catalog)).expect("a catalog is plain data");
    // A cache that cannot be written costs only time.
    let _ = write(&path(caller, server), &bytes, SystemTime::now() + lifetime);
}

pub fn forget(caller: &Caller, server: &Server) {
    // There may be nothing to forget.
    let _ = fs::remove_file(path(caller, server));
}

pub fn path(caller: &Caller, server: &Server) -> PathBuf {
    // Logins belong to an entry's name, and two accounts may see different tools.
    let remote = server.remote.as_ref().map(|remote| (&server.name, remote));
    let relative = server.program.as_ref().is_some_and(|program| depends_on(program, &caller.directory));
    let directory = relative.then_some(caller.directory.as_os_str());
    let key = storage::fingerprint(&(storage::BUILD, remote, &server.program, directory));
    directory_of_lists(caller).join(key)
}

/// It changes with any list, but not with a renewal.
pub fn directory_of_lists(caller: &Caller) -> PathBuf {
    caller.cache_directory().join("tools")
}

/// The stamp and the expiry of the list at [`path`], if it is there and fresh.
pub fn stamp(path: &Path) -> Option<(Stamp, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((fresh(&metadata)?, metadata.modified().ok()?))
}

fn fresh(metadata: &Metadata) -> Option<Stamp> {
    let expiry = metadata.modified().ok()?;
    // More than a lifetime ahead means that the clock was set back.
    expiry.duration_since(SystemTime::now()).ok().filter(|left| left.as_secs() <= LIFETIME.as_secs())?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    let inode = 0;
    let digest = expiry.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() % NANOS_PER_MILLI;
    Some(Stamp { inode, length: metadata.len(), digest })
}

fn write(path: &Path, bytes: &[u8], expiry: SystemTime) -> io::Result<()> {
    // A renewal only ever prolongs a list's life, so that an expiry that was noted elsewhere stays true.
    let is_cut_short = stamp(path).is_some_and(|(_, promised)| promised > expiry + Duration::from_secs(1));
    if is_cut_short || !fs::read(path).is_ok_and(|stored| stored == bytes) {
        storage::save_expiring(path, bytes, LIFETIME)?;
    }
    let expiry = expiry.duration_since(UNIX_EPOCH).unwrap_or_default();
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes) as u32 % NANOS_PER_MILLI;
    let marked = Duration::new(expiry.as_secs(), expiry.subsec_millis() * NANOS_PER_MILLI + digest);
    File::options().write(true).open(path)?.set_modified(UNIX_EPOCH + marked)
}

/// Whether the same command line could start another server in another directory.
fn depends_on(program: &Program, directory: &Path) -> bool {
    let names_a_file = |argument: &String| {
        let value = argument.split_once('=').map_or(argument.as_str(), |(_, value)| value);
        let possible = !value.is_empty() && !value.starts_with(['-', '@']) && Path::new(value).is_relative();
        possible && (value.starts_with('.') || witness::tried(&directory.join(value)).exists())
    };
    let command = Path::new(&program.command);
    program.directory.is_none()
        && (command.is_relative() && command.components().count() > 1
            || runs_the_project(command, &program.args)
            || program.args.iter().any(names_a_file))
}

/// As `npm start`, `uv run` and `python -m` do.
fn runs_the_project(command: &Path, arguments: &[String]) -> bool {
    let container = command.file_stem().is_some_and(|name| name == "docker" || name == "podman");
    !container
        && arguments.first().is_some_and(|first| matches!(first.as_str(), "run" | "start" | "exec" | "-m"))
}
