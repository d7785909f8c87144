//! The client of the gateway: what it speaks, and the messages that go to it.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use mcall_core::json::{self, Members, Object};
use mcall_core::protocol::{MODERN, code, message};
use mcall_core::sync::locked;

use super::{discovery, results};
use crate::terminal::Output;

/// What holds for one request. An older host says it once, in `initialize`.
#[derive(Clone, Copy, Default)]
pub struct Peer {
    pub is_modern: bool,
    shows_forms: bool,
    shows_urls: bool,
}

impl Peer {
    pub fn legacy(initialize: &Members<'_>) -> Self {
        Self::new(false, &initialize.object("capabilities"))
    }

    /// The error is a JSON-RPC one, as JSON text.
    pub fn of_request(params: &Members<'_>, greeted: Self) -> Result<Self, String> {
        let meta = params.object("_meta");
        match meta.string("io.modelcontextprotocol/protocolVersion") {
            None => Ok(greeted),
            Some(version) if version == MODERN => {
                Ok(Self::new(true, &meta.object("io.modelcontextprotocol/clientCapabilities")))
            }
            Some(version) => {
                let data =
                    Object::new().value("supported", &discovery::versions()).value("requested", &version);
                let error = Object::new().value("code", &code::UNSUPPORTED_VERSION);
                Err(error
                    .value("message", "unsupported protocol version")
                    .raw("data", &data.finish())
                    .finish())
            }
        }
    }

    fn new(is_modern: bool, capabilities: &Members<'_>) -> Self {
        let modes = capabilities.get("elicitation").map(Members::of);
        let has = |mode| modes.as_ref().is_some_and(|modes| modes.get(mode).is_some());
        // To name no mode is to name forms.
        Self { is_modern, shows_forms: has("form") || modes.is_some() && !has("url"), shows_urls: has("url") }
    }

    pub fn can_show(self, is_url: bool) -> bool {
        if is_url { self.shows_urls } else { self.shows_forms }
    }
}

pub struct Host {
    out: Mutex<Output>,
    is_gone: AtomicBool,
    /// Who waits for the response to each of our requests; `None` once no response can come.
    waiting: Mutex<Option<HashMap<String, Sender<String>>>>,
}

impl Host {
    pub fn new() -> Self {
        let waiting = Mutex::new(Some(HashMap::new()));
        Self { out: Mutex::new(Output::stdout()), is_gone: AtomicBool::new(false), waiting }
    }

    pub fn is_listening(&self) -> bool {
        !self.is_gone.load(Ordering::Relaxed)
    }

    pub fn send(&self, message: &str) {
        if locked(&self.out).line(&json::one_line(message)).flush().is_err() {
            self.is_gone.store(true, Ordering::Relaxed);
        }
    }

    pub fn reply(&self, id: &str, peer: Peer, result: &str) {
        self.send(&message::result(id, &results::for_era(result, peer.is_modern)));
    }

    pub fn refuse(&self, id: &str, code: i64, cause: &str) {
        self.send(&message::error(id, code, cause));
    }

    pub fn send_error(&self, id: &str, error: &str) {
        self.send(&Object::new().value("jsonrpc", "2.0").raw("id", id).raw("error", error).finish());
    }

    /// Sends a request. Its result comes on the channel, which closes if none ever will.
    pub fn ask(&self, id: &str, method: &str, params: &str) -> Receiver<String> {
        let (sender, receiver) = mpsc::channel();
        let is_open =
            locked(&self.waiting).as_mut().map(|waiting| waiting.insert(id.to_owned(), sender)).is_some();
        if is_open {
            self.send(&message::request(id, method, params));
        }
        receiver
    }

    pub fn deliver(&self, id: &str, result: &str) {
        if let Some(asker) = self.forget(id) {
            // It may have been cancelled just now.
            let _ = asker.send(result.to_owned());
        }
    }

    /// Takes back a request of ours.
    pub fn withdraw(&self, id: &str) {
        self.forget(id);
        let params = Object::new().raw("requestId", id).finish();
        self.send(&message::notification("notifications/cancelled", Some(&params)));
    }

    pub fn stop_asking(&self) {
        locked(&self.waiting).take();
    }

    fn forget(&self, id: &str) -> Option<Sender<String>> {
        locked(&self.waiting).as_mut()?.remove(id)
    }
}
