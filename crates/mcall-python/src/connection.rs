//! One client of the engine, in the process that made it. No wait holds the GIL.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use mcall_core::client::Ticket;
use mcall_core::client::search::Search;
use mcall_core::config::Loader;
use mcall_core::engine::{self, Event};
use mcall_core::sync::locked;
use mcall_core::{Caller, Client, Error};
use pyo3::prelude::*;

use crate::errors::raise;
use crate::outcome::Outcome;
use crate::reply::{self, Tagged};
use crate::request::{self, Request, Target};
use crate::watcher::Watcher;

/// Every live client with its process. Locked only under the GIL, so no `fork` finds it locked.
static CLIENTS: Mutex<Vec<(u32, Weak<Client>)>> = Mutex::new(Vec::new());

#[pyclass(frozen, module = "mcall._native")]
pub struct Connection {
    pub client: Arc<Client>,
    process: u32,
    /// Requests that no one waits for any more: their events are dropped.
    abandoned: Mutex<BTreeSet<Ticket>>,
    /// Requests that are answers to questions.
    answers: Mutex<BTreeSet<Ticket>>,
}

type Warned<T> = PyResult<(T, Vec<String>)>;

#[pymethods]
impl Connection {
    #[new]
    fn new(config: Option<PathBuf>, session: Option<String>, read_only: bool) -> Self {
        let mut caller = Caller::current();
        caller.config = config.map(OsString::from);
        caller.session = session.or(caller.session);
        caller.read_only |= read_only;
        let (client, process) = (Arc::new(Client::new(caller)), std::process::id());
        let mut clients = locked(&CLIENTS);
        clients.retain(|(_, client)| client.strong_count() > 0);
        clients.push((process, Arc::downgrade(&client)));
        Self { client, process, abandoned: Mutex::default(), answers: Mutex::default() }
    }

    /// Whether this is a forked child's copy, which must not be used.
    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    fn is_direct(&self) -> bool {
        self.client.is_direct()
    }

    /// Ends the servers of a direct connection.
    fn end_engine(&self, py: Python<'_>) {
        if !self.is_inherited() && self.client.is_direct() {
            py.detach(|| self.client.end_engine());
        }
    }

    fn send(&self, py: Python<'_>, request: &Request) -> PyResult<Ticket> {
        let ticket = py.detach(|| self.client.send(&request.0)).map_err(|error| raise(py, &error))?;
        if matches!(request.0, engine::Request::Answer { .. }) {
            locked(&self.answers).insert(ticket);
        }
        Ok(ticket)
    }

    /// Cancels a request, and drops what still comes of it.
    fn abandon(&self, py: Python<'_>, ticket: Ticket) {
        if !self.is_inherited() {
            locked(&self.abandoned).insert(ticket);
            py.detach(|| self.client.cancel(ticket));
        }
    }

    /// Waits for the next event of any of the tickets.
    fn receive(&self, py: Python<'_>, tickets: Vec<Ticket>) -> PyResult<(Ticket, Tagged)> {
        loop {
            if let Some(event) = self.next(py, |ticket| tickets.contains(&ticket))? {
                return Ok(event);
            }
            py.check_signals()?;
        }
    }

    /// The next event of any ticket; `None` after a tick.
    pub fn receive_any(&self, py: Python<'_>) -> PyResult<Option<(Ticket, Tagged)>> {
        self.next(py, |_| true)
    }

    /// The `json` value of a result, as text.
    fn value(&self, py: Python<'_>, outcome: &Outcome) -> Warned<String> {
        let value = outcome.0.parts().json_value(self.client.caller());
        let (json, saved) = value.map_err(|error| raise(py, &error))?;
        Ok((json.into_owned(), saved.iter().map(|file| format!("saved {file}")).collect()))
    }

    /// Fails as a request would if the target's config is at fault. Starts nothing.
    fn check(&self, py: Python<'_>, target: &Target) -> PyResult<()> {
        let resolved = py.detach(|| Loader::default().resolve(&target.0, self.client.caller()));
        resolved.map(drop).map_err(|error| raise(py, &error))
    }

    /// The names of the entries that are trusted and enabled.
    fn servers(&self, py: Python<'_>, watcher: &Watcher) -> Warned<Vec<String>> {
        let caller = self.client.caller();
        let (config, _) = watcher.watch(py, |_| Loader::default().load(caller))?;
        let is_off = |name: &String| config.entry(name).is_ok_and(|entry| !entry.enabled || !entry.trusted);
        let names = config.servers(caller).into_iter().map(|(name, _)| name).filter(|name| !is_off(name));
        Ok((names.collect(), config.problems().map(ToString::to_string).collect()))
    }

    /// A server's tools, from the cache if it has them.
    fn tools(
        &self,
        py: Python<'_>,
        watcher: &Watcher,
        target: &Target,
        refresh: bool,
        timeout: Option<&Bound<'_, PyAny>>,
    ) -> Warned<Vec<(String, String)>> {
        let options = request::options(timeout)?;
        watcher.watch(py, |observer| {
            let server = Loader::default().resolve(&target.0, self.client.caller())?;
            Ok(reply::tools(self.client.catalog(&target.0, &server, refresh, options, observer)?.tools))
        })
    }

    fn search(
        &self,
        py: Python<'_>,
        watcher: &Watcher,
        query: &str,
        target: Option<&Target>,
        limit: usize,
    ) -> Warned<Vec<((String, String), String)>> {
        let search = Search { query, target: target.map(|target| &target.0), limit, refresh: false };
        let (found, mut warnings) = watcher.watch(py, |observer| self.client.search(&search, observer))?;
        warnings
            .extend(found.failures.iter().map(|(name, error)| format!("{name} was not searched: {error}")));
        let hits = found.answer.hits.into_iter().map(|hit| (reply::tool(hit.tool, &hit.server), hit.server));
        Ok((hits.collect(), warnings))
    }
}

impl Connection {
    /// `None` after a tick, a signal, or an event for no one.
    fn next(
        &self,
        py: Python<'_>,
        wanted: impl Fn(Ticket) -> bool + Sync,
    ) -> PyResult<Option<(Ticket, Tagged)>> {
        let is_abandoned = |ticket| locked(&self.abandoned).contains(&ticket);
        let received = py.detach(|| self.client.receive(|ticket| wanted(ticket) || is_abandoned(ticket)));
        let Some((ticket, mut event)) = received else { return Ok(None) };
        if let Event::Done(reply) = event {
            let is_answer = locked(&self.answers).remove(&ticket);
            if locked(&self.abandoned).remove(&ticket) {
                return Ok(None);
            }
            event = Event::Done(if is_answer { reply.map_err(Error::of_answer) } else { reply });
        } else if is_abandoned(ticket) {
            return Ok(None);
        }
        Ok(reply::tagged(py, event, self.client.caller())?.map(|tagged| (ticket, tagged)))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_inherited() {
            // The socket and the engine are the parent's.
            std::mem::forget(Arc::clone(&self.client));
        } else {
            // Dropping the client would end it too, but with the GIL held.
            Python::try_attach(|py| self.end_engine(py));
        }
    }
}

/// For the interpreter's exit, which does not drop what other threads and cycles hold.
#[pyfunction]
pub fn end_engines(py: Python<'_>) {
    let own = |(process, client): &(u32, Weak<Client>)| {
        (*process == std::process::id()).then(|| client.upgrade())?
    };
    let clients: Vec<_> = locked(&CLIENTS).iter().filter_map(own).collect();
    py.detach(|| clients.into_iter().for_each(|client| client.end_engine()));
}
