//! The blocking face of the engine, shared by the command, `batch`, `serve` and Python.

mod catalogs;
mod connect;
mod embedding;
mod link;
pub mod search;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use link::Link;
pub use link::TICK;

pub use crate::daemon::wire::Ticket;
use crate::daemon::wire::{self, ToEngine};
use crate::engine::{Event, Reply, Request};
use crate::sync::locked;
use crate::{Caller, Error, Kind, Result};

/// Only a daemon that is hung takes this long to confirm a cancellation.
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);

/// Connects with its first request, and again after the daemon has gone. Threads may share one.
pub struct Client {
    caller: Caller,
    last_ticket: AtomicU64,
    /// Where requests go. Locked for the whole of a write.
    current: Mutex<Option<Arc<Link>>>,
    inbox: Mutex<Inbox>,
    arrived: Condvar,
}

/// Whichever thread needs an event first reads the socket, and leaves here what is for others.
#[derive(Default)]
struct Inbox {
    events: VecDeque<(Ticket, Event)>,
    /// Oldest first; each is read to its end before the next.
    links: VecDeque<Arc<Link>>,
    is_being_read: bool,
    sleepers: usize,
}

/// Follows a request that is being waited for.
pub trait Observer {
    /// Every event but the last.
    fn event(&mut self, _event: Event) {}

    /// Asked after each event and signal, and a few times a second. Once true, the request is cancelled.
    fn is_interrupted(&mut self) -> bool {
        false
    }
}

/// Observes nothing.
impl Observer for () {}

impl Client {
    pub fn new(caller: Caller) -> Self {
        let (last_ticket, current, inbox, arrived) = Default::default();
        Self { caller, last_ticket, current, inbox, arrived }
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Sends a request and waits for its reply.
    pub fn request(&self, request: &Request, observer: &mut dyn Observer) -> Result<Reply> {
        if observer.is_interrupted() {
            return Err(Error::interrupted());
        }
        self.wait(self.send(request)?, observer)
    }

    /// Sends all the requests, then waits for each.
    pub fn request_all(&self, requests: &[Request], observer: &mut dyn Observer) -> Vec<Result<Reply>> {
        let tickets: Vec<_> = requests.iter().map(|request| self.send(request)).collect();
        tickets.into_iter().map(|ticket| self.wait(ticket?, observer)).collect()
    }

    /// An error means that nothing was sent. Otherwise exactly one `Event::Done` will come for the ticket.
    pub fn send(&self, request: &Request) -> Result<Ticket> {
        let ticket = self.last_ticket.fetch_add(1, Ordering::Relaxed) + 1;
        let mut frame = Vec::with_capacity(512);
        wire::encode(&mut frame, &ToEngine::<(), _>::Request(ticket, request), 0);
        if frame.len() > wire::MAX_FRAME {
            return Err(Error::request_too_large());
        }
        let mut current = locked(&self.current);
        if let Some(link) = &*current {
            locked(&link.pending).insert(ticket);
            // If a reader has already reported the request as lost, it must not also be sent.
            if link.write(&frame).is_ok() || !locked(&link.pending).remove(&ticket) {
                return Ok(ticket);
            }
        }
        let mut frames = Vec::with_capacity(8192);
        wire::encode(&mut frames, &ToEngine::<_, ()>::Hello(&self.caller), 0);
        frames.append(&mut frame);
        let link = Arc::new(connect::connect(&self.caller, &frames, request.only_inspects())?);
        locked(&link.pending).insert(ticket);
        *current = Some(Arc::clone(&link));
        let mut inbox = locked(&self.inbox);
        inbox.links.push_back(link);
        self.wake_sleepers(&inbox);
        Ok(ticket)
    }

    /// The request's `Event::Done` still comes: its reply if that was first, else an interruption.
    pub fn cancel(&self, ticket: Ticket) {
        let mut frame = Vec::new();
        wire::encode(&mut frame, &ToEngine::<(), ()>::Cancel(ticket), 0);
        if let Some(link) = &*locked(&self.current) {
            // A link that is broken has cancelled everything.
            let _ = link.write(&frame);
        }
    }

    pub fn wait(&self, ticket: Ticket, observer: &mut dyn Observer) -> Result<Reply> {
        let mut cancelled: Option<Instant> = None;
        loop {
            match self.receive(|of| of == ticket) {
                Some((_, Event::Done(reply))) => return reply,
                Some((_, event)) => observer.event(event),
                None => {}
            }
            match cancelled {
                Some(since) if since.elapsed() > CANCEL_PATIENCE => return Err(Error::interrupted()),
                None if observer.is_interrupted() => {
                    cancelled = Some(Instant::now());
                    self.cancel(ticket);
                }
                _ => {}
            }
        }
    }

    /// The next event of a wanted ticket; `None` if a signal or a quarter of a second came first.
    pub fn receive(&self, wanted: impl Fn(Ticket) -> bool) -> Option<(Ticket, Event)> {
        let take =
            |inbox: &mut Inbox| inbox.events.remove(inbox.events.iter().position(|(of, _)| wanted(*of))?);
        let mut inbox = locked(&self.inbox);
        if let Some(event) = take(&mut inbox) {
            return Some(event);
        }
        match inbox.links.front().filter(|_| !inbox.is_being_read).cloned() {
            Some(link) => {
                inbox.is_being_read = true;
                drop(inbox);
                let read = link.read();
                inbox = locked(&self.inbox);
                inbox.is_being_read = false;
                inbox.file(&link, read);
                self.wake_sleepers(&inbox);
            }
            None => {
                inbox.sleepers += 1;
                inbox =
                    self.arrived.wait_timeout(inbox, link::TICK).unwrap_or_else(PoisonError::into_inner).0;
                inbox.sleepers -= 1;
            }
        }
        take(&mut inbox)
    }

    /// Notifying costs a system call even when no one waits.
    fn wake_sleepers(&self, inbox: &Inbox) {
        if inbox.sleepers > 0 {
            self.arrived.notify_all();
        }
    }
}

impl Inbox {
    fn file(&mut self, link: &Link, read: std::io::Result<Option<(Ticket, Event)>>) {
        match read {
            Ok(Some((ticket, event))) => {
                if matches!(event, Event::Done(_)) {
                    locked(&link.pending).remove(&ticket);
                }
                self.events.push_back((ticket, event));
            }
            Ok(None) => {}
            Err(error) => {
                let how = if link::is_timeout(&error) { "stopped answering" } else { "ended" };
                let lost = Error::new(
                    Kind::Unknown,
                    "daemon_lost",
                    format!("the daemon {how}; the call may have run"),
                )
                .suggest("check its effect before you repeat it");
                let pending = std::mem::take(&mut *locked(&link.pending));
                self.events
                    .extend(pending.into_iter().map(|ticket| (ticket, Event::Done(Err(lost.clone())))));
                self.links.pop_front();
            }
        }
    }
}
