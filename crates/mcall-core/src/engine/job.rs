//! One request to one server, while it runs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tokio::time::{Instant, timeout_at};

use super::clock::Clock;
use super::context::{Context, Resolved, Settings};
use super::instance::{Instance, Tools};
use super::questions::Asked;
use super::slot::{Lease, Purpose};
use super::{Engine, Event, Options, Sink};
use crate::config::Server;
use crate::transport::Fault;
use crate::{Caller, Result};

/// How far the part of a job that must not be repeated has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    Unsent,
    /// Its fault will tell whether it arrived.
    Sent,
    /// The server has reported progress.
    Running,
    /// The server has answered it once, with a question or a task.
    Begun,
}

pub struct Job {
    pub engine: Rc<Engine>,
    pub context: Rc<Context>,
    pub resolved: Rc<Resolved>,
    pub options: Options,
    pub settings: Settings,
    pub clock: Clock,
    pub began: Instant,
    pub exposure: Cell<Exposure>,
    /// Changes hands when another command answers the job's question.
    pub sink: RefCell<Sink>,
    /// A question that the job is waiting on, until it is taken to the user.
    pub asked: RefCell<Option<Asked>>,
    /// The lease of the latest attempt.
    lease: RefCell<Option<Rc<Lease>>>,
}

impl Job {
    pub fn new(
        engine: Rc<Engine>,
        context: Rc<Context>,
        resolved: Rc<Resolved>,
        options: Options,
        sink: Sink,
    ) -> Result<Self> {
        let settings = context.settings.clone()?;
        Ok(Self {
            clock: Clock::new(&options, &settings, resolved.server.timeout),
            began: Instant::now(),
            exposure: Cell::new(Exposure::Unsent),
            sink: RefCell::new(sink),
            asked: RefCell::default(),
            lease: RefCell::default(),
            engine,
            context,
            resolved,
            options,
            settings,
        })
    }

    pub fn server(&self) -> &Server {
        &self.resolved.server
    }

    pub fn emit(&self, event: Event) {
        (self.sink.borrow())(event);
    }

    pub fn warn(&self, warning: String) {
        self.emit(Event::Warning(warning));
    }

    pub fn trace(&self, line: impl FnOnce() -> String) {
        if self.options.verbose {
            self.emit(Event::Trace(line()));
        }
    }

    pub fn lease(&self) -> Option<Rc<Lease>> {
        self.lease.borrow().clone()
    }

    /// The instance for this job, held until the job ends or connects again.
    pub async fn connect(&self, purpose: Purpose) -> Result<Rc<Instance>, Fault> {
        self.lease.take();
        let purpose = if self.options.survey { Purpose::Survey } else { purpose };
        let lease = Rc::new(self.engine.pool.lease(self, purpose)?);
        self.lease.replace(Some(Rc::clone(&lease)));
        let how = if lease.slot.is_starting() { "connected to" } else { "reusing" };
        let instance = self.within_limit(lease.ready()).await?;
        let connection = &instance.connection;
        self.trace(|| {
            let (transport, version) = (connection.transport.name(), &connection.agreement().version);
            format!("{how} {} over {transport}, protocol {version}", self.server().name)
        });
        Ok(instance)
    }

    /// The instance's tools; if `fresh`, as they are since this job began.
    pub async fn tools(&self, instance: &Instance, fresh: bool) -> Result<Rc<Tools>, Fault> {
        self.within_limit(instance.tools(fresh.then_some(self.began), self.page_limit())).await
    }

    pub fn page_limit(&self) -> std::time::Duration {
        self.clock.page_limit(self.server().startup_timeout)
    }

    /// Holds a step that comes before the work to the caller's own limit.
    pub async fn within_limit<T>(&self, step: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        match self.clock.overall_deadline() {
            Some((deadline, limit)) => {
                timeout_at(deadline, step).await.unwrap_or(Err(Fault::TimedOut(limit)))
            }
            None => step.await,
        }
    }

    pub fn command(&self, verb: &str, rest: &[&str]) -> String {
        command(&self.context.caller, self.server(), verb, rest)
    }
}

/// A command about a server, such as `mcall logs SERVER`.
pub fn command(caller: &Caller, server: &Server, verb: &str, rest: &[&str]) -> String {
    let session = caller.session.iter().flat_map(|name| ["--session", name]);
    let server = server.words.iter().map(String::as_str);
    crate::text::command(session.chain([verb]).chain(server).chain(rest.iter().copied()))
}
