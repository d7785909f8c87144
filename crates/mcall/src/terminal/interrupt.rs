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

/// Sets the flag, and says whether someone insists, as on a filter that never ends.
fn note_and_is_repeated() -> bool {
    let now = std::time::UNIX_EPOCH.elapsed().map_or(1, |time| time.as_secs());
    let first = INTERRUPTED_AT.compare_exchange(0, now, Ordering::Relaxed, Ordering::Relaxed);
    // Two signals at once are only how `timeout` sends one.
    first.is_err_and(|first| now > first + 1)
}

#[cfg(unix)]
fn install() {
    extern "C" fn note(_signal: libc::c_int) {
        if note_and_is_repeated() {
            // SAFETY: `_exit` is async-signal-safe.
            unsafe { libc::_exit(130) }
        }
    }

    /// A write past the limit on a file's size then fails. Unlike ignoring, this is not passed on to servers.
    extern "C" fn carry_on(_signal: libc::c_int) {}

    // SAFETY: a zeroed `sigaction` is valid, and the handler makes only async-signal-safe calls.
    unsafe {
        let (mut action, mut before): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = note as extern "C" fn(libc::c_int) as libc::sighandler_t;
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            libc::sigaction(signal, &raw const action, &raw mut before);
        }
        libc::signal(libc::SIGXFSZ, carry_on as extern "C" fn(libc::c_int) as libc::sighandler_t);
        // As under nohup.
        if before.sa_sigaction == libc::SIG_IGN {
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
        }
    }
}

#[cfg(windows)]
fn install() {
    use windows_sys::Win32::System::Console::{
        GetStdHandle, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler,
    };
    use windows_sys::Win32::System::IO::CancelIoEx;

    extern "system" fn note(_event: u32) -> windows_sys::core::BOOL {
        if note_and_is_repeated() {
            std::process::exit(130);
        }
        // This runs on a thread of its own, so nothing else would wake one that is blocked.
        for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE] {
            // SAFETY: a null pointer means every transfer on the handle.
            unsafe { CancelIoEx(GetStdHandle(stream), std::ptr::null()) };
        }
        1
    }

    // SAFETY: the handler lasts as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(note), 1) };
}
