//! One request in flight. Dropping it before its reply cancels it on the server.

use std::rc::Rc;
use std::time::Duration;

use tokio::sync::mpsc;

use super::{Arrival, Connection, Role, message};
use crate::transport::{Fault, Inbox, Sending};

pub struct Exchange {
    pub(super) connection: Rc<Connection>,
    pub(super) id: u64,
    pub(super) arrivals: mpsc::Receiver<Arrival>,
    pub(super) sending: Option<Sending>,
    /// The handshake is never cancelled, and an observer sent nothing.
    pub(super) cancellable: bool,
}

impl Exchange {
    /// Safe to drop and call again. Nothing follows a `Reply`.
    pub async fn next(&mut self) -> Arrival {
        loop {
            let sent = match &mut self.sending {
                Some(sending) => tokio::select! {
                    biased;
                    Some(arrival) = self.arrivals.recv() => return arrival,
                    sent = sending => sent,
                },
                None => {
                    let ended = || Arrival::Reply(Err(Fault::Lost("the request is over".into())));
                    return self.arrivals.recv().await.unwrap_or_else(ended);
                }
            };
            self.sending = None;
            if let Err(fault) = sent {
                self.connection.router.fail(self.id, fault);
            }
        }
    }

    pub async fn reply(&mut self) -> Result<String, Fault> {
        loop {
            if let Arrival::Reply(reply) = self.next().await {
                return reply;
            }
        }
    }

    /// Answers an [`Arrival::Question`].
    pub fn answer(&self, question: &str, result: &str) {
        self.connection.router.set_role(self.id, Role::Work);
        self.connection.router.answer(message::result(question, result));
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.connection.router.forget(self.id) {
            if self.cancellable {
                self.connection.cancel(self.id);
            }
        } else if let Some(rest) = self.sending.take() {
            // An HTTP connection is reused only if its response was read to the end.
            tokio::task::spawn_local(tokio::time::timeout(Duration::from_secs(1), rest));
        }
    }
}
