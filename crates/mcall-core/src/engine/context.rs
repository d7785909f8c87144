//! What the requests of one client share.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use super::key::Key;
use crate::config::{Loader, Server, Target};
use crate::{Caller, Result};

/// A batch makes dozens of calls in this time, and looks at the config files once for them all.
const RESOLUTION_LIFETIME: Duration = Duration::from_millis(1);

pub struct Context {
    pub caller: Rc<Caller>,
    pub(super) settings: Result<Settings>,
    /// Bounds how many servers a listing starts at once.
    pub(super) surveys: Semaphore,
    recent: RefCell<Vec<(Target, Instant, Rc<Resolved>)>>,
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

    pub(super) fn resolve(&self, loader: &RefCell<Loader>, target: Target) -> Result<Rc<Resolved>> {
        let (mut recent, now) = (self.recent.borrow_mut(), Instant::now());
        recent.retain(|(_, at, _)| now - *at < RESOLUTION_LIFETIME);
        if let Some((.., resolved)) = recent.iter().find(|(known, ..)| *known == target) {
            return Ok(Rc::clone(resolved));
        }
        let server = Rc::new(loader.borrow_mut().resolve(&target, &self.caller)?);
        let resolved = Rc::new(Resolved { key: Rc::new(Key::new(&server, &self.caller)), server });
        recent.push((target, now, Rc::clone(&resolved)));
        Ok(resolved)
    }
}

impl Settings {
    fn of(caller: &Caller) -> Result<Self> {
        let ours = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b"MC");
        let variables: crate::caller::Environment =
            caller.environment.iter().filter(|(name, _)| ours(name)).collect();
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
