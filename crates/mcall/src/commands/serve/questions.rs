//! Relays a server's questions: as `elicitation/create` to an older host, as `input_required` to a modern one.
//! Either way the call waits in the engine, so it never starts again.

use std::sync::mpsc::RecvTimeoutError;

use mcall_core::arguments::Argument;
use mcall_core::client::Observer;
use mcall_core::engine::{Answer, Reply, Request};
use mcall_core::json::{self, Members, Object};
use mcall_core::sync::locked;
use mcall_core::{Error, Kind, Result};

use super::Gateway;
use super::tools::Work;
use super::turn::Turn;
use crate::terminal::lines::TICK;

const METHOD: &str = "elicitation/create";
/// The key of the one entry in `inputRequests`.
const KEY: &str = "question";

pub enum Step {
    Replied(Result<Reply>),
    /// The result that hands a question to a modern host.
    InputRequired(String),
}

pub struct Question {
    id: String,
    /// As `Error::details_json` gives them.
    details: String,
}

impl Question {
    pub fn of(error: &Error) -> Self {
        let id = error.find_detail("id").and_then(json::string).unwrap_or_default().into_owned();
        Self { id, details: error.details_json() }
    }

    fn params(&self, is_modern: bool) -> String {
        let details = Members::of(&self.details);
        let params = ["mode", "message", "url", "requestedSchema"]
            .into_iter()
            .fold(Object::new(), |all, name| all.optional(name, details.get(name)));
        // Only the older era has this id, and requires it.
        let own_id = json::quote(&self.id);
        let id = (self.is_url() && !is_modern).then(|| details.get("elicitationId").unwrap_or(&own_id));
        params.optional("elicitationId", id).finish()
    }

    fn is_url(&self) -> bool {
        Members::of(&self.details).get("url").is_some()
    }

    fn note(&self, cause: &str) -> String {
        let details = Members::of(&self.details);
        let [server, message, url] =
            ["server", "message", "url"].map(|name| details.string(name).unwrap_or_default());
        format!(
            "{server} asked {:?}, but {cause}, so the question was cancelled.",
            format!("{message} {url}").trim()
        )
    }
}

impl Turn<'_> {
    pub fn relay(&mut self, question: Question) -> Step {
        if self.is_interrupted() || !self.peer.can_show(question.is_url()) {
            return Step::Replied(self.dismiss(&question, "this host cannot show that to the user"));
        }
        if self.peer.is_modern {
            return Step::InputRequired(self.gateway.hand_over(question));
        }
        let (host, id) = (&self.gateway.host, json::quote(&question.id));
        let responses = host.ask(&id, METHOD, &question.params(false));
        let response = loop {
            match responses.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) if self.is_interrupted() => host.withdraw(&id),
                Err(RecvTimeoutError::Timeout) => {}
                response => break response.unwrap_or_default(),
            }
        };
        Step::Replied(self.answer(&question, &response))
    }

    /// `response` is the host's `ElicitResult`.
    pub fn answer(&mut self, question: &Question, response: &str) -> Result<Reply> {
        let response = Members::of(response);
        let answer = match response.string("action").as_deref() {
            Some("accept") => Answer::Accept(
                response.get("content").map(|fields| Argument::Object(fields.into())).into_iter().collect(),
            ),
            Some("decline") => Answer::Decline,
            Some("cancel") => Answer::Cancel,
            _ => return self.dismiss(question, "the host gave no answer"),
        };
        match self.resume(question, answer) {
            Err(refusal) if refusal.refuses_answer() => {
                self.dismiss(question, &format!("the answer does not fit its form ({refusal})"))
            }
            reply => reply,
        }
    }

    fn dismiss(&mut self, question: &Question, cause: &str) -> Result<Reply> {
        self.notes.push(question.note(cause));
        self.resume(question, Answer::Cancel)
    }

    fn resume(&mut self, question: &Question, answer: Answer) -> Result<Reply> {
        let sent = self.gateway.client.send(&Request::Answer { id: question.id.clone(), answer });
        let reply = sent.and_then(|ticket| self.wait(ticket));
        reply.map_err(|error| if error.refuses_answer() { error } else { error.of_answer() })
    }
}

impl Gateway {
    fn hand_over(&self, question: Question) -> String {
        let request = Object::new().value("method", METHOD).raw("params", &question.params(true)).finish();
        let result = Object::new()
            .value("resultType", "input_required")
            .raw("inputRequests", &Object::new().raw(KEY, &request).finish())
            .value("requestState", &question.id);
        locked(&self.questions).insert(question.id.clone(), question);
        result.finish()
    }

    /// A state is good once, and only if this gateway gave it: the daemon also holds other callers' questions.
    pub(super) fn reopen(&self, state: &str, params: &Members<'_>) -> Result<Work> {
        let question = locked(&self.questions).remove(state).ok_or_else(|| {
            Error::new(Kind::Unknown, "unknown_question", "the question that this answers is not open")
        })?;
        Ok(Work::Resume { question, response: params.object("inputResponses").get(KEY).map(String::from) })
    }

    /// Ends the calls whose questions the host never came back to.
    pub(super) fn withdraw_questions(&self) {
        struct Leaving;

        impl Observer for Leaving {
            fn is_interrupted(&mut self) -> bool {
                true
            }
        }

        for id in std::mem::take(&mut *locked(&self.questions)).into_keys() {
            let sent = self.client.send(&Request::Answer { id, answer: Answer::Cancel });
            // No one is left to hear how it ends.
            let _ = sent.and_then(|ticket| self.client.wait(ticket, &mut Leaving));
        }
    }
}
