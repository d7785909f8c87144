//! Carries a call, read or prompt through its progress and its rounds of questions, to a result or a task.

use std::rc::Rc;
use std::time::Duration;

use tokio::time::{sleep, timeout_at};

use super::clock::after;
use super::instance::Instance;
use super::job::{Exposure, Job};
use super::{Event, questions};
use crate::json::{Members, Object};
use crate::protocol::{Arrival, Call, Connection, Exchange, Role};
use crate::transport::Fault;
use crate::{Error, Kind};

pub const MAX_ROUNDS: usize = 10;

pub enum Finished {
    Result(String),
    /// The task's object.
    Task(String),
}

pub async fn run(job: &Job, instance: &Instance, mut call: Call<'_>) -> Result<Finished, Fault> {
    let connection = &instance.connection;
    call.wants_logs = job.options.stream || job.options.verbose;
    if call.wants_logs {
        Box::pin(enable_logs(job, instance)).await;
    }
    job.lease().inspect(|lease| lease.count_call());
    job.clock.begin_work();
    job.exposure.set(Exposure::Sent);
    let mut result = reply(job, &mut connection.start(&call, Role::Work)).await?;
    job.exposure.set(Exposure::Begun);
    if !connection.is_modern() {
        let asked_for_task = call.params.iter().any(|(name, _)| *name == "task");
        let task = asked_for_task.then(|| Members::of(&result).get("task").map(str::to_owned)).flatten();
        return Ok(task.map_or(Finished::Result(result), Finished::Task));
    }
    for round in 1.. {
        let members = Members::of(&result);
        match members.string("resultType").as_deref() {
            None | Some("complete") => break,
            Some("task") => return Ok(Finished::Task(result)),
            Some("input_required") if round > MAX_ROUNDS => return Err(too_many_rounds(job)),
            Some("input_required") => result = Box::pin(next_round(job, connection, &call, &members)).await?,
            Some(other) => return Err(Fault::Lost(format!("its result has the unknown type {other:?}"))),
        }
    }
    Ok(Finished::Result(result))
}

/// Sends the request again with the answers, which is how a server of 2026-07-28 is given input.
async fn next_round(
    job: &Job,
    connection: &Rc<Connection>,
    call: &Call<'_>,
    asked: &Members<'_>,
) -> Result<String, Fault> {
    let requests = asked.object("inputRequests");
    let responses = if requests.0.is_empty() {
        // With nothing to add, the request would be the same call again.
        if asked.get("requestState").is_none() {
            return Err(Fault::Lost("it asks for input, but says neither what nor how to go on".into()));
        }
        // The server only wants to be asked again.
        sleep(Duration::from_millis(100)).await;
        None
    } else {
        Some(respond(job, connection, &requests).await?)
    };
    let added = [("inputResponses", responses.as_deref()), ("requestState", asked.get("requestState"))];
    let added = added.into_iter().filter_map(|(name, json)| Some((name, json?)));
    let params: Vec<_> = call.params.iter().copied().chain(added).collect();
    reply(job, &mut connection.start(&Call { params: &params, ..*call }, Role::Work)).await
}

/// The `inputResponses` for a set of `inputRequests`.
pub async fn respond(job: &Job, connection: &Connection, requests: &Members<'_>) -> Result<String, Fault> {
    let requests: Vec<_> = requests.0.iter().map(|(key, request)| (key, Members::of(request))).collect();
    let method_of = |request: &Members<'_>| request.string("method").unwrap_or_default().into_owned();
    let is_offered = |method: &String| {
        method == "elicitation/create" || (method == "roots/list" && connection.roots().is_some())
    };
    // Checked first, so that the user is not asked anything in vain.
    if let Some(method) =
        requests.iter().map(|(_, request)| method_of(request)).find(|method| !is_offered(method))
    {
        let message = format!("{} needs {method}, which mcall does not offer it", job.server().name);
        let next_step = if method == "roots/list" {
            r#"set "roots": true in its entry"#
        } else {
            "use this tool from a host that has a model"
        };
        return Err(Error::new(Kind::Server, "unsupported_request", message).suggest(next_step).into());
    }
    let mut responses = Object::new();
    for (key, request) in &requests {
        responses = match connection.roots().filter(|_| method_of(request) == "roots/list") {
            Some(roots) => responses.raw(key, roots),
            None => responses.raw(key, &questions::ask(job, request.get("params").unwrap_or("{}")).await),
        };
    }
    Ok(responses.finish())
}

/// Waits for the reply within the job's limits, passing on what comes before it.
pub async fn reply(job: &Job, exchange: &mut Exchange) -> Result<String, Fault> {
    let traced = job.options.verbose.then(|| job.lease()).flatten();
    let (logged, mut questions) = (traced.as_ref().map_or(0, |lease| lease.slot.dial.log.position()), 0);
    let reply = loop {
        let (deadline, limit) = job.clock.work_deadline();
        // Unconstrained, so that it drains a flood as fast as the transport fills it.
        match timeout_at(deadline, tokio::task::coop::unconstrained(exchange.next())).await {
            Err(_) => break Err(Fault::TimedOut(limit)),
            // A server that never pauses would keep the timer from being looked at.
            Ok(Arrival::Progress(_) | Arrival::Log(_)) if deadline <= tokio::time::Instant::now() => {
                break Err(Fault::TimedOut(limit));
            }
            Ok(Arrival::Reply(reply)) => break reply,
            Ok(Arrival::Progress(params)) => {
                job.clock.note_progress();
                if job.exposure.get() == Exposure::Sent {
                    job.exposure.set(Exposure::Running);
                }
                job.emit(Event::Progress(without(&params, &["progressToken", "_meta"])));
            }
            Ok(Arrival::Log(params)) if job.options.stream || job.options.verbose => {
                job.emit(Event::Log(params))
            }
            Ok(Arrival::Question { .. }) if questions == MAX_ROUNDS => break Err(too_many_rounds(job)),
            Ok(Arrival::Question { id, params }) => {
                questions += 1;
                job.exposure.set(Exposure::Begun);
                exchange.answer(&id, &questions::ask(job, &params).await);
            }
            Ok(Arrival::AmbiguousQuestion) => warn_of_ambiguity(job),
            Ok(Arrival::Log(_) | Arrival::Notification { .. }) => {}
        }
    };
    for line in traced.map(|lease| lease.slot.dial.log_since(logged)).unwrap_or_default().lines() {
        job.trace(|| format!("{}: {line}", job.server().name));
    }
    reply
}

fn warn_of_ambiguity(job: &Job) {
    job.warn(format!(
        "{} asked a question that may belong to another call, so it was cancelled; \
         give each caller its own --session NAME",
        job.server().name
    ));
}

/// Waits for the reply to a request that does no work.
pub async fn plain_reply(job: &Job, exchange: &mut Exchange) -> Result<String, Fault> {
    let limit = job.page_limit();
    job.within_limit(async {
        timeout_at(after(limit), exchange.reply()).await.unwrap_or(Err(Fault::TimedOut(limit)))
    })
    .await
}

/// Before 2026-07-28 the log level belongs to the connection.
async fn enable_logs(job: &Job, instance: &Instance) {
    let connection = &instance.connection;
    if !connection.is_modern() && connection.offers(&["logging"]) && !instance.logs_enabled.replace(true) {
        let call = Call { method: "logging/setLevel", params: &[("level", r#""debug""#)], ..Call::default() };
        // Logs are an extra: the call goes ahead without them.
        let _ = job
            .within_limit(async {
                Ok(tokio::time::timeout(Duration::from_secs(2), connection.start(&call, Role::Plain).reply())
                    .await)
            })
            .await;
    }
}

fn without(object: &str, names: &[&str]) -> String {
    let kept = Members::of(object).0.into_iter().filter(|(name, _)| !names.contains(&&**name));
    kept.fold(Object::new(), |object, (name, json)| object.raw(&name, json)).finish()
}

pub fn too_many_rounds(job: &Job) -> Fault {
    let message =
        format!("{} asked for input past the limit of {MAX_ROUNDS} rounds in one call", job.server().name);
    Error::new(Kind::Server, "too_many_rounds", message)
        .suggest("give the tool what it asks for as arguments")
        .into()
}
