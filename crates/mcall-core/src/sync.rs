//! Locks between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: no state behind a lock of ours is left half changed by a panic.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
