//! A transport with its router, speaking one era.

use std::cell::OnceCell;
use std::rc::{Rc, Weak};
use std::time::Duration;

use base64::Engine;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::router::Router;
use super::{Exchange, MODERN, Role, message};
use crate::Error;
use crate::json::{Members, Object};
use crate::transport::{Chores, Fault, Inbox, MAX_MESSAGE, Outgoing, Sending, Transport};

pub(super) const CLIENT_INFO: &str =
    concat!(r#"{"name":"mcall","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);

pub struct Connection {
    pub transport: Transport,
    pub(super) router: Rc<Router>,
    /// The process behind the URL, for a command that turned out to serve HTTP.
    pub(super) companion: OnceCell<Rc<Connection>>,
    pub(super) agreement: OnceCell<Agreement>,
    last_messages: Chores,
}

/// What the handshake settled.
pub struct Agreement {
    pub version: String,
    /// JSON text.
    pub capabilities: String,
    pub instructions: String,
}

/// A request to send.
#[derive(Clone, Copy, Default)]
pub struct Call<'a> {
    pub method: &'static str,
    /// Names with JSON texts.
    pub params: &'a [(&'a str, &'a str)],
    /// The tool, prompt, URI or task that it is about, for `Mcp-Name`.
    pub subject: Option<&'a str>,
    /// Names and values for `Mcp-Param-*`.
    pub mirrored: &'a [(String, String)],
    pub wants_logs: bool,
}

impl Connection {
    pub(super) fn new(transport: Transport, router: Rc<Router>, answers: mpsc::Receiver<String>) -> Rc<Self> {
        let (companion, agreement, last_messages) = Default::default();
        let connection = Rc::new(Self { transport, router, companion, agreement, last_messages });
        tokio::task::spawn_local(Self::send_answers(Rc::downgrade(&connection), answers));
        connection
    }

    async fn send_answers(connection: Weak<Self>, mut answers: mpsc::Receiver<String>) {
        while let Some(body) = answers.recv().await
            && let Some(connection) = connection.upgrade()
        {
            connection.send_and_forget("", body);
        }
    }

    pub fn agreement(&self) -> &Agreement {
        self.agreement.get().expect("only the handshake sees a connection before this is set")
    }

    pub fn is_modern(&self) -> bool {
        self.agreement.get().is_some_and(|agreement| agreement.version == MODERN)
    }

    pub fn mirrors_headers(&self) -> bool {
        self.is_modern() && matches!(self.transport, Transport::Streamable(_))
    }

    /// Whether the server declared a capability, such as `["tools", "listChanged"]`.
    pub fn offers(&self, path: &[&str]) -> bool {
        let capabilities = self.agreement().capabilities.as_str();
        path.iter()
            .try_fold(capabilities, |json, name| Members::of(json).get(name))
            .is_some_and(|json| json != "false")
    }

    pub fn roots(&self) -> Option<&str> {
        self.router.roots.as_deref()
    }

    pub fn process_id(&self) -> Option<u32> {
        match &self.transport {
            Transport::Stdio(stdio) => Some(stdio.process_id),
            _ => self.companion.get()?.process_id(),
        }
    }

    pub fn closed_because(&self) -> Option<String> {
        self.router.closed_because().or_else(|| self.companion.get()?.closed_because())
    }

    pub fn tool_changes(&self) -> u64 {
        self.router.tool_changes.get()
    }

    /// Resolves when the tools have changed or the connection has closed. For one waiter only.
    pub async fn news(&self) {
        self.router.news.notified().await;
    }

    pub fn start(self: &Rc<Self>, call: &Call<'_>, role: Role) -> Exchange {
        let opens = matches!(call.method, "initialize" | "server/discover");
        let modern = self.is_modern() || call.method == "server/discover";
        let mut exchange = self.register(role);
        let (id, id_json) = (exchange.id, exchange.id.to_string());
        let params = call.params.iter().fold(Object::new(), |params, (name, json)| params.raw(name, json));
        let params = params.optional("_meta", self.meta(call, role, modern, &id_json).as_deref()).finish();
        let body = message::request(&id_json, call.method, &params);
        if body.len() > MAX_MESSAGE {
            self.router.fail(id, Error::request_too_large().into());
        }
        if self.router.is_waiting(id) {
            let on_http = modern && matches!(self.transport, Transport::Streamable(_));
            let headers = if on_http { routing_headers(call) } else { Vec::new() };
            exchange.sending =
                self.transport.send(Outgoing { body, id: Some(id), method: call.method, headers });
            exchange.cancellable = !opens;
        }
        exchange
    }

    /// Receives notifications without having asked for any, as a client did before 2026-07-28.
    pub fn observe(self: &Rc<Self>) -> Exchange {
        self.register(Role::Observer)
    }

    fn register(self: &Rc<Self>, role: Role) -> Exchange {
        let (id, arrivals) = self.router.register(role);
        Exchange { connection: Rc::clone(self), id, arrivals, sending: None, cancellable: false }
    }

    fn meta(&self, call: &Call<'_>, role: Role, modern: bool, id: &str) -> Option<String> {
        let meta = Object::new().optional("progressToken", (role == Role::Work).then_some(id));
        if !modern {
            return (role == Role::Work).then(|| meta.finish());
        }
        let meta = meta
            .value("io.modelcontextprotocol/protocolVersion", MODERN)
            .raw("io.modelcontextprotocol/clientInfo", CLIENT_INFO)
            .raw("io.modelcontextprotocol/clientCapabilities", &self.capabilities(true))
            .optional("io.modelcontextprotocol/logLevel", call.wants_logs.then_some(r#""debug""#));
        Some(meta.finish())
    }

    pub(super) fn capabilities(&self, modern: bool) -> String {
        Object::new()
            .raw("elicitation", r#"{"form":{},"url":{}}"#)
            .optional("roots", self.roots().map(|_| "{}"))
            .optional("extensions", modern.then_some(r#"{"io.modelcontextprotocol/tasks":{}}"#))
            .finish()
    }

    pub(super) async fn notify(&self, method: &'static str) -> Result<(), Fault> {
        match self.send_one_way(method, message::notification(method, None)) {
            Some(sending) => sending.await,
            None => Ok(()),
        }
    }

    pub(super) fn cancel(&self, id: u64) {
        // Over HTTP from 2026-07-28 on, closing the request's stream is the cancellation.
        if !self.mirrors_headers() && !self.transport.withdraw(id) {
            let params = Object::new().value("requestId", &id).value("reason", "the caller gave up").finish();
            let method = "notifications/cancelled";
            self.send_and_forget(method, message::notification(method, Some(&params)));
        }
    }

    fn send_and_forget(&self, method: &'static str, body: String) {
        if let Some(sending) = self.send_one_way(method, body) {
            self.finish_before_closing(sending);
        }
    }

    fn send_one_way(&self, method: &'static str, body: String) -> Option<Sending> {
        self.router.note_one_way_message();
        self.transport.send(Outgoing { body, id: None, method, headers: Vec::new() })
    }

    /// Lets a last message, whose outcome no one waits for, leave before the connection closes.
    pub fn finish_before_closing(&self, sending: impl Future + 'static) {
        self.last_messages.spawn(async move { drop(timeout(Duration::from_secs(2), sending).await) });
    }

    /// Fails what still runs and says goodbye.
    pub async fn close(&self) {
        self.last_messages.done().await;
        self.router.close(Fault::Lost("the server was stopped".into()));
        self.transport.close();
        if let Some(companion) = self.companion.get() {
            companion.transport.close();
        }
    }
}

fn routing_headers(call: &Call<'_>) -> Vec<(String, String)> {
    let standard = [
        ("mcp-protocol-version", Some(MODERN)),
        ("mcp-method", Some(call.method)),
        ("mcp-name", call.subject),
    ];
    let standard =
        standard.into_iter().filter_map(|(name, value)| Some((name.to_owned(), header_value(value?))));
    standard
        .chain(call.mirrored.iter().map(|(name, value)| (format!("mcp-param-{name}"), header_value(value))))
        .collect()
}

/// Wraps what a header cannot carry as it is.
fn header_value(value: &str) -> String {
    let plain = value.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && value.trim() == value;
    if plain && !(value.starts_with("=?base64?") && value.ends_with("?=")) {
        return value.to_owned();
    }
    format!("=?base64?{}?=", base64::prelude::BASE64_STANDARD.encode(value))
}
