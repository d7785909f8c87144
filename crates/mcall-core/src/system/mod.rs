//! What differs between operating systems: process trees and the daemon's socket.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, io};

#[cfg(unix)]
pub use unix::{prepare_name_lookup, process, socket};
#[cfg(windows)]
pub use windows::{prepare_name_lookup, process, socket};

/// Takes a lock file, unless its holder outlasts `patience`.
fn lock_within(path: &Path, patience: Duration) -> io::Result<fs::File> {
    let (lock, deadline) = (crate::storage::open_lock(path)?, Instant::now() + patience);
    loop {
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(1));
            }
            locked => return locked.map(|()| lock).map_err(io::Error::from),
        }
    }
}
