//! For a program that embeds the client: one with an event loop, or with threads that outlive its end.
//!
//! An event loop must be the client's only reader. It calls `receive` while the socket is readable or `has_unread`.

use std::sync::Arc;

use super::Client;
use super::link::Link;
use crate::sync::locked;
use crate::system::socket::Stream;

impl Client {
    /// The socket that the next event comes on. `send`, `receive` and `count_silence` may change it.
    pub fn socket(&self) -> Option<Arc<Stream>> {
        locked(&self.inbox).links.front().map(|link| link.socket())
    }

    /// Whether `receive` has something to return or to read, though the socket is silent.
    pub fn has_unread(&self) -> bool {
        let inbox = locked(&self.inbox);
        !inbox.events.is_empty() || inbox.links.front().is_some_and(|link| link.has_unread())
    }

    /// For each [`super::TICK`] of waiting: enough of them in a row end the requests of a hung daemon.
    pub fn count_silence(&self) {
        let mut inbox = locked(&self.inbox);
        if let Some(link) = inbox.links.front().cloned() {
            inbox.file(&link, link.count_silence().map(|()| None));
        }
    }

    /// Whether the engine is in this process, so that dropping the client waits for its servers to end.
    pub fn is_direct(&self) -> bool {
        locked(&self.inbox).links.iter().any(|link| link.is_direct())
    }

    /// Ends an engine in this process, with its servers, even if other threads still wait for it.
    pub fn end_engine(&self) {
        let links: Vec<Arc<Link>> = locked(&self.inbox).links.iter().cloned().collect();
        links.iter().for_each(|link| link.end_engine());
    }
}
