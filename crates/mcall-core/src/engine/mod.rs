//! Runs requests on a pool of warm connections. The daemon is this engine behind a socket, and a direct
//! command is this engine behind a socket pair, so the two cannot differ.
//!
//! It lives on one thread: a call wakes no other, and nothing needs a lock.

mod actions;
mod clock;
mod context;
mod explain;
mod instance;
mod job;
mod key;
mod listen;
mod model;
mod pages;
mod pool;
mod questions;
mod refusal;
mod request;
mod retry;
mod slot;
mod tasks;
mod work;

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

pub(crate) use context::Context;
use job::Job;
use model::ModelHolder;
use pool::Pool;
use questions::Questions;
pub use request::{Action, Answer, Event, Listing, Options, Reply, Request, TaskAction};

use crate::config::Loader;
use crate::json::Object;
use crate::{Caller, Result};

/// Takes a request's events, all but the last.
pub(crate) type Sink = Rc<dyn Fn(Event)>;

pub(crate) struct Engine {
    /// Set in the daemon.
    socket: Option<PathBuf>,
    loader: RefCell<Loader>,
    pub pool: Rc<Pool>,
    pub model: Rc<ModelHolder>,
    questions: Rc<Questions>,
    /// Commands come in runs from one shell, so what was worked out for the last is likely to serve the next.
    last_context: RefCell<Option<Rc<Context>>>,
}

impl Engine {
    pub fn new(socket: Option<PathBuf>) -> Rc<Self> {
        let (loader, pool, model, questions, last_context) = Default::default();
        Rc::new(Self { socket, loader, pool, model, questions, last_context })
    }

    pub fn context(&self, caller: Caller) -> Rc<Context> {
        let mut last = self.last_context.borrow_mut();
        let context = last.take().filter(|context| *context.caller == caller);
        Rc::clone(last.insert(context.map_or_else(|| Context::new(caller), Context::for_next_command)))
    }

    /// Dropping the future cancels the request on its server.
    pub async fn run(self: &Rc<Self>, context: &Rc<Context>, request: Request, sink: Sink) -> Result<Reply> {
        match request {
            Request::Server { target, action, options } => {
                let resolved = context.resolve(&self.loader, target)?;
                let job = Rc::new(Job::new(Rc::clone(self), Rc::clone(context), resolved, options, sink)?);
                job.server().warnings.iter().for_each(|warning| job.warn(warning.clone()));
                self.questions.attend(Rc::clone(&job), Box::pin(actions::perform(job, action))).await
            }
            Request::Answer { id, answer } => self.questions.resume(&id, answer, sink).await,
            Request::Compare { model, comparison } => {
                Box::pin(self.model.compare(context, model, comparison, sink)).await
            }
            Request::Status => Ok(Reply::Json(self.status())),
            Request::Stop => {
                self.shut_down().await;
                Ok(Reply::Nothing)
            }
        }
    }

    /// Returns when no server process or session is left.
    pub async fn shut_down(&self) {
        self.questions.abandon_all();
        self.model.release();
        self.pool.close().await;
    }

    /// Whether it holds no server and no model.
    pub fn is_empty(&self) -> bool {
        self.pool.is_empty() && self.model.folder().is_none()
    }

    fn is_daemon(&self) -> bool {
        self.socket.is_some()
    }

    fn status(&self) -> String {
        Object::new()
            .value("running", &self.is_daemon())
            .value("pid", &self.is_daemon().then(std::process::id))
            .value("socket", &self.socket.as_ref().map(|path| path.to_string_lossy()))
            .raw("servers", &self.pool.status())
            .value("model", &self.model.folder().as_ref().map(|path| path.to_string_lossy()))
            .finish()
    }
}
