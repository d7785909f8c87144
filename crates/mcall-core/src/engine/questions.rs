//! A server's questions. Each one ends the request with an error of kind `Question` and parks the job, untouched,
//! until an answer resumes it. So a prompt on a terminal and a later `mcall answer` are one mechanism.

use std::cell::RefCell;
use std::collections::HashMap;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use super::job::Job;
use super::{Answer, Reply, Sink};
use crate::catalog::Schema;
use crate::json::{self, Members, Object};
use crate::{Error, Kind, Result, arguments, text};

const HOLD: Duration = Duration::from_secs(600);
const CANCEL: &str = r#"{"action":"cancel"}"#;

type Work = Pin<Box<dyn Future<Output = Result<Reply>>>>;

pub struct Asked {
    /// Those of `elicitation/create`.
    params: String,
    answer: oneshot::Sender<String>,
}

struct Parked {
    job: Rc<Job>,
    work: Work,
    asked: Asked,
    expiry: AbortHandle,
}

#[derive(Default)]
pub struct Questions(RefCell<HashMap<String, Parked>>);

/// Puts a question to the user, and gives the result to send to the server.
pub async fn ask(job: &Job, params: &str) -> String {
    let ((answer, answered), began) = (oneshot::channel(), Instant::now());
    job.asked.replace(Some(Asked { params: json::one_line(params).into(), answer }));
    let result = answered.await.unwrap_or_else(|_| CANCEL.into());
    job.clock.discount(began.elapsed());
    result
}

impl Questions {
    /// Runs `work` to its end or to its next question.
    pub async fn attend(self: &Rc<Self>, job: Rc<Job>, mut work: Work) -> Result<Reply> {
        let stopped = std::future::poll_fn(|context| match work.as_mut().poll(context) {
            Poll::Ready(reply) => Poll::Ready(Ok(reply)),
            Poll::Pending => job.asked.take().map_or(Poll::Pending, |asked| Poll::Ready(Err(asked))),
        });
        stopped.await.unwrap_or_else(|asked| Err(self.park(job, work, asked)))
    }

    fn park(self: &Rc<Self>, job: Rc<Job>, work: Work, asked: Asked) -> Error {
        let id = format!("{:012x}", fastrand::u64(..1 << 48));
        let error = announce(&job, &id, &asked.params);
        let (questions, expired) = (Rc::clone(self), id.clone());
        let expiry = tokio::task::spawn_local(async move {
            tokio::time::sleep(HOLD).await;
            let parked = questions.0.borrow_mut().remove(&expired);
            // Dropping the work cancels it on the server.
            drop(parked);
        });
        job.sink.replace(Rc::new(drop));
        self.0.borrow_mut().insert(id, Parked { job, work, asked, expiry: expiry.abort_handle() });
        error
    }

    pub async fn resume(self: &Rc<Self>, id: &str, answer: Answer, sink: Sink) -> Result<Reply> {
        let unknown = || {
            Error::usage(
                "unknown_question",
                format!("no question {id:?} is open: the daemon holds each for 10 minutes"),
            )
            .suggest("a call that asked has begun, so check its effect before you make it again with --answer JSON")
        };
        // A refused answer leaves the question open.
        let result = result_of(id, &answer, &self.0.borrow().get(id).ok_or_else(unknown)?.asked.params)?;
        let Parked { job, work, asked, expiry } = self.0.borrow_mut().remove(id).ok_or_else(unknown)?;
        expiry.abort();
        job.sink.replace(sink);
        // The receiver is inside `work`.
        let _ = asked.answer.send(result);
        self.attend(job, work).await
    }

    pub fn abandon_all(&self) {
        self.0.take().into_values().for_each(|parked| parked.expiry.abort());
    }
}

fn announce(job: &Job, id: &str, params: &str) -> Error {
    let (name, params) = (&job.server().name, Members::of(params));
    let message = params.string("message").unwrap_or_default();
    let mode = params.string("mode").unwrap_or("form".into());
    let error = Error::new(Kind::Question, "question", format!("{name} asks: {message}"))
        .detail("id", id)
        .detail("server", name.as_str())
        .detail("mode", &*mode)
        .detail("message", &*message);
    let shown = ["url", "elicitationId", "requestedSchema"]
        .into_iter()
        .filter_map(|name| Some((name, params.get(name)?)));
    let error = shown.fold(error, |error, (name, json)| error.json_detail(name, json));
    if !job.engine.is_daemon() {
        return error.suggest("without the daemon the call cannot wait: check what it has done, then make it again with --answer JSON");
    }
    let fields = params
        .object("requestedSchema")
        .object("properties")
        .0
        .into_iter()
        .map(|(name, _)| format!("{name}=VALUE"));
    let command = text::command(["answer".into(), id.into()].into_iter().chain(fields));
    error.suggest(format!("{command}  # or --decline"))
}

fn result_of(id: &str, answer: &Answer, params: &str) -> Result<String> {
    let fields = match answer {
        Answer::Accept(fields) => fields,
        Answer::Decline => return Ok(r#"{"action":"decline"}"#.into()),
        Answer::Cancel => return Ok(CANCEL.into()),
    };
    let accepted = Object::new().value("action", "accept");
    let Some(form) = Members::of(params).get("requestedSchema") else { return Ok(accepted.finish()) };
    let schema = Schema::from_json(form);
    let still_open = |error: Error| {
        let error = error.detail("id", id).json_detail("requestedSchema", form);
        error.suggest(format!("the question is still open: {} NAME=VALUE...", text::command(["answer", id])))
    };
    let given = arguments::build(fields, &schema, false).map_err(still_open)?;
    let given = Members::of(&given);
    let properties =
        Members::of(form).object("properties").0.into_iter().filter(|(name, _)| given.get(name).is_none());
    let defaults = properties.filter_map(|(name, field)| Some((name, Members::of(field).get("default")?)));
    let content =
        given.0.iter().cloned().chain(defaults).fold(Object::new(), |all, (name, json)| all.raw(&name, json));
    let whole = [arguments::Argument::Object(content.finish())];
    Ok(accepted.raw("content", &arguments::build(&whole, &schema, true).map_err(still_open)?).finish())
}
