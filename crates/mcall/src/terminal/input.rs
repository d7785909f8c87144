//! Standard input and the files that arguments name.

use std::io::{self, Read};
use std::time::Duration;

use mcall_core::transport::MAX_MESSAGE;
use mcall_core::{Error, Result, storage};

use super::interrupt;

/// The exact text of a file; `-` is standard input.
pub fn read_text(path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let read = match path {
        "-" => Interruptible(io::stdin().lock()).take(MAX_MESSAGE as u64 + 1).read_to_end(&mut bytes),
        _ => std::fs::File::open(path).and_then(|file| {
            if file.metadata()?.len() > MAX_MESSAGE as u64 {
                return Ok(MAX_MESSAGE + 1);
            }
            Interruptible(file).take(MAX_MESSAGE as u64 + 1).read_to_end(&mut bytes)
        }),
    };
    let name = if path == "-" { "standard input" } else { path };
    match read {
        Err(_) if interrupt::happened() => Err(Error::interrupted()),
        Err(error) => Err(storage::file_error("read", name.as_ref(), &error)),
        Ok(length) if length > MAX_MESSAGE => Err(Error::request_too_large()),
        Ok(_) => String::from_utf8(bytes).map_err(|error| {
            let message = format!("{name} is not UTF-8 text: see byte {}", error.utf8_error().valid_up_to());
            Error::usage("not_text", message)
                .suggest("convert it with iconv, or pass binary data through base64")
        }),
    }
}

/// A reader that Ctrl-C stops, where the standard helpers would read on.
pub struct Interruptible<R>(pub R);

impl<R: Read> Read for Interruptible<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if interrupt::happened() {
                return Err(io::Error::other("interrupted"));
            }
            match self.0.read(buffer) {
                // Whoever shares the pipe may have made it non-blocking.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                read => return read,
            }
        }
    }
}

/// Whether standard input is a pipe or a file, and not a terminal or `/dev/null`.
#[cfg(unix)]
pub fn is_redirected() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    let input = io::stdin().as_fd().try_clone_to_owned().map(std::fs::File::from);
    // Node gives its children a socket for a pipe.
    input
        .and_then(|input| input.metadata())
        .is_ok_and(|metadata| !metadata.file_type().is_char_device() && !metadata.is_dir())
}

/// Whether standard input has data, or its end, within the time. A signal ends the wait.
#[cfg(unix)]
pub fn speaks_within(time: Duration) -> bool {
    mcall_core::await_data(&io::stdin(), time).is_ok()
}

/// Whether standard input is a pipe or a file, and not a terminal or `NUL`.
#[cfg(windows)]
pub fn is_redirected() -> bool {
    use std::io::IsTerminal;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType};
    // SAFETY: any handle may be asked for its type.
    let kind = unsafe { GetFileType(io::stdin().as_raw_handle()) };
    // Git Bash's terminal is a pipe.
    matches!(kind, FILE_TYPE_DISK | FILE_TYPE_PIPE) && !io::stdin().is_terminal()
}

/// Whether standard input has data, or its end, within the time. Ctrl-C ends the wait.
#[cfg(windows)]
pub fn speaks_within(time: Duration) -> bool {
    use std::os::windows::io::AsRawHandle;
    use std::ptr::null_mut;
    use std::time::Instant;

    use windows_sys::Win32::System::Pipes::PeekNamedPipe;
    let (input, deadline, mut waiting) = (io::stdin().as_raw_handle(), Instant::now() + time, 0);
    loop {
        // SAFETY: only the count is asked for, and it has a place to go.
        let peeked = unsafe { PeekNamedPipe(input, null_mut(), 0, null_mut(), &raw mut waiting, null_mut()) };
        // A file, or a pipe that has ended, cannot be peeked at.
        if peeked == 0 || waiting > 0 {
            return true;
        }
        if Instant::now() >= deadline || interrupt::happened() {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
