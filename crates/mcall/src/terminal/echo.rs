//! Keeps what is typed off the screen.
//!
//! The password crates show their prompt first, so a quick answer is echoed, and with some it is then dropped.

use std::io;

/// Standard input, a terminal, echoes nothing while this lives.
pub struct Hidden(Mode);

impl Hidden {
    pub fn new() -> io::Result<Self> {
        let before = mode()?;
        set_mode(without_echo(before))?;
        #[cfg(unix)]
        unix::hide_on_resume(true);
        Ok(Self(before))
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        #[cfg(unix)]
        unix::hide_on_resume(false);
        // A terminal that is gone needs no echo.
        let _ = set_mode(self.0);
    }
}

#[cfg(unix)]
use unix::{Mode, mode, set_mode, without_echo};
#[cfg(windows)]
use windows::{Mode, mode, set_mode, without_echo};

#[cfg(unix)]
mod unix {
    use std::io;

    pub type Mode = libc::termios;

    pub fn mode() -> io::Result<Mode> {
        // SAFETY: a zeroed `termios` is valid, and it has a place to go.
        unsafe {
            let mut mode = std::mem::zeroed();
            let is_done = libc::tcgetattr(libc::STDIN_FILENO, &raw mut mode) == 0;
            is_done.then_some(mode).ok_or_else(io::Error::last_os_error)
        }
    }

    pub fn set_mode(mode: Mode) -> io::Result<()> {
        // SAFETY: the mode is only read.
        let is_done = unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &raw const mode) } == 0;
        is_done.then_some(()).ok_or_else(io::Error::last_os_error)
    }

    /// After Ctrl-Z and `fg`, a shell leaves the echo on.
    pub fn hide_on_resume(hides: bool) {
        extern "C" fn hide(_signal: libc::c_int) {
            let _ = mode().and_then(|mode| set_mode(without_echo(mode)));
        }
        let action =
            if hides { hide as extern "C" fn(libc::c_int) as libc::sighandler_t } else { libc::SIG_DFL };
        // SAFETY: the handler makes only async-signal-safe calls.
        unsafe { libc::signal(libc::SIGCONT, action) };
    }

    pub fn without_echo(mut mode: Mode) -> Mode {
        mode.c_lflag &= !(libc::ECHO | libc::ECHONL);
        mode
    }
}

#[cfg(windows)]
mod windows {
    use std::io;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::System::Console::{ENABLE_ECHO_INPUT, GetConsoleMode, SetConsoleMode};

    pub type Mode = u32;

    pub fn mode() -> io::Result<Mode> {
        let mut mode = 0;
        // SAFETY: the mode has a place to go.
        let is_done = unsafe { GetConsoleMode(io::stdin().as_raw_handle(), &raw mut mode) } != 0;
        is_done.then_some(mode).ok_or_else(io::Error::last_os_error)
    }

    pub fn set_mode(mode: Mode) -> io::Result<()> {
        // SAFETY: a handle that is no console is refused.
        let is_done = unsafe { SetConsoleMode(io::stdin().as_raw_handle(), mode) } != 0;
        is_done.then_some(()).ok_or_else(io::Error::last_os_error)
    }

    pub fn without_echo(mode: Mode) -> Mode {
        mode & !ENABLE_ECHO_INPUT
    }
}
