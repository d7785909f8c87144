//! Reads a connection without waiting, for an event loop that watches its socket and is its only reader.

use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use mcall_core::await_data;
use mcall_core::client::Ticket;
use pyo3::prelude::*;

use crate::connection::Connection;
use crate::reply::Tagged;

#[pyclass(frozen, module = "mcall._native")]
pub struct Poller(Py<Connection>);

#[pymethods]
impl Poller {
    #[new]
    fn new(connection: Py<Connection>) -> Self {
        Self(connection)
    }

    /// The events that are there already.
    fn drain(&self, py: Python<'_>) -> PyResult<Vec<(Ticket, Tagged)>> {
        let mut events = Vec::new();
        // One look at the socket: a server that floods it must not keep the loop from its other work.
        let mut is_readable =
            self.socket().is_some_and(|socket| await_data(&socket.0, Duration::ZERO).is_ok());
        while std::mem::take(&mut is_readable) || self.has_unread() {
            events.extend(self.0.get().receive_any(py)?);
        }
        Ok(events)
    }

    fn has_unread(&self) -> bool {
        self.0.get().client.has_unread()
    }

    fn socket(&self) -> Option<Socket> {
        self.0.get().client.socket().map(Socket)
    }

    fn count_silence(&self) {
        self.0.get().client.count_silence();
    }
}

/// Keeps a descriptor open for as long as the loop watches it.
#[pyclass(frozen, module = "mcall._native")]
pub struct Socket(Arc<UnixStream>);

#[pymethods]
impl Socket {
    fn fileno(&self) -> RawFd {
        self.0.as_raw_fd()
    }
}
