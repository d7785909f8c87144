//! The daemon's socket: where it is, who may use it, and how a daemon comes to listen on it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub use super::async_stream::AsyncStream;
use super::own_uid;
use crate::system::lock_within;
use crate::{Caller, storage};

/// The client's end, which blocks.
pub type Stream = UnixStream;

/// The shortest limit of any system on a socket's path.
const MAX_PATH: usize = 103;

pub struct Address(PathBuf);

impl Address {
    /// One per user's set of files, build and machine: a home may be shared between machines.
    pub fn of(caller: &Caller) -> Self {
        let state = caller.state_directory();
        let mut hasher = DefaultHasher::new();
        (state.as_os_str(), storage::BUILD, host_name()).hash(&mut hasher);
        let name = format!("{:012x}.sock", hasher.finish() >> 16);
        let runtime = caller.environment.path("XDG_RUNTIME_DIR");
        // After `su` it is still the first user's.
        let runtime = runtime
            .filter(|runtime| fs::metadata(runtime).is_ok_and(|metadata| metadata.uid() == own_uid()))
            .map(|runtime| runtime.join("mcall"));
        let path = runtime.unwrap_or_else(|| state.join("run")).join(&name);
        Self(if path.as_os_str().len() <= MAX_PATH {
            path
        } else {
            format!("/tmp/mcall-{}/{name}", own_uid()).into()
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Fails unless the other end is this user's: the caller's environment is about to go there.
    pub fn connect(&self) -> io::Result<Stream> {
        let stream = UnixStream::connect(&self.0)?;
        if peer_uid(&stream)? != own_uid() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(stream)
    }

    /// Starts a daemon unless one answers. It inherits a socket that listens already, so no one waits for it.
    pub fn start_daemon(&self, command: &mut Command, patience: Duration) -> io::Result<()> {
        let Some(listener) = self.bind(patience)? else { return Ok(()) };
        command.stdin(OwnedFd::from(listener.socket)).stdout(Stdio::null()).stderr(Stdio::null());
        // The child forks and exits at once. A parent that ignores SIGCHLD cannot wait, and need not.
        let _ = command.env_clear().spawn()?.wait();
        Ok(())
    }

    /// `None` if a daemon answers here already.
    pub fn bind(&self, patience: Duration) -> io::Result<Option<Listener>> {
        let _lock = self.lock(patience)?;
        if self.connect().is_ok() {
            return Ok(None);
        }
        self.abandon();
        let socket = UnixListener::bind(&self.0)?;
        fs::set_permissions(&self.0, fs::Permissions::from_mode(0o600))?;
        Listener::new(socket).map(Some)
    }

    /// Frees the address for a new daemon.
    pub fn abandon(&self) {
        let _ = fs::remove_file(&self.0);
    }

    fn lock(&self, patience: Duration) -> io::Result<fs::File> {
        let directory = self.0.parent().expect("the path was joined to a directory");
        storage::create_private_directory(directory)?;
        let metadata = fs::symlink_metadata(directory)?;
        if !metadata.is_dir() || metadata.uid() != own_uid() {
            return Err(io::Error::other(format!("{} is not this user's directory", directory.display())));
        }
        if metadata.mode() & 0o077 != 0 {
            fs::set_permissions(directory, fs::Permissions::from_mode(0o700))?;
        }
        lock_within(&directory.join("start.lock"), patience)
    }
}

pub struct Listener {
    socket: UnixListener,
    address: Address,
    inode: u64,
}

impl Listener {
    fn new(socket: UnixListener) -> io::Result<Self> {
        let path = socket.local_addr()?.as_pathname().ok_or(io::ErrorKind::InvalidInput)?.to_owned();
        Ok(Self { inode: fs::metadata(&path)?.ino(), address: Address(path), socket })
    }

    /// In the child of [`Address::start_daemon`], before it has threads: lets go of all that its starter holds.
    pub fn inherit_and_detach() -> io::Result<Self> {
        // The `libc` crate leaves it out on macOS, which prefers launchd. That needs set-up.
        unsafe extern "C" {
            fn daemon(keep_directory: libc::c_int, keep_streams: libc::c_int) -> libc::c_int;
        }
        close_inherited_descriptors();
        let listener = Self::new(io::stdin().as_fd().try_clone_to_owned()?.into())?;
        let mut files = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: there is one thread, so the fork inside `daemon` is sound; `files` is valid for both calls.
        unsafe {
            if daemon(0, 0) != 0 {
                return Err(io::Error::last_os_error());
            }
            if libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut files) == 0 {
                files.rlim_cur = files.rlim_cur.max(files.rlim_max.min(4096));
                libc::setrlimit(libc::RLIMIT_NOFILE, &raw const files);
            }
        }
        Ok(listener)
    }

    /// Needs a runtime.
    pub fn activate(self) -> io::Result<Acceptor> {
        self.socket.set_nonblocking(true)?;
        let socket = super::async_stream::watch(self.socket, Interest::READABLE)?;
        Ok(Acceptor { socket, address: self.address, inode: self.inode })
    }
}

/// Dropping it frees the address.
pub struct Acceptor {
    socket: AsyncFd<UnixListener>,
    address: Address,
    inode: u64,
}

impl Acceptor {
    /// The next connection from this user.
    pub async fn accept(&self) -> io::Result<AsyncStream> {
        loop {
            let (stream, _) = self.socket.async_io(Interest::READABLE, UnixListener::accept).await?;
            if peer_uid(&stream).is_ok_and(|peer| peer == own_uid()) {
                return AsyncStream::new(stream);
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.address.path()
    }

    /// Whether new commands still come here; one that finds this daemon hung gives the address to another.
    pub fn is_reachable(&self) -> bool {
        fs::metadata(self.path()).is_ok_and(|metadata| metadata.ino() == self.inode)
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        // The socket still listens, so no starter takes the address between the check and the removal.
        if self.is_reachable() {
            self.address.abandon();
        }
    }
}

/// Two connected ends, for an engine in this process. The second becomes asynchronous through [`activate`].
pub fn pair() -> io::Result<(Stream, Stream)> {
    UnixStream::pair()
}

/// Needs a runtime.
pub fn activate(stream: Stream) -> io::Result<AsyncStream> {
    AsyncStream::new(stream)
}

/// Waits for something to read. A blocking read would also be woken, for nothing, when the other side reads.
pub fn await_data(source: &impl AsFd, limit: Duration) -> io::Result<()> {
    let mut wanted = libc::pollfd { fd: source.as_fd().as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to one live `pollfd`.
    match unsafe { libc::poll(&raw mut wanted, 1, limit.as_millis().try_into().unwrap_or(i32::MAX)) } {
        ..0 => Err(io::Error::last_os_error()),
        0 => Err(io::ErrorKind::TimedOut.into()),
        _ => Ok(()),
    }
}

/// A pipe of the starter's would keep its `$(...)` from ever returning.
fn close_inherited_descriptors() {
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: nothing in this process owns a descriptor yet; that of the listing is closed already.
        unsafe { libc::close(descriptor) };
    }
}

fn host_name() -> [u8; 64] {
    let mut name = [0; 64];
    // SAFETY: the length is the buffer's.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    name
}

#[cfg(target_os = "linux")]
fn peer_uid(stream: &UnixStream) -> io::Result<libc::uid_t> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of::<libc::ucred>() as libc::socklen_t;
    // SAFETY: `peer` and `size` describe one valid buffer.
    let status = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &raw mut size,
        )
    };
    if status == 0 { Ok(peer.uid) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(target_os = "linux"))]
fn peer_uid(stream: &UnixStream) -> io::Result<libc::uid_t> {
    let (mut uid, mut gid) = (0, 0);
    // SAFETY: both pointers are to live integers.
    let status = unsafe { libc::getpeereid(stream.as_raw_fd(), &raw mut uid, &raw mut gid) };
    if status == 0 { Ok(uid) } else { Err(io::Error::last_os_error()) }
}
