//! Carries JSON-RPC text to and from a server. A transport knows no method's meaning and repeats nothing that
//! may have arrived; it reports exactly how far a message got.

mod chores;
mod fault;
pub mod http;
pub mod stdio;

use std::pin::Pin;
use std::rc::Rc;

pub use chores::Chores;
pub use fault::{Fault, Status, disowns_session};

/// The largest message, in either direction.
pub const MAX_MESSAGE: usize = 256 << 20;

pub struct Outgoing {
    /// One JSON-RPC message on one line.
    pub body: String,
    /// Set for a request.
    pub id: Option<u64>,
    /// Empty for an answer to the server's request.
    pub method: &'static str,
    /// What the protocol adds on HTTP.
    pub headers: Vec<(String, String)>,
}

/// Where a transport puts what arrives.
pub trait Inbox {
    /// `origin` is the request on whose stream the text came. Returns the text if it is no message.
    fn deliver(&self, text: String, origin: Option<u64>) -> Option<String>;
    fn is_waiting(&self, id: u64) -> bool;
    fn fail(&self, id: u64, fault: Fault);
    /// Nothing more will arrive.
    fn close(&self, fault: Fault);
}

/// The part of a send that takes time. Dropping it closes an HTTP request's stream.
pub type Sending = Pin<Box<dyn Future<Output = Result<(), Fault>>>>;

pub enum Transport {
    Stdio(stdio::Stdio),
    Streamable(Rc<http::Streamable>),
    Sse(Rc<http::OldSse>),
    Rest(Rc<http::OldRest>),
}

impl Transport {
    /// `None` if the message is queued and nothing is left to wait for.
    pub fn send(&self, message: Outgoing) -> Option<Sending> {
        match self {
            Self::Stdio(stdio) => {
                stdio.send(message);
                None
            }
            Self::Streamable(http) => Some(Box::pin(Rc::clone(http).send(message))),
            Self::Sse(sse) => Some(Box::pin(Rc::clone(sse).send(message))),
            Self::Rest(rest) => Some(Box::pin(Rc::clone(rest).send(message))),
        }
    }

    /// Takes back a request of which nothing has been sent.
    pub fn withdraw(&self, id: u64) -> bool {
        matches!(self, Self::Stdio(stdio) if stdio.withdraw(id))
    }

    /// Starts the goodbye; the transport's [`Chores`] say when it is over.
    pub fn close(&self) {
        match self {
            Self::Stdio(stdio) => stdio.close(),
            Self::Streamable(http) => http.close(),
            Self::Sse(sse) => sse.close(),
            Self::Rest(_) => {}
        }
    }

    pub fn endpoint(&self) -> Option<&http::Endpoint> {
        match self {
            Self::Stdio(_) => None,
            Self::Streamable(http) => Some(&http.endpoint),
            Self::Sse(sse) => Some(&sse.endpoint),
            Self::Rest(rest) => Some(&rest.endpoint),
        }
    }

    pub fn has_session(&self) -> bool {
        match self {
            Self::Streamable(http) => http.has_session(),
            other => matches!(other, Self::Sse(_)),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Stdio(_) => "stdio",
            Self::Streamable(_) => "http",
            Self::Sse(_) => "sse",
            Self::Rest(_) => "rest",
        }
    }
}

impl Drop for Transport {
    fn drop(&mut self) {
        self.close();
    }
}

/// Bytes from a server as text. One bad byte should not cost the whole of a result that has already run.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
