//! Holds the sentence model between searches. It runs on a thread of its own, so it delays no call.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, timeout_at};

use super::clock::FOREVER;
use super::slot::LINGER_AFTER_CALL;
use super::{Context, Event, Reply, Sink};
use crate::catalog::search::meaning::{self, Comparison, Files, Model};
use crate::system::process;
use crate::{Error, Kind, Result};

#[derive(Default)]
pub struct ModelHolder {
    held: RefCell<Option<Rc<Held>>>,
    /// Signalled when the model has been let go.
    pub released: Notify,
}

/// Dropping it ends the model's thread.
struct Held {
    folder: PathBuf,
    identity: String,
    orders: mpsc::UnboundedSender<Order>,
    expiry: watch::Sender<Instant>,
}

struct Order {
    comparison: Comparison,
    vectors: PathBuf,
    /// Closed if the caller has left.
    events: mpsc::UnboundedSender<Event>,
}

impl ModelHolder {
    pub fn folder(&self) -> Option<PathBuf> {
        self.held.borrow().as_ref().map(|held| held.folder.clone())
    }

    pub fn release(&self) {
        self.held.take();
        self.released.notify_one();
    }

    pub(super) async fn compare(
        self: &Rc<Self>,
        context: &Context,
        folder: PathBuf,
        comparison: Comparison,
        sink: Sink,
    ) -> Result<Reply> {
        let linger = context.settings.clone()?.linger.unwrap_or(LINGER_AFTER_CALL).min(FOREVER);
        let held = self.hold(folder)?;
        held.expiry.send_replace(Instant::now() + linger);
        let vectors = context.caller.cache_directory().join("vectors").join(&held.identity);
        let (events, mut arrivals) = mpsc::unbounded_channel();
        // If the thread has died, the loop below ends at once.
        let _ = held.orders.send(Order { comparison, vectors, events });
        drop(held);
        let reply = loop {
            match arrivals.recv().await {
                Some(Event::Done(reply)) => break reply,
                Some(progress) => sink(progress),
                None => break Err(failed("it stopped")),
            }
        };
        // The next search starts afresh, when its cause may have been mended.
        reply.inspect_err(|_| self.release())
    }

    fn hold(self: &Rc<Self>, folder: PathBuf) -> Result<Rc<Held>> {
        let identity = meaning::identity(&folder);
        if let Some(held) = self.held.borrow().clone().filter(|held| held.identity == identity) {
            return Ok(held);
        }
        let ((orders, to_do), path) = (mpsc::unbounded_channel(), folder.clone());
        let thread = std::thread::Builder::new().name("mcall-model".into()).spawn(move || {
            serve(&path, to_do);
            process::release_memory();
        });
        thread.map_err(failed)?;
        let (expiry, changes) = watch::channel(Instant::now());
        let held = Rc::new(Held { folder, identity, orders, expiry });
        self.held.replace(Some(Rc::clone(&held)));
        tokio::task::spawn_local(Rc::clone(self).release_when_idle(changes));
        Ok(held)
    }

    /// Ends early if the model is dropped for another cause.
    async fn release_when_idle(self: Rc<Self>, mut expiry: watch::Receiver<Instant>) {
        loop {
            let deadline = *expiry.borrow_and_update();
            match timeout_at(deadline, expiry.changed()).await {
                Ok(Ok(())) => {}
                Ok(Err(_)) => return,
                Err(_) => return self.release(),
            }
        }
    }
}

fn serve(folder: &Path, mut orders: mpsc::UnboundedReceiver<Order>) {
    let files = Files::open(folder);
    let mut model = files.as_ref().map_err(Error::clone).and_then(Model::new);
    while let Some(Order { comparison, vectors, events }) = orders.blocking_recv() {
        let mut progress = |message: &str, done, total| {
            events.send(Event::progress(message, done, total)).map_err(|_| Error::interrupted())
        };
        let model = model.as_mut().map_err(|error| error.clone());
        let likeness = model.and_then(|model| model.compare(comparison, &vectors, &mut progress));
        let _ = events.send(Event::Done(likeness.map(Reply::Likeness)));
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Kind::Unreachable, "model_failed", format!("the search model cannot run: {cause}"))
        .suggest("unset MCALL_SEARCH_MODEL to search by words")
}
