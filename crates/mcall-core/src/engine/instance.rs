//! A connected server with its list of tools, kept current in memory and on disk.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::clock::after;
use super::pages;
use crate::Caller;
use crate::catalog::{Catalog, Schema, Tool, cache};
use crate::config::Server;
use crate::protocol::{Call, Connection, Dial, Role, code};
use crate::transport::Fault;

pub struct Instance {
    pub connection: Rc<Connection>,
    server: Rc<Server>,
    caller: Rc<Caller>,
    /// The account that it connected as.
    login: Option<String>,
    tools: RefCell<Option<Rc<Tools>>>,
    /// Held while the list is fetched, so that many callers cause one fetch.
    fetching: tokio::sync::Mutex<()>,
    pub logs_enabled: std::cell::Cell<bool>,
}

pub struct Tools {
    pub catalog: Catalog,
    pub warnings: Vec<String>,
    by_name: HashMap<String, (usize, OnceCell<Schema>)>,
    /// When the fetch began.
    pub fetched: Instant,
    expiry: Instant,
    /// The connection's count of change notices that this list reflects.
    changes: u64,
}

impl Tools {
    pub fn find(&self, name: &str) -> Option<(&Tool, &Schema)> {
        let (index, schema) = self.by_name.get(name)?;
        let tool = &self.catalog.tools[*index];
        Some((tool, schema.get_or_init(|| Schema::of(tool))))
    }
}

impl Instance {
    pub fn new(connection: Rc<Connection>, dial: &Dial) -> Rc<Self> {
        let (server, caller, login) =
            (Rc::clone(&dial.server), Rc::clone(&dial.caller), login_of(&connection));
        let (tools, fetching, logs_enabled) = Default::default();
        Rc::new(Self { connection, server, caller, login, tools, fetching, logs_enabled })
    }

    pub fn has_login(&self) -> bool {
        self.login.is_some()
    }

    pub fn is_fit(&self) -> bool {
        self.connection.closed_because().is_none() && login_of(&self.connection) == self.login
    }

    /// The current list; with `since`, one that was fetched no earlier.
    pub async fn tools(&self, since: Option<Instant>, page_limit: Duration) -> Result<Rc<Tools>, Fault> {
        let current = || self.current().filter(|tools| since.is_none_or(|since| tools.fetched >= since));
        if let Some(tools) = current() {
            return Ok(tools);
        }
        let _fetching = self.fetching.lock().await;
        if let Some(tools) = current() {
            return Ok(tools);
        }
        // Boxed, so that the rare path does not swell the state of every call.
        let tools = Rc::new(Box::pin(self.fetch(page_limit)).await?);
        self.tools.replace(Some(Rc::clone(&tools)));
        self.store(&tools);
        Ok(tools)
    }

    pub fn store(&self, tools: &Tools) {
        let ttl = tools.expiry.saturating_duration_since(Instant::now()).max(Duration::from_millis(1));
        cache::store(&self.caller, &self.server, &tools.catalog, Some(ttl));
    }

    fn current(&self) -> Option<Rc<Tools>> {
        let tools = self.tools.borrow().clone()?;
        (tools.changes == self.connection.tool_changes() && Instant::now() < tools.expiry).then_some(tools)
    }

    async fn fetch(&self, page_limit: Duration) -> Result<Tools, Fault> {
        let (fetched, mut tries) = (Instant::now(), 0);
        let listed = loop {
            let changes = self.connection.tool_changes();
            let listed = match pages::all(&self.connection, "tools/list", "tools", page_limit).await {
                Err(fault) if fault.rpc_code() == Some(code::METHOD_NOT_FOUND) => pages::Listed::default(),
                listed => listed?,
            };
            tries += 1;
            if changes == self.connection.tool_changes() || tries == 2 {
                break listed;
            }
        };
        let definitions: Vec<_> = listed.items.iter().map(String::as_str).collect();
        let (mut catalog, mut warnings) =
            Catalog::new(&self.connection.agreement().instructions, &definitions);
        warnings.extend(listed.warning);
        if self.connection.mirrors_headers() {
            catalog.tools.retain(|tool| {
                let problem = tool
                    .definition
                    .contains("x-mcp-header")
                    .then(|| Schema::of(tool).header_parameters().err());
                problem
                    .flatten()
                    .map(|problem| warnings.push(format!("left out the tool {}: {problem}", tool.name)))
                    .is_none()
            });
        }
        let by_name = catalog
            .tools
            .iter()
            .enumerate()
            .map(|(index, tool)| (tool.name.clone(), (index, OnceCell::new())));
        let expiry = after(listed.ttl.unwrap_or(Duration::from_secs(24 * 3600)));
        Ok(Tools {
            by_name: by_name.collect(),
            catalog,
            warnings,
            fetched,
            expiry,
            changes: self.connection.tool_changes(),
        })
    }

    /// Renews the cached list whenever the server says that it changed. Never returns.
    pub async fn follow_changes(&self, subscribe: bool) {
        let renew = async {
            loop {
                self.connection.news().await;
                if self.is_behind() {
                    // At once: a listing that comes before the new list must ask, not read the old one.
                    cache::forget(&self.caller, &self.server);
                    self.catch_up().await;
                }
            }
        };
        if subscribe && self.connection.is_modern() && self.connection.offers(&["tools", "listChanged"]) {
            tokio::join!(renew, self.subscribe());
        } else {
            renew.await;
        }
    }

    fn is_behind(&self) -> bool {
        self.tools.borrow().as_ref().is_none_or(|tools| tools.changes != self.connection.tool_changes())
            && self.connection.tool_changes() > 0
    }

    pub async fn catch_up(&self) {
        // Some servers announce a change after each listing, which must not become a loop.
        let settled =
            |tools: &Rc<Tools>| tools.changes < 4 || tools.fetched.elapsed() > Duration::from_secs(1);
        if self.is_behind() && self.tools.borrow().as_ref().is_none_or(settled) {
            // The next request that needs the list will meet the same fault, and can report it.
            let _ = self.tools(None, self.server.startup_timeout).await;
        }
    }

    /// From 2026-07-28 on, a server announces changes only to a subscriber.
    async fn subscribe(&self) {
        let params = &[("notifications", r#"{"toolsListChanged":true}"#)];
        let call = Call { method: "subscriptions/listen", params, ..Call::default() };
        let mut pause = Duration::from_secs(1);
        while let Ok(_) | Err(Fault::Lost(_)) = self.connection.start(&call, Role::Subscription).reply().await
        {
            // A change may have gone unheard.
            self.tools.take();
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(300));
        }
    }
}

fn login_of(connection: &Connection) -> Option<String> {
    connection.transport.endpoint()?.login.identity()
}
