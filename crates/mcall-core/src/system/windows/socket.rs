//! The daemon's pipe: how it is found, and how a daemon comes to listen on it.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::windows::io::{IntoRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use super::detach::Detached;
use super::identity::Identity;
use super::pipe::Name;
pub use super::pipe::Stream;
use crate::system::lock_within;
use crate::{Caller, storage};

/// The engine's end.
pub type AsyncStream = tokio::net::windows::named_pipe::NamedPipeServer;

/// Tells a new daemon its address.
const ADDRESS_VARIABLE: &str = "MCALL_DAEMON_ADDRESS";

/// A file that holds the pipe's name. A hung daemon's pipe cannot be taken from it, but this can.
#[derive(Clone)]
pub struct Address(PathBuf);

impl Address {
    /// One per user's set of files, build, machine and level of privilege.
    pub fn of(caller: &Caller) -> Self {
        let mut hasher = DefaultHasher::new();
        (storage::BUILD, caller.environment.get("COMPUTERNAME"), Identity::own().ok()).hash(&mut hasher);
        Self(caller.state_directory().join("run").join(format!("{:012x}.pipe", hasher.finish() >> 16)))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn connect(&self) -> io::Result<Stream> {
        self.name()?.connect()
    }

    /// Starts a daemon unless one answers, and waits until it listens.
    pub fn start_daemon(&self, command: &mut Command, patience: Duration) -> io::Result<()> {
        let Some(_claim) = self.bind(patience)? else { return Ok(()) };
        let daemon = Detached::spawn(command, ADDRESS_VARIABLE, self.0.as_os_str())?;
        let deadline = Instant::now() + patience;
        while self.name().is_err() {
            if daemon.exits_within(Duration::from_millis(1)) || Instant::now() > deadline {
                return Err(io::Error::other("the daemon did not start"));
            }
        }
        Ok(())
    }

    /// `None` if a daemon answers here already.
    pub fn bind(&self, patience: Duration) -> io::Result<Option<Listener>> {
        let lock = lock_within(&self.0.with_file_name("start.lock"), patience)?;
        if self.connect().is_ok() {
            return Ok(None);
        }
        self.abandon();
        Ok(Some(Listener { address: self.clone(), _lock: Some(lock) }))
    }

    /// Frees the address for a new daemon.
    pub fn abandon(&self) {
        let _ = fs::remove_file(&self.0);
    }

    fn name(&self) -> io::Result<Name> {
        fs::read_to_string(&self.0)?.parse().map(Name).map_err(io::Error::other)
    }
}

/// The right to listen at an address.
pub struct Listener {
    address: Address,
    /// A detached daemon's starter holds the lock for it.
    _lock: Option<fs::File>,
}

impl Listener {
    /// In the child of [`Address::start_daemon`], which holds nothing of its starter's from the first.
    pub fn inherit_and_detach() -> io::Result<Self> {
        let address = env::var_os(ADDRESS_VARIABLE).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Self { address: Address(address.into()), _lock: None })
    }

    /// Needs a runtime.
    pub fn activate(self) -> io::Result<Acceptor> {
        let (name, first) = Name::create()?;
        let waiting = Cell::new(Some(activate(first)?));
        storage::save_disposable(self.address.path(), name.0.to_string().as_bytes())?;
        Ok(Acceptor { name, waiting, address: self.address })
    }
}

/// Dropping it frees the address.
pub struct Acceptor {
    name: Name,
    /// The end that the next client gets.
    waiting: Cell<Option<AsyncStream>>,
    address: Address,
}

impl Acceptor {
    /// The next connection. The system admits only this user.
    pub async fn accept(&self) -> io::Result<AsyncStream> {
        let another = || self.name.another_server_end().and_then(activate);
        let stream = self.waiting.take().map_or_else(another, Ok)?;
        let connected = stream.connect().await;
        // Before `stream` can close: a pipe with no ends ceases to exist.
        self.waiting.set(another().ok());
        connected.map(|()| stream)
    }

    pub fn path(&self) -> &Path {
        self.address.path()
    }

    /// Whether new commands still come here; one that finds this daemon hung gives the address to another.
    pub fn is_reachable(&self) -> bool {
        self.address.name().is_ok_and(|name| name == self.name)
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        if self.is_reachable() {
            self.address.abandon();
        }
    }
}

/// Two connected ends, for an engine in this process. The second becomes asynchronous through [`activate`].
pub fn pair() -> io::Result<(Stream, OwnedHandle)> {
    let (name, theirs) = Name::create()?;
    Ok((name.connect()?, theirs))
}

/// Needs a runtime.
pub fn activate(end: OwnedHandle) -> io::Result<AsyncStream> {
    // SAFETY: the handle is a server's end of an overlapped pipe, and is given away.
    unsafe { AsyncStream::from_raw_handle(end.into_raw_handle()) }
}
