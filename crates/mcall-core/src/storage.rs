//! Private files, replaced atomically.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Error;

/// Identifies this build's sources. Disposable files and the daemon are keyed by it.
pub const BUILD: &str = env!("MCALL_BUILD");

/// Creates a directory and its parents, each for its owner only.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Replaces a file that the user would miss: it is on disk before it takes the name, and a link to it stays a link.
pub fn save(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let draft = draft(&path, contents)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Replaces a file that can be made again, without waiting for the disk.
pub fn save_disposable(path: &Path, contents: &[u8]) -> io::Result<()> {
    draft(path, contents)?.persist(path)?;
    Ok(())
}

/// The same, in a directory whose files go once they are older than `lifetime`.
pub fn save_expiring(path: &Path, contents: &[u8], lifetime: Duration) -> io::Result<()> {
    path.parent().inspect(|directory| expire(directory, lifetime));
    save_disposable(path, contents)
}

fn draft(path: &Path, contents: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let directory = path.parent().unwrap_or(Path::new("."));
    create_private_directory(directory)?;
    let mut draft = tempfile::NamedTempFile::new_in(directory)?;
    draft.write_all(contents)?;
    Ok(draft)
}

/// Opens a lock file, unlocked. Never delete one: a waiter would lock a file that no one else can find.
pub fn open_lock(path: &Path) -> io::Result<File> {
    create_private_directory(path.parent().unwrap_or(Path::new(".")))?;
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true).open(path)
}

/// Deletes the files of a directory that were last written longer ago than `age`.
pub(crate) fn expire(directory: &Path, age: Duration) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let written = entry.metadata().and_then(|metadata| metadata.modified());
        if written.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age)) {
            // Another process may be expiring the same file.
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// 32 hex digits that stand for a value without revealing it.
pub fn fingerprint(value: &impl Serialize) -> String {
    let digest = Sha256::digest(postcard::to_stdvec(value).expect("keys are plain data"));
    format!("{:032x}", u128::from_be_bytes(digest[..16].try_into().expect("16 of 32 bytes")))
}

/// A file error that names the file, for work that has sent nothing yet.
pub fn file_error(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::usage("file_error", format!("cannot {action} {}: {cause}", path.display()))
        .suggest("check the path and its permissions")
}

/// Differs whenever a file's contents may. Times count from 1970.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    modified: Duration,
    /// Unlike `modified`, no program can set it back.
    changed: Duration,
    pub size: u64,
    inode: u64,
    /// Whether the file system's clock had ticked since the last write. Until then another could leave the same times.
    pub was_settled: bool,
}

impl Stamp {
    pub fn of(metadata: &fs::Metadata) -> Self {
        let since_1970 = |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let modified = metadata.modified().map(since_1970).unwrap_or_default();
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32), metadata.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        let tick = Duration::from_millis(if changed.subsec_nanos() == 0 { 2100 } else { 25 });
        let was_settled = since_1970(SystemTime::now()).abs_diff(changed) > tick;
        Self { modified, changed, size: metadata.len(), inode, was_settled }
    }
}
