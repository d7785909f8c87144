//! Streamable HTTP: a POST per message, answered with JSON or a stream. Before 2026-07-28 it also has a
//! session, streams that can be resumed, and a GET stream for what belongs to no request.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use reqwest::{Method, Response, Url};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::endpoint::Request;
use super::events::{Bookmark, Events};
use super::{Endpoint, body, header, is_event_stream, judged};
use crate::transport::{Fault, Inbox, Outgoing};

const DEFAULT_RETRY: Duration = Duration::from_millis(500);
/// Streams in a row that may end with nothing new before a resumption is given up.
const MAX_FRUITLESS: u32 = 3;

pub struct Streamable {
    pub endpoint: Rc<Endpoint>,
    inbox: Rc<dyn Inbox>,
    /// Where the handshake was redirected to, if a session lives there or only a final slash differs.
    url: RefCell<Url>,
    session: RefCell<Option<String>>,
    /// Set once `initialize` has agreed on one.
    legacy_version: RefCell<Option<String>>,
    listener: RefCell<Option<AbortHandle>>,
}

impl Streamable {
    pub fn new(endpoint: Rc<Endpoint>, inbox: Rc<dyn Inbox>) -> Rc<Self> {
        let (url, (session, legacy_version, listener)) = (endpoint.url.clone().into(), Default::default());
        Rc::new(Self { endpoint, inbox, url, session, legacy_version, listener })
    }

    pub fn has_session(&self) -> bool {
        self.session.borrow().is_some()
    }

    pub fn set_legacy_version(&self, version: &str) {
        self.legacy_version.replace(Some(version.to_owned()));
    }

    pub async fn send(self: Rc<Self>, message: Outgoing) -> Result<(), Fault> {
        let opens = matches!(message.method, "initialize" | "server/discover");
        let request = Request::post(&self.url.borrow(), message.body, !opens);
        let request = self
            .in_session(request)?
            .with(message.headers.iter().map(|(name, value)| (&**name, &**value)))?;
        let response = match self.endpoint.send(request).await {
            Err(fault) if self.has_session() => return Err(judged(fault, message.method, message.id)),
            response => response?,
        };
        let bare = |url: &Url| url.as_str().trim_end_matches('/').to_owned();
        if opens
            && (header(&response, "mcp-session-id").is_some()
                || bare(response.url()) == bare(&self.url.borrow()))
        {
            self.url.replace(response.url().clone());
        }
        if message.method == "initialize" {
            self.session.replace(header(&response, "mcp-session-id").map(str::to_owned));
        }
        let Some(id) = message.id else { return Ok(()) };
        if is_event_stream(&response) {
            return self.follow(response, id).await;
        }
        // The answer may then come on the GET stream.
        let accepted = response.status() == 202 && self.is_listening();
        let kind = header(&response, "content-type").unwrap_or("no content type").to_owned();
        self.inbox.deliver(body(response).await?, Some(id));
        while accepted && self.is_listening() && self.inbox.is_waiting(id) {
            sleep(DEFAULT_RETRY).await;
        }
        if !self.inbox.is_waiting(id) {
            return Ok(());
        }
        Err(Fault::Lost(format!("the response ({kind}) holds no answer to the request")))
    }

    /// Reads a request's stream to its answer. Resuming is a GET, so it never repeats the request.
    async fn follow(&self, mut response: Response, id: u64) -> Result<(), Fault> {
        let (mut bookmark, mut fruitless) = (Bookmark::default(), 0);
        loop {
            let before = bookmark.last_id.clone();
            let ended = self.drain(response, &mut bookmark, Some(id)).await;
            if !self.inbox.is_waiting(id) {
                return Ok(());
            }
            let lost =
                ended.err().unwrap_or_else(|| Fault::Lost("the stream ended before the answer".into()));
            fruitless = if bookmark.last_id == before { fruitless + 1 } else { 0 };
            let resumable = bookmark.last_id.is_some() && self.legacy_version.borrow().is_some();
            if !resumable || fruitless >= MAX_FRUITLESS || matches!(lost, Fault::TooLarge) {
                return Err(lost);
            }
            sleep(bookmark.retry.unwrap_or(DEFAULT_RETRY).max(Duration::from_millis(10))).await;
            // Whatever stops the GET, the request itself has arrived.
            response = self.open_stream(&bookmark).await.map_err(|_| lost)?;
        }
    }

    async fn drain(
        &self,
        response: Response,
        bookmark: &mut Bookmark,
        origin: Option<u64>,
    ) -> Result<(), Fault> {
        let mut events = Events::new(response);
        while let Some((_, data)) = events.next(bookmark).await? {
            self.inbox.deliver(data, origin);
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    async fn open_stream(&self, bookmark: &Bookmark) -> Result<Response, Fault> {
        let request = self.in_session(Request::get(&self.url.borrow(), "text/event-stream"))?;
        let request = request.with(bookmark.last_id.as_deref().map(|id| ("last-event-id", id)))?;
        let response = self.endpoint.send(request).await?;
        if is_event_stream(&response) { Ok(response) } else { Err(Fault::Lost("no event stream".into())) }
    }

    /// Opens the optional GET stream, and waits a moment for it: a server drops what it cannot yet send.
    pub async fn listen(self: &Rc<Self>) {
        let (opened, has_opened) = oneshot::channel::<()>();
        let this = Rc::clone(self);
        let listener = tokio::task::spawn_local(async move {
            let mut bookmark = Bookmark::default();
            let Ok(mut response) = this.open_stream(&bookmark).await else { return };
            drop(opened);
            let mut fruitless = 0;
            loop {
                let since = tokio::time::Instant::now();
                let _ = this.drain(response, &mut bookmark, None).await;
                fruitless = if since.elapsed() < Duration::from_secs(5) { fruitless + 1 } else { 1 };
                let backoff = DEFAULT_RETRY / 8 * (1 << (fruitless - 1).min(10));
                sleep(bookmark.retry.unwrap_or(DEFAULT_RETRY).max(backoff)).await;
                match this.open_stream(&bookmark).await {
                    Ok(next) => response = next,
                    Err(_) => return,
                }
            }
        });
        self.listener.replace(Some(listener.abort_handle()));
        let _ = timeout(Duration::from_millis(250), has_opened).await;
    }

    pub fn is_listening(&self) -> bool {
        self.listener.borrow().as_ref().is_some_and(|listener| !listener.is_finished())
    }

    fn in_session(&self, request: Request) -> crate::Result<Request> {
        let (session, version) = (self.session.borrow(), self.legacy_version.borrow());
        let headers = [("mcp-session-id", session.as_deref()), ("mcp-protocol-version", version.as_deref())];
        request.with(headers.into_iter().filter_map(|(name, value)| Some((name, value?))))
    }

    pub fn close(&self) {
        if let Some(listener) = self.listener.take() {
            listener.abort();
        }
        let goodbye =
            self.in_session(Request { method: Method::DELETE, ..Request::get(&self.url.borrow(), "*/*") });
        if let (Some(_), Ok(goodbye)) = (self.session.take(), goodbye) {
            let endpoint = Rc::clone(&self.endpoint);
            self.endpoint
                .chores
                .spawn(async move { drop(timeout(Duration::from_secs(1), endpoint.send(goodbye)).await) });
        }
    }
}
