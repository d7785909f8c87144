//! One `tools/call` of the host's, from its request to its reply.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use mcall_core::client::{Observer, Ticket};
use mcall_core::engine::{Event, Reply};
use mcall_core::json::{Members, Object};
use mcall_core::protocol::message;
use mcall_core::sync::locked;
use mcall_core::{Client, Kind, Result};

use super::host::Peer;
use super::questions::{Question, Step};
use super::tools::{self, Work};
use super::{Gateway, results};
use crate::terminal::report;

/// Lets the reading thread cancel a turn.
#[derive(Default)]
pub struct Control {
    is_cancelled: AtomicBool,
    /// Zero before anything is sent.
    ticket: AtomicU64,
}

impl Control {
    pub fn cancel(&self, client: &Client) {
        self.is_cancelled.store(true, Ordering::Relaxed);
        // The turn would see the flag only at its next tick.
        client.cancel(self.ticket.load(Ordering::Relaxed));
    }
}

pub struct Turn<'a> {
    pub(super) gateway: &'a Gateway,
    pub peer: Peer,
    /// What the model should know of questions that got no answer.
    pub notes: Vec<String>,
    id: String,
    progress_token: Option<String>,
    control: Arc<Control>,
}

impl<'a> Turn<'a> {
    pub(super) fn new(gateway: &'a Gateway, id: &str, peer: Peer, params: &Members<'_>) -> Self {
        let progress_token = params.object("_meta").get("progressToken").map(String::from);
        Self { gateway, peer, notes: Vec::new(), id: id.to_owned(), progress_token, control: Arc::default() }
    }

    pub fn control_of(&self, work: &Work) -> Arc<Control> {
        if let Work::Call(ticket) = work {
            self.control.ticket.store(*ticket, Ordering::Relaxed);
        }
        Arc::clone(&self.control)
    }

    pub fn finish(mut self, work: Work) {
        let gateway = self.gateway;
        let result = match work {
            Work::Search { query } => {
                tools::search(gateway, &query, &mut self).map(|text| results::text(&text))
            }
            Work::Describe { server, tool } => {
                tools::describe(gateway, &server, tool.as_deref(), &mut self).map(|text| results::text(&text))
            }
            Work::Call(ticket) => {
                let reply = self.wait(ticket);
                self.follow(Step::Replied(reply))
            }
            Work::Resume { question, response } => {
                let step = match response {
                    Some(response) => Step::Replied(self.answer(&question, &response)),
                    None => self.relay(question),
                };
                self.follow(step)
            }
        };
        let result =
            results::with_notes(result.unwrap_or_else(|error| results::failure(&error)), &self.notes);
        // A request that the host has cancelled is gone from there, and gets no reply.
        let mut running = locked(&gateway.running);
        if running.get(&self.id).is_some_and(|control| Arc::ptr_eq(control, &self.control)) {
            running.remove(&self.id);
            drop(running);
            gateway.host.reply(&self.id, self.peer, &result);
        }
    }

    /// Sees a call through its questions, to the result that the host gets.
    fn follow(&mut self, mut step: Step) -> Result<String> {
        loop {
            step = match step {
                Step::Replied(Ok(Reply::Result(outcome))) => {
                    return Ok(results::relayed(outcome.json, self.peer));
                }
                Step::Replied(Ok(_)) => unreachable!("not a reply to a call"),
                Step::Replied(Err(error)) if error.kind == Kind::Question => self.relay(Question::of(&error)),
                Step::Replied(Err(error)) => return Err(error),
                Step::InputRequired(result) => return Ok(result),
            }
        }
    }

    pub fn wait(&mut self, ticket: Ticket) -> Result<Reply> {
        self.control.ticket.store(ticket, Ordering::Relaxed);
        self.gateway.client.wait(ticket, self)
    }
}

impl Observer for Turn<'_> {
    fn event(&mut self, event: Event) {
        match event {
            Event::Progress(params) if !self.is_interrupted() => {
                let Some(token) = &self.progress_token else { return };
                let own = Object::new().raw("progressToken", token);
                let params = Members::of(&params).0.iter().fold(own, |all, (name, json)| all.raw(name, json));
                self.gateway
                    .host
                    .send(&message::notification("notifications/progress", Some(&params.finish())));
            }
            Event::Warning(warning) => report::warning(&warning),
            Event::Log(line) | Event::Trace(line) => report::note(&line),
            _ => {}
        }
    }

    fn is_interrupted(&mut self) -> bool {
        self.control.is_cancelled.load(Ordering::Relaxed)
    }
}
