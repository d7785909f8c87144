//! Ctrl-C as a flag, so that a running call is cancelled and its server ended before the process is.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

/// In seconds since 1970; zero before the first signal.
static INTERRUPTED_AT: AtomicU64 = AtomicU64::new(0);

pub fn happened() -> bool {
    INTERRUPTED_AT.load(Ordering::Relaxed) != 0
}

/// From now on a signal to end sets the flag, and makes a blocking read or write return.
pub fn catch() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install);
}

#[cfg(unix)]
fn install() {
    extern "C" fn note(_signal: libc::c_int) {
        let now = std::time::UNIX_EPOCH.elapsed().map_or(1, |time| time.as_secs());
        let first = INTERRUPTED_AT.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed);
        // Someone insists, as on a filter that never ends. Two signals at once are only how `timeout` sends one.
        if first.is_err_and(|first| now > first + 1) {
            // SAFETY: `_exit` is async-signal-safe.
            unsafe { libc::_exit(130) }
        }
    }

    // SAFETY: a zeroed `sigaction` is valid, and the handler makes only async-signal-safe calls.
    unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = note as extern "C" fn(libc::c_int) as libc::sighandler_t;
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            libc::sigaction(signal, &raw const action, &raw mut before);
        }
        // As under nohup.
        if before.sa_sigaction == libc::SIG_IGN {
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
        }
    }
}
