//! Hands each message from a server to the request that it belongs to.

mod unasked;

use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::sync::{Notify, mpsc};

use super::code;
use super::message::{self, Message, own_id};
use crate::json::Members;
use crate::transport::{Fault, Inbox};

/// Notifications that one request may have unread. Past it they are dropped, but never a reply.
const BACKLOG: usize = 8192;
const RESERVED: usize = 16;
/// Far from the ids of a server's own requests: a wrapper that echoes our answer to one must not seem to reply.
const BEFORE_FIRST_ID: u64 = 1_000_000;
/// How long a cancelled call is assumed to go on: a server need not obey, and does not say if it has.
const AFTERLIFE: Duration = Duration::from_secs(30);

pub enum Arrival {
    /// The `result`'s text, or why there is none.
    Reply(Result<String, Fault>),
    /// These three hold the message's `params`.
    Progress(String),
    Log(String),
    Question {
        id: String,
        params: String,
    },
    /// A question came that could be this request's or another's, and was cancelled.
    AmbiguousQuestion,
    Notification {
        method: String,
        params: String,
    },
}

/// What a request gets besides its reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Nothing.
    Plain,
    /// Logs and questions: it does a user's work.
    Work,
    /// As `Work`, while a question of its own is open.
    Asking,
    /// The notifications that name it as their subscription.
    Subscription,
    /// Every notification that names no request.
    Observer,
}

struct Waiter {
    role: Role,
    arrivals: mpsc::Sender<Arrival>,
}

pub struct Router {
    waiters: RefCell<BTreeMap<u64, Waiter>>,
    last_id: Cell<u64>,
    closed: RefCell<Option<Fault>>,
    writes_version: Cell<bool>,
    /// The last id before a message that gets no reply, until a later request is answered and so shows that it passed.
    unconfirmed_after: Cell<Option<u64>>,
    /// Work whose caller has left, and until when the server may still be asking about it.
    abandoned: RefCell<BTreeMap<u64, Instant>>,
    /// The result of `roots/list`, for a server that may ask.
    pub roots: Option<String>,
    /// Answers to the server's requests, which the connection sends.
    answers: mpsc::Sender<String>,
    /// How often the server has said that its tools changed.
    pub tool_changes: Cell<u64>,
    /// Signalled by such a change, and by the end of the connection.
    pub news: Notify,
}

impl Router {
    pub fn new(roots: Option<String>) -> (Self, mpsc::Receiver<String>) {
        let (answers, to_send) = mpsc::channel(BACKLOG);
        let router = Self {
            waiters: RefCell::default(),
            last_id: Cell::new(BEFORE_FIRST_ID),
            closed: RefCell::default(),
            writes_version: Cell::new(false),
            unconfirmed_after: Cell::new(None),
            abandoned: RefCell::default(),
            roots,
            answers,
            tool_changes: Cell::new(0),
            news: Notify::new(),
        };
        (router, to_send)
    }

    /// A new id, and what arrives for it. On a closed connection that is a failure, and nothing must be sent.
    pub fn register(&self, role: Role) -> (u64, mpsc::Receiver<Arrival>) {
        let (arrivals, receiver) = mpsc::channel(BACKLOG);
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        self.waiters.borrow_mut().insert(id, Waiter { role, arrivals });
        if let Some(reason) = self.closed_because() {
            self.fail(id, Fault::NotSent(reason));
        }
        (id, receiver)
    }

    /// Whether the request was still unanswered.
    pub fn forget(&self, id: u64) -> bool {
        let role = self.waiters.borrow_mut().remove(&id).map(|waiter| waiter.role);
        if role == Some(Role::Work) {
            self.abandoned().insert(id, Instant::now() + AFTERLIFE);
        }
        role.is_some()
    }

    fn abandoned(&self) -> RefMut<'_, BTreeMap<u64, Instant>> {
        let mut abandoned = self.abandoned.borrow_mut();
        while let Some(oldest) = abandoned.first_entry().filter(|oldest| *oldest.get() < Instant::now()) {
            oldest.remove();
        }
        abandoned
    }

    pub fn set_role(&self, id: u64, role: Role) {
        self.waiters.borrow_mut().entry(id).and_modify(|waiter| waiter.role = role);
    }

    pub fn closed_because(&self) -> Option<String> {
        self.closed.borrow().as_ref().map(|fault| match fault {
            Fault::Lost(reason) => reason.clone(),
            _ => "the server sent a message past the size limit".into(),
        })
    }

    pub fn answer(&self, message: String) {
        // Full only if the server floods us with requests and reads no answers.
        let _ = self.answers.try_send(message);
    }

    /// For each message that is sent and is no request.
    pub fn note_one_way_message(&self) {
        self.unconfirmed_after.set(Some(self.last_id.get()));
    }

    /// The request that an error without an id must be about. It may also be a complaint about a notification.
    fn only_suspect(&self, fault: &Fault) -> Option<u64> {
        let is_about_request = match fault.rpc_code() {
            Some(code::PARSE_ERROR) => true,
            Some(code::INVALID_REQUEST) => self.unconfirmed_after.get().is_none(),
            _ => false,
        };
        match self.with_role(&[Role::Plain, Role::Work])[..] {
            [only] if is_about_request => Some(only),
            _ => None,
        }
    }

    /// A few servers leave out `jsonrpc`. From one that writes it, an object without it is a line of its log.
    fn is_message(&self, has_version: bool) -> bool {
        self.writes_version.set(self.writes_version.get() || has_version);
        has_version || !self.writes_version.get()
    }

    fn reply(&self, id: u64, reply: Result<String, Fault>) {
        self.abandoned.borrow_mut().remove(&id);
        self.unconfirmed_after.update(|after| after.filter(|after| id <= *after || reply.is_err()));
        // A reply that no one waits for is a late one, and is ignored.
        if let Some(waiter) = self.waiters.borrow_mut().remove(&id) {
            let _ = waiter.arrivals.try_send(Arrival::Reply(reply));
        }
    }

    fn pass(&self, id: u64, arrival: Arrival) {
        if let Some(waiter) =
            self.waiters.borrow().get(&id).filter(|waiter| waiter.arrivals.capacity() > RESERVED)
        {
            let _ = waiter.arrivals.try_send(arrival);
        }
    }

    fn with_role(&self, roles: &[Role]) -> Vec<u64> {
        self.waiters
            .borrow()
            .iter()
            .filter(|(_, waiter)| roles.contains(&waiter.role))
            .map(|(id, _)| *id)
            .collect()
    }

    fn route(&self, message: Message<'_>, origin: Option<u64>) {
        match message {
            Message::Result { id, result } => {
                own_id(id).into_iter().for_each(|id| self.reply(id, Ok(result.into())))
            }
            Message::Error { id, error } => {
                let fault = Fault::Rpc(error.into());

                if let Some(id) = id.and_then(own_id).or(origin).or_else(|| self.only_suspect(&fault)) {
                    self.fail(id, fault);
                }
            }
            Message::Request { id, method, params } => self.on_request(id, &method, params, origin),
            Message::Notification { method, params } => self.on_notification(&method, params, origin),
        }
    }
}

impl Inbox for Router {
    fn deliver(&self, mut text: String, origin: Option<u64>) -> Option<String> {
        let objects = message::split(&text).into_iter().map(Members::of);
        let objects = objects.filter(|object| self.is_message(object.get("jsonrpc").is_some()));
        let mut messages: Vec<_> = objects.filter_map(|object| Message::of(&object)).collect();
        if messages.is_empty() {
            messages.extend(message::embedded(&text).into_iter().filter_map(Message::parse));
        }
        match messages[..] {
            [] => {
                let id = message::id_of_broken_reply(&text)
                    .filter(|_| self.is_message(text.contains(r#""jsonrpc""#)));
                let Some(id) = id else { return Some(text) };
                self.fail(id, Fault::Lost("the server's answer is not valid JSON-RPC".into()));
            }
            // The usual case, and results can be huge: cut the text down to the result where it lies.
            [Message::Result { id, result }] if result != "null" => {
                let (id, start) = (own_id(id)?, result.as_ptr().addr() - text.as_ptr().addr());
                text.truncate(start + result.len());
                text.drain(..start);
                self.reply(id, Ok(text));
            }
            _ => messages.drain(..).for_each(|message| self.route(message, origin)),
        }
        None
    }

    fn is_waiting(&self, id: u64) -> bool {
        self.waiters.borrow().contains_key(&id)
    }

    fn fail(&self, id: u64, fault: Fault) {
        self.reply(id, Err(fault));
    }

    fn close(&self, fault: Fault) {
        let fault = self.closed.borrow_mut().get_or_insert(fault).clone();
        for waiter in self.waiters.take().into_values() {
            let _ = waiter.arrivals.try_send(Arrival::Reply(Err(fault.clone())));
        }
        self.news.notify_one();
    }
}
