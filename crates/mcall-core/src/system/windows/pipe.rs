//! A named pipe that only this user can open, with a blocking client's end that has time limits.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, ERROR_PIPE_BUSY, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile,
    SECURITY_IDENTIFICATION, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{
    CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, WaitNamedPipeW,
};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};
use windows_sys::core::BOOL;

use super::identity::Identity;
use super::{opened, succeeded, wide};

/// The size of a pipe's buffers, and the most that one write hands over, so that its limit is on a stall.
const BUFFER: usize = 64 << 10;
/// How long a client waits for its turn to connect.
const QUEUE_PATIENCE: Duration = Duration::from_secs(5);

/// Random, since all users share one set of names and could take one that is known ahead.
#[derive(Clone, Copy, PartialEq)]
pub struct Name(pub u128);

impl Name {
    /// A new pipe, and its first end for a server.
    pub fn create() -> io::Result<(Self, OwnedHandle)> {
        let random = ring::rand::generate(&ring::rand::SystemRandom::new());
        let name = Self(u128::from_le_bytes(random.map_err(|_| io::Error::other("no randomness"))?.expose()));
        Ok((name, name.server_end(FILE_FLAG_FIRST_PIPE_INSTANCE)?))
    }

    /// Each client takes a server's end of its own.
    pub fn another_server_end(self) -> io::Result<OwnedHandle> {
        self.server_end(0)
    }

    /// Fails unless the pipe is this user's: the caller's environment is about to go there.
    pub fn connect(self) -> io::Result<Stream> {
        let (path, deadline) = (self.path(), Instant::now() + QUEUE_PATIENCE);
        let mut options = File::options();
        options.read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED);
        // The other end may learn who we are, but not act as us.
        options.security_qos_flags(SECURITY_IDENTIFICATION);
        let pipe = loop {
            match options.open(&path) {
                Err(error) if is(&error, ERROR_PIPE_BUSY) && Instant::now() < deadline => {
                    // SAFETY: the name ends with a zero.
                    unsafe { WaitNamedPipeW(wide(&path).as_ptr(), 100) };
                }
                opened => break opened?,
            }
        };
        if !Identity::own()?.owns(pipe.as_handle())? {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(Stream(Mutex::new(State { pipe: Some(Arc::new(pipe)), ..State::default() })))
    }

    fn server_end(self, flags: u32) -> io::Result<OwnedHandle> {
        let (path, size) = (wide(self.path()), BUFFER as u32);
        // SAFETY: the name ends with a zero, and the attributes outlive the call.
        Identity::own()?.privately(|attributes| unsafe {
            opened(CreateNamedPipeW(
                path.as_ptr(),
                PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                PIPE_REJECT_REMOTE_CLIENTS,
                PIPE_UNLIMITED_INSTANCES,
                size,
                size,
                0,
                attributes,
            ))
        })
    }

    fn path(self) -> String {
        format!(r"\\.\pipe\mcall-{:032x}", self.0)
    }
}

/// The client's end, which blocks.
pub struct Stream(Mutex<State>);

#[derive(Default)]
struct State {
    /// `None` once shut. A transfer that is under way holds it open until it returns.
    pipe: Option<Arc<File>>,
    read_limit: Option<Duration>,
    write_limit: Option<Duration>,
}

impl Stream {
    pub fn set_read_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.state().read_limit = limit;
        Ok(())
    }

    pub fn set_write_timeout(&self, limit: Option<Duration>) -> io::Result<()> {
        self.state().write_limit = limit;
        Ok(())
    }

    /// A pipe cannot be half shut, so this shuts both directions.
    pub fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        if let Some(pipe) = self.state().pipe.take() {
            // SAFETY: the handle is open.
            unsafe { CancelIoEx(pipe.as_raw_handle(), null()) };
        }
        Ok(())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        crate::sync::locked(&self.0)
    }

    /// Starts a read or a write, and waits until it is done or has been cancelled.
    fn transfer(
        &self,
        limit: Option<Duration>,
        start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<usize> {
        let pipe = self.state().pipe.clone().ok_or(io::ErrorKind::BrokenPipe)?;
        // SAFETY: both pointers may be null.
        let done = unsafe { opened(CreateEventW(null(), 1, 0, null())) }?;
        let mut progress = OVERLAPPED { hEvent: done.as_raw_handle(), ..OVERLAPPED::default() };
        match succeeded(start(pipe.as_raw_handle(), &raw mut progress)) {
            Err(error) if !is(&error, ERROR_IO_PENDING) => return Err(error),
            _ => {}
        }
        let (milliseconds, mut count) = (limit.map_or(INFINITE, |limit| limit.as_millis() as u32), 0);
        // SAFETY: the handles are open, and `progress` stays where it is until the last call has waited for the end.
        let ended = succeeded(unsafe {
            if WaitForSingleObject(done.as_raw_handle(), milliseconds) != 0 {
                CancelIoEx(pipe.as_raw_handle(), &raw const progress);
            }
            GetOverlappedResult(pipe.as_raw_handle(), &raw const progress, &raw mut count, 1)
        });
        match ended {
            Err(error) if is(&error, ERROR_OPERATION_ABORTED) => Err(io::ErrorKind::TimedOut.into()),
            ended => ended.map(|()| count as usize),
        }
    }
}

impl Read for &Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (limit, length) = (self.state().read_limit, buffer.len().min(BUFFER) as u32);
        // SAFETY: `transfer` returns only once the system has done with the buffer.
        let read = self.transfer(limit, |pipe, progress| unsafe {
            ReadFile(pipe, buffer.as_mut_ptr(), length, null_mut(), progress)
        });
        match read {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(0),
            read => read,
        }
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (limit, length) = (self.state().write_limit, bytes.len().min(BUFFER) as u32);
        // SAFETY: `transfer` returns only once the system has done with the bytes.
        self.transfer(limit, |pipe, progress| unsafe {
            WriteFile(pipe, bytes.as_ptr(), length, null_mut(), progress)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}
