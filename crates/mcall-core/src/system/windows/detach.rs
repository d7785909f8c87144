//! Starts a process that holds none of this one's handles. The standard library would let it inherit them all,
//! and a pipe of the starter's would keep its `$(...)` from ever returning.

use std::ffi::{OsStr, OsString};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::process::Command;
use std::ptr::null;
use std::time::Duration;
use std::{env, io, iter};

use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    DETACHED_PROCESS, PROCESS_INFORMATION, STARTUPINFOW, WaitForSingleObject,
};

use super::{opened, succeeded, wide};

pub struct Detached(OwnedHandle);

impl Detached {
    /// Its environment is the one variable, and `SYSTEMROOT`, without which Windows has no network.
    pub fn spawn(command: &Command, variable: &str, value: &OsStr) -> io::Result<Self> {
        let root = env::var_os("SYSTEMROOT").unwrap_or(r"C:\Windows".into());
        let pairs = [variable.as_ref(), "=".as_ref(), value, "\0SYSTEMROOT=".as_ref(), &root, "\0".as_ref()];
        let environment = wide(OsString::from_iter(pairs));
        let (program, directory) = (wide(command.get_program()), wide(&root));
        let start = |flags| {
            let startup = STARTUPINFOW { cb: size_of::<STARTUPINFOW>() as u32, ..STARTUPINFOW::default() };
            let (mut line, mut started) = (command_line(command), PROCESS_INFORMATION::default());
            // SAFETY: each text ends with a zero, and the environment with two. Both new handles are ours.
            unsafe {
                succeeded(CreateProcessW(
                    program.as_ptr(),
                    line.as_mut_ptr(),
                    null(),
                    null(),
                    0,
                    DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT | flags,
                    environment.as_ptr().cast(),
                    directory.as_ptr(),
                    &raw const startup,
                    &raw mut started,
                ))?;
                drop(opened(started.hThread));
                opened(started.hProcess).map(Self)
            }
        };
        // Where the starter's job lets nothing leave it, the daemon lasts as long as that job.
        start(CREATE_BREAKAWAY_FROM_JOB).or_else(|_| start(0))
    }

    pub fn exits_within(&self, time: Duration) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), time.as_millis() as u32) == 0 }
    }
}

/// The words are paths and a verb: none holds a quote or ends with a backslash.
fn command_line(command: &Command) -> Vec<u16> {
    let words = iter::once(command.get_program()).chain(command.get_args());
    wide(words.flat_map(|word| ["\"".as_ref(), word, "\" ".as_ref()]).collect::<OsString>())
}
