//! The three transports over HTTP, and what they share.

mod endpoint;
mod events;
mod helper;
mod old_rest;
mod old_sse;
mod streamable;

pub use endpoint::Endpoint;
pub use old_rest::OldRest;
pub use old_sse::OldSse;
use reqwest::Response;
pub use streamable::Streamable;

use super::{Fault, MAX_MESSAGE, Status, disowns_session, into_text};

use crate::network;

/// The fault of a request in a session. A 404 means that the session has expired, unless it may be a tool's own.
fn judged(fault: Fault, method: &str, id: Option<u64>) -> Fault {
    let Fault::Status(mut status) = fault else { return fault };
    // Our ids are too long to be there by chance, and the body may be cut or framed as an event.
    status.is_answer = id.is_some_and(|id| status.body.contains(&id.to_string()));
    let reason = status.body.trim();
    let is_bare = !reason.contains(char::is_alphabetic) || reason.eq_ignore_ascii_case("not found");
    let is_plain = method != "tools/call" || is_bare || disowns_session(reason);
    if status.code == 404 && is_plain && !status.is_answer {
        Fault::SessionExpired
    } else {
        Fault::Status(status)
    }
}

async fn status(mut response: Response) -> Status {
    let retry_after = header(&response, "retry-after").and_then(|value| match value.trim().parse() {
        Ok(seconds) => std::time::Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(std::time::SystemTime::now()).ok(),
    });
    let mut body = Vec::new();
    let read = async {
        while body.len() < 64 << 10
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    };
    // The status is the fact; a body that stalls only costs the explanation.
    let _ = tokio::time::timeout(std::time::Duration::from_secs(2), read).await;
    Status { code: response.status(), body: into_text(body), retry_after, is_answer: false }
}

async fn body(mut response: Response) -> Result<String, Fault> {
    let announced = usize::try_from(response.content_length().unwrap_or(0)).unwrap_or(usize::MAX);
    if announced > MAX_MESSAGE {
        return Err(Fault::TooLarge);
    }
    let mut body = Vec::with_capacity(announced);
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > MAX_MESSAGE {
            return Err(Fault::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(into_text(body))
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_event_stream(response: &Response) -> bool {
    header(response, "content-type")
        .is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream"))
}

fn broken(error: reqwest::Error) -> Fault {
    Fault::Lost(format!("the connection broke: {}", network::cause(error)))
}
