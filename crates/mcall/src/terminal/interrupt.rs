//! Ctrl-C as a flag, so that a running call is cancelled and its server ended before the process is.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn happened() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// From now on a signal to end sets the flag, and makes a blocking read or write return.
pub fn catch() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(install);
}

#[cfg(unix)]
fn install() {
    extern "C" fn note(_signal: libc::c_int) {
        INTERRUPTED.store(true, Ordering::Relaxed);
    }

    // SAFETY: a zeroed `sigaction` is valid, and the handler only stores to an atomic.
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
