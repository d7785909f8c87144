//! What the requests of one caller share.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use super::key::Key;
use crate::config::{Loader, Server, Target};
use crate::{Caller, Result};

/// A batch makes dozens of calls in this time, and looks at the config files once for them all.
const RESOLUTION_LIFETIME: Duration = Duration::from_millis(1);

const REMEMBERED_TARGETS: usize = 16;

pub struct Context {
    pub caller: Rc<Caller>,
    pub(super) settings: Result<Settings>,
    /// Bounds how many servers a listing starts at once.
    pub(super) surveys: Semaphore,
    recent: RefCell<Vec<Recent>>,
}

struct Recent {
    target: Target,
    /// Until then it is used without a look at the config files.
    trusted_until: Option<Instant>,
    resolved: Rc<Resolved>,
}

/// The caller's variables that tune the engine.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub timeout: Option<Duration>,
    pub idle_timeout: Option<Duration>,
    pub linger: Option<Duration>,
    pub max_retries: u32,
    pub retry_delay: Duration,
    concurrency: u32,
}

pub(super) struct Resolved {
    pub server: Rc<Server>,
    pub key: Rc<Key>,
}

impl Context {
    pub fn new(caller: Caller) -> Rc<Self> {
        let settings = Settings::of(&caller);
        let surveys = Semaphore::new(settings.as_ref().map_or(1, |settings| settings.concurrency as usize));
        Rc::new(Self { caller: Rc::new(caller), settings, surveys, recent: RefCell::default() })
    }

    /// A new command must see every change that was made before it.
    pub(super) fn for_next_command(self: Rc<Self>) -> Rc<Self> {
        self.recent.borrow_mut().iter_mut().for_each(|recent| recent.trusted_until = None);
        self
    }

    pub(super) fn resolve(&self, loader: &RefCell<Loader>, target: Target) -> Result<Rc<Resolved>> {
        let (mut recent, now) = (self.recent.borrow_mut(), Instant::now());
        let known = recent.iter().position(|recent| recent.target == target);
        if let Some(known) = known.map(|at| &recent[at]).filter(|known| Some(now) < known.trusted_until) {
            return Ok(Rc::clone(&known.resolved));
        }
        let earlier = known.map(|at| recent.remove(at).resolved);
        let server = Rc::new(loader.borrow_mut().resolve(&target, &self.caller)?);
        let key = earlier.map(|earlier| Rc::clone(&earlier.key)).filter(|key| key.still_fits(&server));
        let key = key.unwrap_or_else(|| Rc::new(Key::new(&server, &self.caller)));
        let resolved = Rc::new(Resolved { key, server });
        if recent.len() == REMEMBERED_TARGETS {
            recent.remove(0);
        }
        recent.push(Recent {
            target,
            trusted_until: Some(now + RESOLUTION_LIFETIME),
            resolved: Rc::clone(&resolved),
        });
        Ok(resolved)
    }
}

impl Settings {
    fn of(caller: &Caller) -> Result<Self> {
        let variables = &caller.environment;
        Ok(Self {
            timeout: variables.duration("MCP_TIMEOUT")?,
            idle_timeout: variables.duration("MCALL_IDLE_TIMEOUT")?,
            linger: variables.duration("MCP_DAEMON_TIMEOUT")?,
            max_retries: variables.number("MCP_MAX_RETRIES")?.unwrap_or(3),
            retry_delay: Duration::from_millis(variables.number("MCP_RETRY_DELAY")?.unwrap_or(200).into()),
            concurrency: variables.number("MCP_CONCURRENCY")?.unwrap_or(32).clamp(1, 1024),
        })
    }
}
