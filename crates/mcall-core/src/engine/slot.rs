//! The life of one instance: starting, serving, idling, leaving.

use std::cell::Cell;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until, timeout};

use super::clock::after;
use super::explain;
use super::instance::Instance;
use super::job::Job;
use super::key::Key;
use crate::config::Server;
use crate::json::Object;
use crate::protocol::{Dial, dial};
use crate::transport::Fault;
use crate::{Caller, storage};

pub const LINGER_AFTER_CALL: Duration = Duration::from_secs(15 * 60);
const LINGER_AFTER_LISTING: Duration = Duration::from_secs(60);
const LOG_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Survey,
    Listing,
    Call,
}

#[derive(Clone)]
enum State {
    Starting,
    Ready(Rc<Instance>),
    Failed(Fault),
    Gone(Fault),
}

pub struct Slot {
    pub key: Rc<Key>,
    pub dial: Dial,
    pub born: Instant,
    state: watch::Sender<State>,
    /// Whether the process outlives its commands, so that following the server's changes is worth a request.
    stays: bool,
    leases: Cell<usize>,
    calls: Cell<u64>,
    /// The most that it has been used for.
    purpose: Cell<Purpose>,
    expiry: Cell<Instant>,
    /// Takes no new lease, and leaves with its last.
    retired: Cell<bool>,
    /// Leaves now.
    stopped: Cell<bool>,
    /// When the keeper will next look, if it is not woken.
    alarm: Cell<Option<Instant>>,
    wake: Notify,
}

impl Slot {
    pub fn new(job: &Job) -> Rc<Self> {
        let (server, caller) = (Rc::clone(&job.resolved.server), Rc::clone(&job.context.caller));
        let (leases, calls, retired, stopped, alarm, wake) = Default::default();
        Rc::new(Self {
            key: Rc::clone(&job.resolved.key),
            dial: Dial { server, caller, log: Rc::default(), chores: Default::default() },
            born: Instant::now(),
            state: watch::Sender::new(State::Starting),
            stays: job.engine.is_daemon(),
            leases,
            calls,
            purpose: Cell::new(Purpose::Survey),
            expiry: Cell::new(Instant::now()),
            retired,
            stopped,
            alarm,
            wake,
        })
    }

    /// Runs the instance from its start to the end of its last process.
    pub async fn keep(&self, predecessors: Vec<Rc<Slot>>) {
        let start = async {
            for predecessor in predecessors {
                predecessor.gone().await;
            }
            self.start().await
        };
        let stopped = || Fault::NotSent("the server was stopped".into());
        let life = async {
            let instance = tokio::select! {
                started = start => started?,
                () = self.until(|| self.stopped.get()) => return Ok(()),
            };
            self.serve(instance).await;
            Ok(())
        };
        // Even a fault of ours must end in `Gone`, which callers and `daemon stop` wait for.
        let lived = AssertUnwindSafe(life).catch_unwind().await;
        let fault = lived.ok().and_then(Result::err).unwrap_or_else(stopped);
        self.stop();
        self.state.send_replace(State::Failed(fault.clone()));
        // Jobs that the end woke let go of the connection first, which may add chores.
        tokio::task::yield_now().await;
        self.dial.chores.done().await;
        self.save_log();
        self.state.send_replace(State::Gone(fault));
    }

    async fn start(&self) -> Result<Rc<Instance>, Fault> {
        let limit = self.dial.server.startup_timeout;
        match tokio::time::timeout_at(after(limit), dial(&self.dial)).await {
            Ok(Ok(connection)) => Ok(Instance::new(connection, &self.dial)),
            Ok(Err(fault)) => Err(explain::failed_start(fault, &self.dial)),
            Err(_) => Err(explain::slow_start(&self.dial).into()),
        }
    }

    async fn serve(&self, instance: Rc<Instance>) {
        self.state.send_replace(State::Ready(Rc::clone(&instance)));
        let is_over = || self.is_idle() && (self.retired.get() || self.expiry() <= Instant::now());
        tokio::select! {
            biased;
            () = instance.follow_changes(self.stays) => {}
            () = self.until(|| self.stopped.get() || is_over()) => {}
        }
        self.stop();
        // A change that was announced just now would otherwise leave the next listing without a cache.
        let _ = timeout(Duration::from_secs(1), instance.catch_up()).await;
        instance.connection.close().await;
    }

    async fn until(&self, condition: impl Fn() -> bool) {
        while !condition() {
            let alarm = Some(self.expiry()).filter(|expiry| *expiry > Instant::now());
            self.alarm.set(alarm);
            tokio::select! {
                () = self.wake.notified() => {}
                () = sleep_until(alarm.unwrap_or_else(Instant::now)), if alarm.is_some() => {}
            }
        }
    }

    pub async fn gone(&self) {
        // The sender is `self`, so the channel stays open.
        let _ = self.state.subscribe().wait_for(|state| matches!(state, State::Gone(_))).await;
    }

    pub fn retire(&self) {
        self.retired.set(true);
        self.wake.notify_one();
    }

    pub fn stop(&self) {
        self.stopped.set(true);
        self.retire();
    }

    pub fn is_open(&self) -> bool {
        !self.retired.get()
    }

    pub fn is_idle(&self) -> bool {
        self.leases.get() == 0
    }

    pub fn is_leaving(&self) -> bool {
        self.stopped.get() || (self.retired.get() && self.is_idle())
    }

    pub fn is_starting(&self) -> bool {
        matches!(*self.state.borrow(), State::Starting)
    }

    pub fn expiry(&self) -> Instant {
        self.expiry.get()
    }

    pub fn instance(&self) -> Option<Rc<Instance>> {
        match &*self.state.borrow() {
            State::Ready(instance) => Some(Rc::clone(instance)),
            _ => None,
        }
    }

    pub fn is_fit(&self) -> bool {
        self.instance().is_none_or(|instance| instance.is_fit())
    }

    /// Set if a process that had been called has died.
    pub fn state_lost_because(&self) -> Option<String> {
        let instance = self.instance().filter(|_| self.calls.get() > 0)?;
        instance.connection.process_id().and(instance.connection.closed_because())
    }

    pub fn status(&self) -> String {
        let instance = self.instance();
        let connection = instance.as_ref().map(|instance| &instance.connection);
        let idle = self.is_idle().then(|| self.expiry().saturating_duration_since(Instant::now()).as_secs());
        Object::new()
            .value("name", &self.dial.server.name)
            .value("session", &self.key.session())
            .value("transport", &connection.map(|connection| connection.transport.name()))
            .value("protocol", &connection.map(|connection| &connection.agreement().version))
            .value("pid", &connection.and_then(|connection| connection.process_id()))
            .value("directory", &self.dial.caller.directory.to_string_lossy())
            .value("calls", &self.calls.get())
            .value("closesIn", &idle)
            .finish()
    }

    /// Kept for `logs`, which is most wanted when the server is no more.
    fn save_log(&self) {
        let log = self.dial.log_since(0);
        if !log.is_empty() {
            let path = log_path(&self.dial.caller, &self.dial.server);
            let _ = storage::save_expiring(&path, log.as_bytes(), LOG_LIFETIME);
        }
    }
}

pub fn log_path(caller: &Caller, server: &Server) -> PathBuf {
    caller.cache_directory().join("logs").join(storage::fingerprint(&(&server.words, &caller.session)))
}

/// Keeps an instance from idling out.
pub struct Lease {
    pub slot: Rc<Slot>,
    purpose: Purpose,
    linger: Option<Duration>,
}

impl Lease {
    pub fn new(slot: Rc<Slot>, purpose: Purpose, linger: Option<Duration>) -> Self {
        slot.leases.set(slot.leases.get() + 1);
        slot.purpose.set(slot.purpose.get().max(purpose));
        Self { slot, purpose, linger }
    }

    pub async fn ready(&self) -> Result<Rc<Instance>, Fault> {
        if self.slot.is_starting() {
            let _ = self.slot.state.subscribe().wait_for(|state| !matches!(state, State::Starting)).await;
        }
        match &*self.slot.state.borrow() {
            State::Ready(instance) => Ok(Rc::clone(instance)),
            State::Failed(fault) | State::Gone(fault) => Err(fault.clone()),
            State::Starting => unreachable!("waited for another state"),
        }
    }

    pub fn count_call(&self) {
        self.slot.calls.set(self.slot.calls.get() + 1);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let slot = &self.slot;
        slot.leases.set(slot.leases.get() - 1);
        if self.purpose != Purpose::Survey {
            let usual =
                if slot.purpose.get() == Purpose::Call { LINGER_AFTER_CALL } else { LINGER_AFTER_LISTING };
            slot.expiry.set(Instant::now() + self.linger.unwrap_or(usual).min(super::clock::FOREVER));
        }
        // A keeper that will look before the expiry anyway is left asleep, which spares each call a wake-up.
        if slot.is_idle()
            && (slot.retired.get() || slot.alarm.get().is_none_or(|alarm| slot.expiry() < alarm))
        {
            slot.wake.notify_one();
        }
    }
}
