//! Why a request got no result, in facts that decide whether it may be sent again.

use std::time::Duration;

use crate::Error;

#[derive(Clone, Debug)]
pub enum Fault {
    /// The server provably did not get the request.
    NotSent(String),
    /// The server no longer knows the session, so it did not take the request.
    SessionExpired,
    /// Sent, and the way back broke.
    Lost(String),
    /// Sent, and no answer came within this limit.
    TimedOut(Duration),
    /// The answer is larger than [`super::MAX_MESSAGE`].
    TooLarge,
    /// An HTTP status that is no success.
    Status(Box<Status>),
    /// A JSON-RPC error object, as the server wrote it.
    Rpc(String),
    /// Explained already, and no use to repeat.
    Final(Error),
}

#[derive(Clone, Debug)]
pub struct Status {
    pub code: http::StatusCode,
    /// The start of it.
    pub body: String,
    pub retry_after: Option<Duration>,
    /// Whether the body carries the request's id, as a tool's own error would.
    pub is_answer: bool,
}

/// Whether a refusal says that the session is unknown. Words never cause a resend; without these, a status that
/// would is first put to a test.
pub fn disowns_session(refusal: &str) -> bool {
    let has_any = |words: &str| {
        let mut said = refusal.split(|c: char| !c.is_alphabetic());
        said.any(|said| words.split(' ').any(|word| word.eq_ignore_ascii_case(said)))
    };
    has_any("session sessionid") && has_any("expired found unknown invalid valid terminated")
}

impl Fault {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Status(status) => Some(status.code.as_u16()),
            _ => None,
        }
    }

    /// The JSON-RPC error object, whether it came as a reply or with a 4xx status.
    pub fn rpc_error(&self) -> Option<&str> {
        match self {
            Self::Rpc(error) => Some(error),
            Self::Status(status) if status.code.is_client_error() => {
                let error = crate::json::Members::of(&status.body).get("error")?;
                crate::json::Members::of(error).number("code").map(|_| error)
            }
            _ => None,
        }
    }

    pub fn rpc_code(&self) -> Option<i64> {
        crate::json::Members::of(self.rpc_error()?).get("code")?.parse().ok()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Final(error)
    }
}
