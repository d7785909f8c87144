//! Serves one client: many requests at once, all cancelled when it leaves.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use super::wire::{self, Ticket, ToEngine};
use crate::engine::{Context, Engine, Event, Request};
use crate::system::process;
use crate::system::socket::AsyncStream;
use crate::{Caller, Error, Kind};

/// Past this, a client that does not read loses progress and logs, but never a reply.
const MAX_BACKLOG: usize = 16 << 20;
/// A body up to this size is copied behind its frame, so that both take one write.
const SMALL: usize = 32 << 10;
const LARGE: usize = 1 << 20;

#[derive(Default)]
struct Session {
    running: RefCell<BTreeMap<Ticket, JoinHandle<()>>>,
    started: Notify,
    outbox: RefCell<VecDeque<Vec<u8>>>,
    backlog: Cell<usize>,
    queued: Notify,
}

/// False if the client had given up before it was greeted.
pub async fn serve(engine: Rc<Engine>, stream: AsyncStream) -> bool {
    let (reader, mut writer) = tokio::io::split(stream);
    // A client that has given up waiting has shut its side, so this fails and its request is never read.
    // That is what makes it safe for the client to run the request elsewhere.
    if writer.write_all(&wire::PULSE).await.is_err() {
        return false;
    }
    let session = Rc::new(Session::default());
    tokio::select! {
        biased;
        _ = session.write(writer) => {}
        _ = session.read(&engine, reader) => {}
        () = session.pulse() => {}
        () = session.finished_with(&engine) => {}
    }
    for request in session.running.take().into_values() {
        request.abort();
        // Its cancellation is on the way to the server once it has been dropped.
        let _ = request.await;
    }
    true
}

impl Session {
    async fn read(self: &Rc<Self>, engine: &Rc<Engine>, reader: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut reader = BufReader::with_capacity(16 << 10, reader);
        let ToEngine::Hello(caller) = next_message(&mut reader).await? else { return Ok(()) };
        let context = engine.context(caller);
        loop {
            match next_message(&mut reader).await? {
                ToEngine::Request(ticket, request) => self.start(engine, &context, ticket, request),
                ToEngine::Cancel(ticket) => self.cancel(ticket),
                ToEngine::Hello(_) => return Ok(()),
            }
        }
    }

    fn start(self: &Rc<Self>, engine: &Rc<Engine>, context: &Rc<Context>, ticket: Ticket, request: Request) {
        let (session, engine, context) = (Rc::clone(self), Rc::clone(engine), Rc::clone(context));
        let task = tokio::task::spawn_local(async move {
            let events = Rc::clone(&session);
            let run = engine.run(&context, request, Rc::new(move |event| events.send(ticket, event)));
            // A fault of ours must end one request, not leave its caller waiting for ever.
            let reply = std::panic::AssertUnwindSafe(run).catch_unwind().await.unwrap_or_else(|_| {
                let error =
                    Error::new(Kind::Unknown, "internal_error", "mcall failed; the call may have run");
                Err(error.suggest("check its effect before you repeat it, and report this fault"))
            });
            session.running.borrow_mut().remove(&ticket);
            session.send(ticket, Event::Done(reply));
        });
        self.running.borrow_mut().insert(ticket, task);
        self.started.notify_one();
    }

    fn cancel(&self, ticket: Ticket) {
        let Some(request) = self.running.borrow_mut().remove(&ticket) else { return };
        request.abort();
        self.send(ticket, Event::Done(Err(Error::interrupted())));
    }

    fn send(&self, ticket: Ticket, mut event: Event) {
        if self.backlog.get() > MAX_BACKLOG && !matches!(event, Event::Done(_)) {
            return;
        }
        let body = wire::body_of(&mut event).map(std::mem::take).unwrap_or_default().into_bytes();
        let mut outbox = self.outbox.borrow_mut();
        let mut chunk =
            outbox.pop_back_if(|last| last.len() < SMALL).unwrap_or_else(|| Vec::with_capacity(512));
        let before = chunk.len();
        wire::encode(&mut chunk, &(ticket, event), body.len());
        self.backlog.set(self.backlog.get() + chunk.len() - before + body.len());
        if body.len() <= SMALL {
            chunk.extend_from_slice(&body);
            outbox.push_back(chunk);
        } else {
            outbox.extend([chunk, body]);
        }
        self.queued.notify_one();
    }

    async fn write(&self, mut writer: impl AsyncWrite + Unpin) -> io::Result<()> {
        loop {
            let next = self.outbox.borrow_mut().pop_front();
            let Some(chunk) = next else {
                self.queued.notified().await;
                continue;
            };
            writer.write_all(&chunk).await?;
            self.backlog.set(self.backlog.get() - chunk.len());
            if chunk.len() > LARGE {
                drop(chunk);
                process::release_memory();
            }
        }
    }

    /// Resolves once the engine is closing and this client has all its replies, so that its next request finds
    /// a new daemon.
    async fn finished_with(&self, engine: &Engine) {
        engine.pool.closing().await;
        while self.backlog.get() > 0 || !self.running.borrow().is_empty() {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// Lets a waiting client tell a slow server from a hung daemon. With no request running it sets no timer.
    async fn pulse(&self) {
        loop {
            if self.running.borrow().is_empty() {
                self.started.notified().await;
            }
            tokio::time::sleep(wire::PULSE_INTERVAL).await;
            if self.backlog.get() == 0 && !self.running.borrow().is_empty() {
                self.outbox.borrow_mut().push_back(wire::PULSE.into());
                self.backlog.set(wire::HEADER);
                self.queued.notify_one();
            }
        }
    }
}

async fn next_message(reader: &mut (impl AsyncRead + Unpin)) -> io::Result<ToEngine<Caller, Request>> {
    let mut header = [0; wire::HEADER];
    reader.read_exact(&mut header).await?;
    let (length, _) = wire::lengths(header);
    if length > wire::MAX_FRAME {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut message = vec![0; length];
    reader.read_exact(&mut message).await?;
    postcard::from_bytes(&message).map_err(io::Error::other)
}
