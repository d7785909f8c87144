//! HTTP+SSE, of 2024-11-05: one GET stream for all that the server sends, which first names where to POST.

use std::rc::Rc;

use reqwest::Url;
use tokio::task::AbortHandle;

use super::endpoint::Request;
use super::events::{Bookmark, Events};
use super::{Endpoint, body, is_event_stream, judged};
use crate::transport::{Fault, Inbox, Outgoing};
use crate::{Error, Kind};

pub struct OldSse {
    pub endpoint: Rc<Endpoint>,
    inbox: Rc<dyn Inbox>,
    post_url: Url,
    reader: AbortHandle,
}

impl OldSse {
    pub async fn open(endpoint: Rc<Endpoint>, inbox: Rc<dyn Inbox>) -> Result<Rc<Self>, Fault> {
        let not_sse = || Fault::Lost("the URL serves no MCP event stream".into());
        let response = endpoint.send(Request::get(&endpoint.url, "text/event-stream")).await?;
        if !is_event_stream(&response) {
            return Err(not_sse());
        }
        let base = response.url().clone();
        let (mut events, mut bookmark) = (Events::new(response), Bookmark::default());
        let announced = async {
            loop {
                match events.next(&mut bookmark).await? {
                    Some((name, data)) if name == "endpoint" => {
                        return base.join(data.trim()).map_err(|_| not_sse());
                    }
                    Some(_) => {}
                    None => return Err(not_sse()),
                }
            }
        };
        // The stream of a newer server opens too, and then stays silent.
        let post_url = tokio::time::timeout(std::time::Duration::from_secs(5), announced)
            .await
            .map_err(|_| not_sse())??;
        if post_url.origin() != base.origin() {
            let message = "the server's event stream asks for messages to be sent to another origin";
            return Err(Error::new(Kind::Unreachable, "foreign_endpoint", message)
                .suggest("use the URL under which the server knows itself")
                .into());
        }
        let receiver = Rc::clone(&inbox);
        let reader = tokio::task::spawn_local(async move {
            let fault = loop {
                match events.next(&mut bookmark).await {
                    Ok(Some((_, data))) => drop(receiver.deliver(data, None)),
                    Ok(None) => break Fault::Lost("the server ended its event stream".into()),
                    Err(fault) => break fault,
                }
            };
            receiver.close(fault);
        });
        Ok(Rc::new(Self { endpoint, inbox, post_url, reader: reader.abort_handle() }))
    }

    pub async fn send(self: Rc<Self>, message: Outgoing) -> Result<(), Fault> {
        match self.endpoint.send(Request::post(&self.post_url, message.body, true)).await {
            Err(fault) => Err(judged(fault, message.method, message.id)),
            Ok(response) => {
                // Usually "Accepted", but some servers answer here. If it breaks, the stream may still answer.
                if let Ok(text) = body(response).await {
                    self.inbox.deliver(text, None);
                }
                Ok(())
            }
        }
    }

    pub fn close(&self) {
        self.reader.abort();
    }
}
